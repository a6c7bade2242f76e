#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "sweep/design.h"

namespace convnet {

/// The little that a sweep keeps of a run.
struct TrialResult : SeedResult {
  double seconds = 0;
  int epochs = 0;
  Index parameters = 0;
  /// As in its DataRecord. A model that it started from can change these.
  Index train_images = 0;
  Index scored_images = 0;
  Index overlap = 0;
  bool copies_together = true;
  /// The versions and the instruction set, which all bear on the last bits.
  std::string build;
};

/// What a finished run counts for. `tested` says whether the sweep scores its test part.
SeedResult seed_result(const PlannedRun& planned, const RunRecord& record, bool tested);

/// Empty until the run has got as far as the trial asks. What it did after a trial's pause makes no
/// difference. `run` is its folder.
std::optional<TrialResult> result_of(const Design& design, const Trial& trial,
                                     const RunRecord& record, const std::filesystem::path& run);

/// On validation. Empty without that part, and for figures that an earlier version did not record.
Figures figures_after(const EpochRecord& epoch);

}  // namespace convnet
