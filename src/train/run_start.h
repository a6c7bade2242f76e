#pragma once

#include <optional>
#include <vector>

#include "convnet/train/run.h"
#include "train/checkpoint.h"

namespace convnet {

/// Where a run stands, with the data as this run divides it.
struct RunStart {
  Checkpoint checkpoint;
  RunData data;
  /// For each test sample, whether the finished model will have been trained on it.
  std::vector<bool> seen_in_test;
};

/// From `saved`, or else afresh.
RunStart start_run(const Config& config, RunData data, std::optional<Checkpoint> saved,
                   const RunOptions& options, Team& team);

}  // namespace convnet
