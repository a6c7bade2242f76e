#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "support/paths.h"

namespace convnet::testing {

struct Outcome {
  /// The exit status, or minus the signal that killed the process.
  int status = 0;
  std::string out;
  std::string err;
};

/// A running command. A bare name is one of ours if it was built, else one on PATH. CONVNET_DATA is
/// unset unless `environment` (NAME=VALUE) sets it, so results do not depend on the caller's data.
class Process {
 public:
  Process(const std::vector<std::string>& arguments, const std::filesystem::path& folder,
          const std::vector<std::string>& environment = {});
  ~Process();

  void signal(int number) const;
  /// What it has printed so far.
  Outcome peek() const;
  Outcome wait();

 private:
  TempFolder streams_;
  pid_t pid_ = 0;
};

/// Waits for something that another process does, for up to a minute.
bool comes_true(const std::function<bool()>& condition);

/// Runs a command in `folder` to its end.
Outcome run(const std::vector<std::string>& arguments, const std::filesystem::path& folder,
            const std::vector<std::string>& environment = {});

}  // namespace convnet::testing
