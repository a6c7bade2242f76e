#pragma once

#include <filesystem>
#include <optional>

#include "convnet/train/run.h"
#include "sweep/summary.h"

namespace convnet {

/// train(), with the folder's report.html kept current meanwhile.
Run train_with_live_report(const Config& config, const RunData& data, Team& team,
                           RunOptions options);

/// Writes report.html for a run that has just ended in `folder`, in whatever way. The few pictures
/// that it shows are kept beside it, so that it can be written again without the data.
void write_run_report(const std::filesystem::path& folder, const Config& config,
                      const RunData& data, const Run& run, Team& team,
                      const std::optional<PlaceInSweep>& place = {});

/// The same page, from the folder alone.
void write_run_report(const std::filesystem::path& folder, Team& team);

}  // namespace convnet
