#include <httplib.h>

#include <mutex>

#include "cli/command.h"
#include "cli/note.h"
#include "convnet/core/error.h"
#include "convnet/model/model_file.h"
#include "report/demo/demo.h"

using namespace convnet;

namespace {

constexpr const char* loopback = "127.0.0.1";

using httplib::Request;
using httplib::Response;

void answer(Response& response, int status, const std::string& text) {
  response.status = status;
  response.set_content(text + "\n", "text/plain; charset=utf-8");
}

/// Any web page can send requests to 127.0.0.1. One that points a name of its own here fails on
/// Host, and one that does not fails on Origin.
bool is_own(const Request& request, int port) {
  const std::string host = request.get_header_value("Host");
  const std::string suffix = port == 80 ? "" : fmt::format(":{}", port);
  return (host == loopback + suffix || host == "localhost" + suffix) &&
         (!request.has_header("Origin") || request.get_header_value("Origin") == "http://" + host);
}

/// The library bounds only a body that states its length and is not compressed.
bool is_bounded(const Request& request) {
  return request.has_header("Content-Length") && !request.has_header("Transfer-Encoding") &&
         !request.has_header("Content-Encoding");
}

void guard(httplib::Server& server, int port, const std::string& instance) {
  server.set_payload_max_length(Demo::most_picture_bytes);
  server.set_default_headers({{"X-Content-Type-Options", "nosniff"},
                              {"X-Frame-Options", "DENY"},
                              {"Cache-Control", "no-store"},
                              {"Demo-Instance", instance}});
  // A refused request's unread body must not be taken for the next request.
  server.set_keep_alive_max_count(1);
  server.set_pre_routing_handler([port](const Request& request, Response& response) {
    if (!is_own(request, port)) {
      answer(response, 403, fmt::format("open http://{}:{}/", loopback, port));
    } else if (request.method != "GET" && request.method != "HEAD" && !is_bounded(request)) {
      answer(response, 411, "send an uncompressed body with a Content-Length");
    } else if (request.is_multipart_form_data()) {
      answer(response, 415, "send the picture itself, not a form: curl --data-binary @FILE");
    } else {
      return httplib::Server::HandlerResponse::Unhandled;
    }
    return httplib::Server::HandlerResponse::Handled;
  });
}

/// The body is read here, because the library would parse one that has curl's default type as a
/// form, and refuse it past 8 KiB.
void classify(Demo& demo, const Request& request, const httplib::ContentReader& read,
              Response& response) {
  const std::string name =
      request.has_param("name") ? request.get_param_value("name") : "the request's body";
  std::string picture;
  const bool whole = read([&](const char* bytes, std::size_t count) {
    picture.append(bytes, count);
    return true;
  });
  if (!whole) {
    return response.status == 413
               ? answer(response, 413,
                        fmt::format("{} is larger than the demo's limit of {} MiB", name,
                                    Demo::most_picture_bytes >> 20))
               : answer(response, 400, name + " is shorter than its Content-Length");
  }
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  try {
    response.set_content(demo.classify(picture, name, request.has_param("drawn")),
                         "application/json");
  } catch (const InputError& error) {
    answer(response, 400, error.what());
  }
}

/// Returns the port; 0 asks for any free one.
int bind_port(httplib::Server& server, int port) {
  if (port < 0 || port > 65535) throw InputError("--port must be from 0 to 65535, not {}", port);
  // The library's default, SO_REUSEPORT, would share a busy port rather than fail.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_tcp_nodelay(true);
  const int bound = port == 0                             ? server.bind_to_any_port(loopback)
                    : server.bind_to_port(loopback, port) ? port
                                                          : -1;
  if (bound < 0) {
    throw InputError(
        "cannot listen on {}:{}, which is in use or reserved; leave out --port for a free one",
        loopback, port);
  }
  return bound;
}

}  // namespace

int main(int argc, char** argv) {
  cli::Command command({
      .name = "convnet-demo",
      .usage = {"MODEL [--port N]"},
      .summary =
          "Serves a drawing pad on 127.0.0.1 and prints its address. Draw, or give it a picture,\n"
          "and see the model's probabilities and each layer's maps. MODEL is a model file or a\n"
          "run folder.",
      .examples = {"convnet-demo runs/first", "convnet-demo model.safetensors --port 8000"},
  });
  std::vector<std::string> operands;
  int port = 0;
  int threads = 0;
  bool json = false;
  command.operands(operands);
  command.options()("port", cli::po::value(&port)->value_name("N"),
                    "the port to listen on (default: any free one)");
  command.threads_option(threads);
  command.json_option(json);

  return command.run(argc, argv, [&] {
    if (operands.size() != 1) throw cli::po::error("give one model file or run folder");
    const Model model = load_model(operands.front());
    Team team(threads);
    Demo demo(model, team);
    const std::string page =
        demo.page(std::filesystem::canonical(operands.front()).filename().string());

    httplib::Server server;
    port = bind_port(server, port);
    guard(server, port, demo.instance());
    server.Get("/", [&](const Request& /*request*/, Response& response) {
      response.set_content(page, "text/html; charset=utf-8");
    });
    server.Get("/alive",
               [](const Request& /*request*/, Response& response) { response.status = 204; });
    server.Post("/classify", [&](const Request& request, Response& response,
                                 const httplib::ContentReader& read) {
      classify(demo, request, read, response);
    });

    const std::string url = fmt::format("http://{}:{}/", loopback, port);
    fmt::print("{}\n", json ? fmt::format(R"({{"url":"{}"}})", url) : url);
    std::fflush(stdout);
    cli::note("Open that address in a browser. Ctrl-C stops the demo.\n");
    return server.listen_after_bind() ? cli::done : cli::failed;
  });
}
