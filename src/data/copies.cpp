#include "data/copies.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "data/blocks.h"
#include "data/statistics.h"
#include "io/checksum.h"
#include "io/file.h"

namespace convnet {

std::vector<std::uint64_t> picture_hashes(const Dataset& data, std::span<const SampleId> samples,
                                          Team& team) {
  std::vector<std::uint64_t> hashes(samples.size());
  for_each_block(team, std::ssize(samples), data.shape.size(), [&](Index first, Index last) {
    for (Index place = first; place < last; ++place) {
      hashes[place] = hash_bytes(bytes_of(data.image(samples[place])));
    }
  });
  return hashes;
}

std::vector<SampleId> first_copies(std::span<const std::uint64_t> hashes) {
  // An open table: the keys are hashes already, and a node for each would take ten times as long.
  constexpr SampleId vacant = std::numeric_limits<SampleId>::max();
  std::vector<SampleId> table(std::bit_ceil(2 * hashes.size()), vacant);
  std::vector<SampleId> first(hashes.size());
  for (SampleId place = 0; place < hashes.size(); ++place) {
    std::uint64_t at = hashes[place] & (table.size() - 1);
    while (table[at] != vacant && hashes[table[at]] != hashes[place]) {
      at = (at + 1) & (table.size() - 1);
    }
    first[place] = table[at] = std::min(table[at], place);
  }
  return first;
}

std::vector<bool> find_hashes(std::vector<std::uint64_t> hashes,
                              std::span<const std::uint64_t> probes) {
  const std::size_t known = hashes.size();
  hashes.insert(hashes.end(), probes.begin(), probes.end());
  const std::vector<SampleId> first = first_copies(hashes);
  std::vector<bool> found(probes.size());
  for (std::size_t i = 0; i < found.size(); ++i) found[i] = first[known + i] < known;
  return found;
}

Index count_overlap(const Dataset& data, std::span<const SampleId> samples, const Dataset& probe,
                    std::span<const SampleId> probe_samples, Team& team) {
  if (probe_samples.empty() || data.shape != probe.shape) return 0;
  const std::vector<bool> copied =
      find_hashes(picture_hashes(data, samples, team), picture_hashes(probe, probe_samples, team));
  return std::count(copied.begin(), copied.end(), true);
}

}  // namespace convnet
