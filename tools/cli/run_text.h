#pragma once

#include <string>

#include "convnet/train/run.h"

// What convnet-train tells people.
namespace convnet::cli {

/// The optimizer, batch, length, seed and machine, on one line.
std::string recipe_line(const Config& config, const Team& team);
/// What to know before a run starts, as lines of "Note: ...". `earlier` is the run that it resumes
/// or continues, or empty.
std::string plan_notes(const Config& config, const RunData& data,
                       const std::filesystem::path& earlier);

/// With `uneven` classes it has the balanced accuracy too, and it always has the monitored figure.
std::string epoch_line(const EpochRecord& row, const Config& config, bool uneven);
/// The result, for standard output.
std::string result_text(const Run& run, const std::filesystem::path& folder);
/// What went wrong and what to do next; empty for a healthy run.
std::string advice_text(const RunRecord& record, const std::filesystem::path& folder);

}  // namespace convnet::cli
