#pragma once

#include <filesystem>
#include <set>
#include <string>

#include <gmock/gmock.h>

#include "support/process.h"

namespace convnet::testing {

/// Going by the sources, so that a command cannot be missed.
inline std::set<std::string> command_names() {
  std::set<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(source_folder() / "tools")) {
    if (file.path().extension() == ".cpp") names.insert(file.path().stem());
  }
  return names;
}

inline std::string help_of(const std::string& command) { return run({command, "--help"}, "/").out; }

/// Installs the man pages and the completion.
inline void install_manual(const std::filesystem::path& prefix) {
  const Outcome outcome = run({CMAKE_PROGRAM, "--install", command_folder().parent_path(),
                               "--component", "manual", "--prefix", prefix},
                              "/", {"DESTDIR="});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
}

inline std::string path_with(const std::filesystem::path& folder) {
  return "PATH=" + folder.string() + ":/usr/bin:/bin";
}

}  // namespace convnet::testing
