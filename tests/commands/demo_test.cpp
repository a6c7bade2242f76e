#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "commands/demo_photos.h"
#include "commands/demo_server.h"
#include "convnet/data/load.h"
#include "convnet/train/record.h"
#include "io/image.h"

namespace convnet {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class DemoCommand : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(testing::run({"convnet-train", "--arch", "mlp32_small", "--data", "mnist-sample",
                            "--out", "run"},
                           folder.path())
                  .status,
              0);
    serve(folder / "run");
  }

  void serve(const std::filesystem::path& model) {
    demo.emplace(model);
    own_host = fmt::format("Host: 127.0.0.1:{}\r\n", demo->port());
  }

  /// The whole response to `request`, such as "GET /".
  std::string ask(const std::string& request, const std::string& headers,
                  const std::string& body = "") const {
    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in address{AF_INET, htons(demo->port()), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    const std::string text = fmt::format("{} HTTP/1.1\r\n{}\r\n{}", request, headers, body);
    send(connection, text.data(), text.size(), MSG_NOSIGNAL);
    std::string response;
    std::array<char, 4096> block{};
    for (ssize_t count = 0; (count = read(connection, block.data(), block.size())) > 0;)
      response.append(block.data(), count);
    close(connection);
    return response;
  }
  std::string post(const std::string& body, const std::string& headers = "") const {
    return ask("POST /classify",
               fmt::format("{}{}Content-Length: {}\r\n", own_host, headers, body.size()), body);
  }
  static nlohmann::json json_in(const std::string& response) {
    return nlohmann::json::parse(response.substr(response.find("\r\n\r\n")));
  }

  testing::TempFolder folder;
  std::optional<testing::DemoServer> demo;
  std::string own_host;
};

TEST_F(DemoCommand, AgreesWithEvalOnTestPictures) {
  Team team;
  const Data data = load_data({.source = "mnist-sample"}, team);
  const auto mistakes = read_evaluation(folder / "run").value().mistakes;
  for (const Mistake& mistake : std::span(mistakes).first(5)) {
    const auto answer = json_in(post(encode_png(data.test.shape, data.test.image(mistake.index))));
    EXPECT_EQ(answer["label"], data.classes[mistake.predicted]);
    EXPECT_NEAR(answer["probabilities"][mistake.predicted], mistake.probability, 1e-4);
  }
}

TEST_F(DemoCommand, AgreesWithPredictOnAPhonesPhotographOfAnyStatedType) {
  serve(testing::train_on_photos(folder));
  const std::string photo = testing::sideways_photo({3000, 4000});
  ASSERT_GT(photo.size(), 8'000'000U);
  folder.write("photo.jpg", photo);
  const std::string table =
      testing::run({"convnet-predict", "sides", "photo.jpg"}, folder.path()).out;
  ASSERT_THAT(table, HasSubstr(testing::lit_from_above));

  // The type is what curl states when it is told none.
  const auto answer = json_in(post(photo, "Content-Type: application/x-www-form-urlencoded\r\n"));
  EXPECT_EQ(answer["label"], testing::lit_from_above);
  EXPECT_NEAR(answer["probabilities"][0], std::stod(table.substr(table.rfind(',') + 1)), 2e-6);
}

TEST_F(DemoCommand, AnswersHeadWithoutABody) {
  EXPECT_THAT(ask("HEAD /", own_host),
              ::testing::AllOf(StartsWith("HTTP/1.1 200"), ::testing::EndsWith("\r\n\r\n")));
}

TEST_F(DemoCommand, ServesOnlyItsOwnPageToItsOwnOrigin) {
  EXPECT_THAT(demo->url(), StartsWith("http://127.0.0.1:"));
  EXPECT_THAT(ask("GET /", own_host), HasSubstr("<canvas"));
  EXPECT_THAT(ask("GET /", fmt::format("Host: localhost:{}\r\n", demo->port())),
              StartsWith("HTTP/1.1 200"));
  for (const char* request :
       {"GET /run/config.cfg", "GET /model.safetensors", "GET /../run/run.json"}) {
    EXPECT_THAT(ask(request, own_host), StartsWith("HTTP/1.1 404")) << request;
  }
  EXPECT_THAT(ask("GET /", fmt::format("Host: other.invalid:{}\r\n", demo->port())),
              StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(ask("GET /", ""), StartsWith("HTTP/1.1 4"));
  EXPECT_THAT(post("", "Origin: http://other.invalid\r\n"), StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(post("", "Origin: null\r\n"), StartsWith("HTTP/1.1 403"));
}

TEST_F(DemoCommand, RefusesBadAndUnboundedBodiesAndGoesOn) {
  EXPECT_THAT(post("no picture"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(post(std::string((64 << 20) + 1, 'x')),
              ::testing::AllOf(StartsWith("HTTP/1.1 413"), HasSubstr("limit of 64 MiB")));
  EXPECT_THAT(post("", "Content-Type: multipart/form-data; boundary=x\r\n"),
              StartsWith("HTTP/1.1 415"));
  EXPECT_THAT(post("", "Content-Encoding: gzip\r\n"), StartsWith("HTTP/1.1 411"));
  EXPECT_THAT(ask("POST /classify", own_host + "Transfer-Encoding: chunked\r\n"),
              StartsWith("HTTP/1.1 411"));
  EXPECT_THAT(post(encode_png({1, 8, 8}, std::vector<std::uint8_t>(64, 255))),
              StartsWith("HTTP/1.1 200"));
}

TEST_F(DemoCommand, SaysWhenItsPortIsTaken) {
  const auto second =
      testing::run({"convnet-demo", "run", "--port", std::to_string(demo->port())}, folder.path());
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("in use"));
}

}  // namespace
}  // namespace convnet
