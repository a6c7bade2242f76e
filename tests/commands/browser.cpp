#include "commands/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <stdexcept>

#include "support/process.h"

namespace convnet::testing {

std::string Browser::find() {
  if (const char* chosen = std::getenv("CONVNET_BROWSER")) return chosen;
  const std::string found = run({"sh", "-c", "command -v chromium"}, "/").out;
  return found.substr(0, found.find('\n'));
}

Browser::Browser() {
  std::vector<std::string> words{find(),
                                 "--headless",
                                 "--remote-debugging-pipe",
                                 "--disable-gpu",
                                 "--disable-quic",
                                 "--no-first-run",
                                 "--disable-background-networking",
                                 "--disable-component-update",
                                 "--disable-sync",
                                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                                 "--user-data-dir=" + profile_.path().string()};
  // Chromium refuses to start as root with its sandbox.
  if (geteuid() == 0) words.emplace_back("--no-sandbox");
  words.emplace_back("about:blank");
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_ = ends[0];
  const timeval patience{.tv_sec = 120};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], 3);
  posix_spawn_file_actions_adddup2(&actions, ends[1], 4);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const int error = posix_spawnp(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) throw std::runtime_error("cannot start " + words.front());

  const auto tab = call("Target.createTarget", {{"url", "about:blank"}});
  session_ = call("Target.attachToTarget",
                  {{"targetId", tab["targetId"]}, {"flatten", true}})["sessionId"];
  for (const char* method : {"Page.enable", "Runtime.enable", "Log.enable", "Network.enable"})
    call(method);
}

Browser::~Browser() {
  // It quits when its pipe closes.
  close(socket_);
  waitpid(pid_, nullptr, 0);
}

nlohmann::json Browser::receive() {
  while (!unread_.contains('\0')) {
    std::array<char, 65536> block{};
    const ssize_t count = read(socket_, block.data(), block.size());
    if (count <= 0) throw std::runtime_error("the browser does not answer");
    unread_.append(block.data(), count);
  }
  const std::size_t end = unread_.find('\0');
  nlohmann::json message = nlohmann::json::parse(unread_.substr(0, end));
  unread_.erase(0, end + 1);

  const std::string event = message.value("method", "");
  if (event == "Page.loadEventFired") loaded_ = true;
  if (event == "Page.javascriptDialogOpening") throw std::runtime_error("the page opened a dialog");
  if (event == "Log.entryAdded" || event == "Runtime.consoleAPICalled" ||
      event == "Runtime.exceptionThrown") {
    complaints_.push_back(message["params"].dump());
  }
  if (event == "Network.requestWillBeSent") {
    const std::string url = message["params"]["request"]["url"];
    if (!url.starts_with("data:")) requests_.push_back(url);
  }
  return message;
}

nlohmann::json Browser::call(const std::string& method, const nlohmann::json& parameters) {
  nlohmann::json command{{"id", ++last_id_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) command["sessionId"] = session_;
  const std::string text = command.dump() + '\0';
  send(socket_, text.data(), text.size(), MSG_NOSIGNAL);
  nlohmann::json answer = receive();
  while (answer.value("id", 0) != last_id_) answer = receive();
  if (answer.contains("error") || answer["result"].contains("exceptionDetails")) {
    throw std::runtime_error(method + " failed: " + answer.dump());
  }
  return answer["result"];
}

void Browser::open(const std::string& url) {
  await_load([&] { call("Page.navigate", {{"url", url}}); });
}

void Browser::await_load(const std::function<void()>& action) {
  loaded_ = false;
  action();
  while (!loaded_) receive();
}

nlohmann::json Browser::value_of(const std::string& expression) {
  return call("Runtime.evaluate", {{"expression", expression},
                                   {"awaitPromise", true},
                                   {"returnByValue", true}})["result"]["value"];
}

}  // namespace convnet::testing
