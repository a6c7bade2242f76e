#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/split.h"

// Splits that keep groups whole. `leaders` has, for each of `samples`, the place of the first in
// its group, as first_copies gives it.
namespace convnet {

/// `leaders` with the data's own groups joined in: a picture that two patients share makes them
/// one.
std::vector<SampleId> join_groups(const Dataset& data, std::span<const SampleId> samples,
                                  std::vector<SampleId> leaders);

/// Flags every member of a group that has a flag.
std::vector<bool> spread_over_groups(std::vector<bool> flags, std::span<const SampleId> leaders);

/// For each class, how many groups have samples of it.
std::vector<Index> groups_by_class(const Dataset& data, std::span<const SampleId> samples,
                                   std::span<const SampleId> leaders);

/// Each sample's fold, from 0, by the rule of scikit-learn's StratifiedGroupKFold. Where every
/// sample is a group, the folds differ by at most one in size and in each class, as
/// StratifiedKFold's.
std::vector<int> assign_folds(const Dataset& data, std::span<const SampleId> samples,
                              std::span<const SampleId> leaders, int folds, std::uint64_t seed);

/// Holds out about `count` samples, as nearly in proportion to the classes as groups of any size
/// and mixture allow. Every class keeps some, and gives some if it can.
Split hold_out_groups(const Dataset& data, std::span<const SampleId> samples,
                      std::span<const SampleId> leaders, Index count, std::uint64_t seed);

/// Flags whole groups without a flag in `barred`, until they have `owed` samples of each class.
std::vector<bool> draw_groups(const Dataset& data, std::span<const SampleId> samples,
                              std::span<const SampleId> leaders, const std::vector<bool>& barred,
                              std::vector<Index> owed, std::uint64_t seed);

}  // namespace convnet
