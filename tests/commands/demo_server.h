#pragma once

#include <stdexcept>
#include <string>

#include "support/process.h"

namespace convnet::testing {

/// convnet-demo for as long as this object lives. Port 0 is any free one.
class DemoServer {
 public:
  explicit DemoServer(const std::filesystem::path& model, int port = 0)
      : process_({"convnet-demo", model, "--port", std::to_string(port)}, model.parent_path()) {
    if (!comes_true([&] { return process_.peek().out.ends_with('\n'); })) {
      throw std::runtime_error("no demo: " + process_.peek().err);
    }
    url_ = process_.peek().out;
    url_.pop_back();
  }

  const std::string& url() const { return url_; }
  int port() const { return std::stoi(url_.substr(url_.rfind(':') + 1)); }
  void signal(int number) const { process_.signal(number); }

 private:
  Process process_;
  std::string url_;
};

}  // namespace convnet::testing
