#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/comparison/found_runs.h"

namespace convnet::report {

struct SettingColumn {
  std::string key;
  /// For each run; empty where it has no such setting.
  std::vector<std::string> values;
};

/// The settings in which the runs differ. Networks that differ in many make one column, "network".
std::vector<SettingColumn> differing_settings(std::span<const FoundRun> runs);

/// For each run, a number from 0 that it shares with those that differ from it in seeds alone.
std::vector<Index> recipes_of(std::span<const SettingColumn> columns, Index runs);

}  // namespace convnet::report
