#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "convnet/train/run_data.h"
#include "data/split.h"

namespace convnet {

/// Runs of format version 1 took no notice of copies, and a run must keep the split it began with.
enum class Copies { together, ignored };

/// The three parts and the notes of a RunData, as `config` divides `source`.
RunData divide(std::shared_ptr<const Data> source, const DataConfig& config, Copies copies,
               Team& team);

/// Their picture_hashes, which are worked out only if the samples do not bring them.
std::vector<std::uint64_t> hashes_of(const Samples& samples, Team& team);

/// For each sample, the place of the first that must stay on its side: a copy, or one of its group.
std::vector<SampleId> leaders_of(const Samples& samples, Team& team);

/// Holds out about `count` of the samples, class by class, and keeps copies and groups together.
Split hold_out(const Samples& samples, Index count, std::uint64_t seed, Team& team);

/// For each of `probe`, whether one of `samples` has its pixels.
std::vector<bool> find_copies(const Samples& samples, const Samples& probe, Team& team);

/// How many test samples are of a group that is trained on.
Index group_overlap(const RunData& data);

}  // namespace convnet
