#include "data/statistics.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "data/blocks.h"

namespace convnet {

namespace {

struct Moments {
  Index sum = 0;
  Index squares = 0;
};

/// A stride known when compiling lets the loop be vectorised.
template <typename Stride>
void add_moments(const std::uint8_t* values, Index count, Stride stride, Moments& moments) {
  constexpr Index run = 1 << 15;  // the squares of this many bytes fit in 31 bits
  for (Index start = 0; start < count; start += run) {
    std::uint32_t sum = 0;
    std::int32_t squares = 0;
    for (Index at = start; at < std::min(start + run, count); ++at) {
      const std::int16_t value = values[at * stride];
      sum += value;
      squares += value * value;
    }
    moments.sum += sum;
    moments.squares += squares;
  }
}

}  // namespace

ChannelStatistics channel_statistics(const Dataset& data, std::span<const SampleId> samples,
                                     Team& team) {
  const int channels = data.shape.channels;
  std::vector<Moments> totals(channels);
  for_each_block(team, std::ssize(samples), data.shape.size(), [&](Index first, Index last) {
    for (int channel = 0; channel < channels; ++channel) {
      Moments moments;
      for (Index place = first; place < last; ++place) {
        const std::uint8_t* values = data.image(samples[place]).data() + channel;
        if (channels == 1) {
          add_moments(values, data.shape.area(), std::integral_constant<int, 1>(), moments);
        } else {
          add_moments(values, data.shape.area(), channels, moments);
        }
      }
      std::atomic_ref(totals[channel].sum) += moments.sum;
      std::atomic_ref(totals[channel].squares) += moments.squares;
    }
  });

  ChannelStatistics statistics;
  const double count = std::max<Index>(1, std::ssize(samples) * data.shape.area());
  for (const Moments& total : totals) {
    const double mean = total.sum / count;
    const double variance = total.squares / count - mean * mean;
    statistics.mean.push_back(mean / 255);
    statistics.deviation.push_back(variance > 1e-9 ? std::sqrt(variance) / 255 : 1);
  }
  return statistics;
}

std::vector<Index> class_counts(const Dataset& data, std::span<const SampleId> samples,
                                Index classes) {
  std::vector<Index> counts(classes);
  for (const SampleId sample : samples) {
    const std::size_t label = data.labels[sample];
    if (label >= counts.size()) counts.resize(label + 1);
    ++counts[label];
  }
  return counts;
}

bool far_from_even(std::span<const Index> class_counts) {
  if (class_counts.empty()) return false;
  const Index largest = std::ranges::max(class_counts);
  return std::ranges::any_of(class_counts,
                             [largest](Index count) { return count > 0 && 2 * count <= largest; });
}

double majority_baseline(const Dataset& data, std::span<const SampleId> samples) {
  if (samples.empty()) return 0;
  return static_cast<double>(std::ranges::max(class_counts(data, samples))) / samples.size();
}

}  // namespace convnet
