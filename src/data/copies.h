#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "convnet/core/team.h"
#include "convnet/data/dataset.h"

// Pictures are the same if their pixels are, whatever their names or labels.
namespace convnet {

/// One for each sample. Models store their first bytes, so they must never change.
std::vector<std::uint64_t> picture_hashes(const Dataset& data, std::span<const SampleId> samples,
                                          Team& team);

/// For each hash, the first place that has the same one.
std::vector<SampleId> first_copies(std::span<const std::uint64_t> hashes);

/// For each of `probes`, whether it is among `hashes`.
std::vector<bool> find_hashes(std::vector<std::uint64_t> hashes,
                              std::span<const std::uint64_t> probes);

}  // namespace convnet
