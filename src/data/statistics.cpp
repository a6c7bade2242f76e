#include "convnet/data/statistics.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>

#include "convnet/io/file.h"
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

Index count_overlap(const Dataset& data, std::span<const SampleId> samples, const Dataset& probe,
                    std::span<const SampleId> probe_samples, Team& team) {
  if (probe_samples.empty() || data.shape != probe.shape) return 0;
  // An open table of the probe's distinct pictures: it is the smaller side, and stays in cache.
  struct Slot {
    std::uint64_t hash = 0;
    SampleId sample = 0;
    SampleId copies = 0;
  };
  std::vector<Slot> table(std::bit_ceil(2 * probe_samples.size()));
  const auto slot_for = [&](std::span<const std::uint8_t> image, std::uint64_t hash) -> Slot& {
    for (std::uint64_t at = hash;; ++at) {
      Slot& slot = table[at & (table.size() - 1)];
      if (slot.copies == 0 ||
          (slot.hash == hash && bytes_of(probe.image(slot.sample)) == bytes_of(image))) {
        return slot;
      }
    }
  };
  for (const SampleId sample : probe_samples) {
    const std::uint64_t hash = hash_bytes(bytes_of(probe.image(sample)));
    Slot& slot = slot_for(probe.image(sample), hash);
    slot = {hash, sample, slot.copies + 1};
  }

  std::vector<std::atomic<bool>> seen(table.size());
  std::atomic<Index> overlap = 0;
  for_each_block(team, std::ssize(samples), data.shape.size(), [&](Index first, Index last) {
    for (Index place = first; place < last; ++place) {
      const auto image = data.image(samples[place]);
      const Slot& slot = slot_for(image, hash_bytes(bytes_of(image)));
      if (slot.copies != 0 && !seen[&slot - table.data()].exchange(true)) overlap += slot.copies;
    }
  });
  return overlap;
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

double majority_baseline(const Dataset& data, std::span<const SampleId> samples) {
  if (samples.empty()) return 0;
  return static_cast<double>(std::ranges::max(class_counts(data, samples))) / samples.size();
}

}  // namespace convnet
