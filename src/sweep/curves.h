#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sweep/summary.h"

// What the runs' epochs say, beyond their last scores.
namespace convnet {

struct ArmCurves {
  /// The metric on validation after each epoch from the first, by seed and fold. Failed runs are
  /// left out.
  std::map<std::pair<std::uint64_t, int>, std::vector<double>> validation;
  /// Every seed had the same losses in every epoch, but for rounding. Asking the runs catches each
  /// way in which a config can leave its seed nothing to change.
  bool repeated = false;
};

/// `records` has one for each run, unless its file is damaged.
ArmCurves curves_of(Metric metric, std::span<const SeedResult> runs,
                    std::span<const std::optional<RunRecord>> records);

/// For at most ten of the epochs that all those runs reached, with the first and the last.
std::vector<EpochLead> lead_by_epoch(const Summary& summary, const ArmCurves& a,
                                     const ArmCurves& b);

}  // namespace convnet
