#pragma once

#include <filesystem>

#include "convnet/core/team.h"
#include "sweep/summary.h"

namespace convnet {

/// The folder's summary, with the runs that have finished since it was written, as they have when a
/// sweep is killed. It needs neither the plan nor the data.
Summary current_summary(const std::filesystem::path& folder, Team& team);

/// Whether another process is training one of the runs that are left.
bool has_run_under_way(const Summary& summary, const std::filesystem::path& folder);

}  // namespace convnet
