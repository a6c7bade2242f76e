#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "support/paths.h"

namespace convnet::testing {

/// One tab of headless Chromium, driven through the DevTools protocol over a pipe.
class Browser {
 public:
  /// $CONVNET_BROWSER, else chromium on PATH; empty if there is none.
  static std::string find();

  Browser();
  ~Browser();

  /// A DevTools command's result. Failures and silence throw.
  nlohmann::json call(const std::string& method,
                      const nlohmann::json& parameters = nlohmann::json::object());
  /// Returns once the page has loaded.
  void open(const std::string& url);
  /// The same for a page that `action` leads to.
  void await_load(const std::function<void()>& action);
  /// The value of a JavaScript expression, awaited.
  nlohmann::json value_of(const std::string& expression);

  /// Console messages and exceptions so far.
  const std::vector<std::string>& complaints() const { return complaints_; }
  /// What has been asked for so far, apart from data: URLs.
  const std::vector<std::string>& requests() const { return requests_; }

 private:
  nlohmann::json receive();

  TempFolder profile_;
  pid_t pid_ = 0;
  int socket_ = -1;
  int last_id_ = 0;
  bool loaded_ = false;
  std::string session_;
  std::string unread_;
  std::vector<std::string> complaints_;
  std::vector<std::string> requests_;
};

}  // namespace convnet::testing
