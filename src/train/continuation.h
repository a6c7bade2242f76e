#pragma once

#include <filesystem>
#include <optional>

#include "convnet/train/run.h"
#include "train/checkpoint.h"

// A run goes on from a checkpoint only where that gives what an unbroken run would.
namespace convnet {

/// The config with paths that mean the same from any folder, and with the data that was found.
Config with_pinned_paths(Config config, const RunData& data);

/// Refuses unless the run in `folder`, which has the config `before` and perhaps a record, is one
/// of `now` on `data`. The paths of both are pinned.
void check_unchanged(const std::filesystem::path& folder, Config before, const RunRecord* record,
                     Config now, const RunData& data);

/// Where a run of `config` would stand after the steps of the run in `earlier`, which may have had
/// another number of epochs. Nothing if it took none. Refuses if they would have been other steps.
std::optional<Checkpoint> checkpoint_to_continue(const std::filesystem::path& earlier,
                                                 const Config& config, const RunData& data);

}  // namespace convnet
