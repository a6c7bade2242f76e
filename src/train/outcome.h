#pragma once

#include <string>

#include "convnet/train/record.h"
#include "convnet/train/run_data.h"

// What a run's record says, apart from what the loop counts.
namespace convnet {

/// Fills in the data, the seed, the versions and the machine.
void describe_run(const Config& config, const RunData& data, const Team& team, RunRecord& record);

/// Whether `row` beats `best` on validation. A tie does not.
bool improves_on(const EpochRecord& row, const EpochRecord& best, Monitor monitor);

/// Sets `status` and `at_chance` for a run that ended with these figures on `judged`.
void judge_run(double accuracy, double balanced_accuracy, const Samples& judged, RunRecord& record);

// Sentences without their full stops, for the terminal and the report alike.
std::string views_text(const RunRecord& record);
std::string group_overlap_text(const DataRecord& data);

}  // namespace convnet
