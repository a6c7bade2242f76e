#pragma once

#include <filesystem>

#include "report/run/run_report.h"
#include "sweep/sweep.h"

namespace convnet {

/// Writes report.html in a sweep's folder. Curves come from those of its run folders that are
/// there.
void write_sweep_report(const std::filesystem::path& folder, const Summary& summary);

/// The same from the folder alone, with every run that has finished.
void write_sweep_report(const std::filesystem::path& folder, Team& team);

/// The options with which a sweep writes its own report, and one for each confirmation run.
SweepOptions with_reports(SweepOptions options = {});

}  // namespace convnet
