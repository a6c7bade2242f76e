#pragma once

#include <string>

#include "convnet/train/run.h"

// What convnet-train tells people.
namespace convnet::cli {

/// The optimizer, batch, length, seed and machine, on one line.
std::string recipe_line(const Config& config, const Team& team);
/// Empty unless the rate is far above the optimizer's own, as when only the optimizer was changed.
std::string rate_note(const Recipe& recipe);

std::string epoch_line(const EpochRecord& row, int epochs);
/// The result, for standard output.
std::string result_text(const Run& run, const std::filesystem::path& folder);
/// What went wrong and what to do next; empty for a healthy run.
std::string advice_text(const RunRecord& record, const std::filesystem::path& folder);

}  // namespace convnet::cli
