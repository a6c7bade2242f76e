#pragma once

#include <set>
#include <string>
#include <string_view>

namespace convnet::cli {

/// What the shell looks for by itself when no word fits.
enum class Paths { none, folders, any };

/// What may stand at one place of a command line, whether or not it starts with what was typed.
struct Candidates {
  std::set<std::string> words;
  Paths paths = Paths::none;

  /// The same, with `prefix` before each word.
  Candidates after(const std::string& prefix) const;
};

/// What --set can reach.
struct SettingScope {
  /// As --arch takes it. Its layers are offered if it can be read.
  std::string config;
  bool in_plan = false;
};

/// For a value that --help calls `name`, such as CFG or DIR. Nothing for a name that is not known.
Candidates candidates_for(std::string_view name, const std::string& typed,
                          const SettingScope& scope);

}  // namespace convnet::cli
