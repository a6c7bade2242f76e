#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "convnet/core/team.h"
#include "convnet/train/record.h"

namespace convnet::report {

constexpr Index most_compared_runs = 5000;
/// How many folders deep a search for runs goes.
constexpr int deepest_search = 4;

struct FoundFolder {
  std::filesystem::path folder;
  /// As much of the end of its path as tells it from the others.
  std::string name;
  /// Why it cannot be read; empty if it can.
  std::string fault;
};

struct FoundRun : FoundFolder {
  /// Without paths.
  Config config;
  RunRecord record;
};

struct FoundSweep : FoundFolder {
  std::string verdict;
  Index arms = 0;
  Index runs = 0;
};

struct Found {
  std::vector<FoundRun> runs;
  std::vector<FoundSweep> sweeps;
};

/// The runs and sweeps that the folders are, or hold. It does not look inside a sweep.
Found find_runs(std::span<const std::filesystem::path> folders, Team& team);

}  // namespace convnet::report
