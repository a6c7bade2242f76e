#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "convnet/model/config.h"

namespace convnet::cli {

/// The options that choose a config. Declare those that the command takes; all are optional here.
class ConfigOptions {
 public:
  ConfigOptions& arch_option(Command& command);
  ConfigOptions& data_option(Command& command);
  ConfigOptions& set_option(Command& command);

  const std::string& arch() const { return arch_; }
  /// The config that --arch names, with the overrides. Refuses if --arch was not given.
  ConfigText load() const;
  /// What --set gave, then --data as data.path.
  std::vector<Entry> entries() const;
  /// Applies those.
  void override(ConfigText& text) const;

 private:
  std::string arch_;
  std::string data_;
  std::vector<std::string> assignments_;
};

}  // namespace convnet::cli
