#pragma once

#include <span>
#include <vector>

#include "convnet/core/team.h"
#include "convnet/data/dataset.h"

namespace convnet {

/// Of byte / 255, one pair for each channel.
struct ChannelStatistics {
  std::vector<float> mean;
  /// Over the whole population; 1 for a channel that never varies, so that it can divide.
  std::vector<float> deviation;
};

/// Exact sums, so the result does not depend on the team.
ChannelStatistics channel_statistics(const Dataset& data, std::span<const SampleId> samples,
                                     Team& team);

/// How many of `probe_samples` have exactly the pixels of one of `samples`.
Index count_overlap(const Dataset& data, std::span<const SampleId> samples, const Dataset& probe,
                    std::span<const SampleId> probe_samples, Team& team);

/// The number of samples for each label: `classes` entries, or more if higher labels occur.
std::vector<Index> class_counts(const Dataset& data, std::span<const SampleId> samples,
                                Index classes = 0);

/// Whether one class is at least twice as large as another that occurs.
bool far_from_even(std::span<const Index> class_counts);

/// The accuracy of always naming the largest class among `samples`.
double majority_baseline(const Dataset& data, std::span<const SampleId> samples);

}  // namespace convnet
