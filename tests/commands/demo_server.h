#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>

#include "support/process.h"

namespace convnet::testing {

/// convnet-demo on a free port, for as long as this object lives.
class DemoServer {
 public:
  explicit DemoServer(const std::filesystem::path& model)
      : process_({"convnet-demo", model}, model.parent_path()) {
    for (int waits = 0; !process_.peek().out.ends_with('\n'); ++waits) {
      if (waits == 6000) throw std::runtime_error("no demo: " + process_.peek().err);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    url_ = process_.peek().out;
    url_.pop_back();
  }

  const std::string& url() const { return url_; }
  int port() const { return std::stoi(url_.substr(url_.rfind(':') + 1)); }

 private:
  Process process_;
  std::string url_;
};

}  // namespace convnet::testing
