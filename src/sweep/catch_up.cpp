#include "sweep/catch_up.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "io/folder_lock.h"
#include "sweep/analysis.h"
#include "sweep/comparisons.h"
#include "sweep/method.h"
#include "sweep/run_files.h"
#include "sweep/trial_result.h"

namespace convnet {
namespace {

std::optional<RunRecord> finished_record(const std::filesystem::path& run) {
  std::optional<RunRecord> record = intact_record(run);
  return record && record->finished() ? record : std::nullopt;
}

void add_finished_runs(const std::filesystem::path& folder, bool tested, ArmSummary& arm) {
  for (PlannedRun& planned : std::exchange(arm.runs_left, {})) {
    const std::optional<RunRecord> record = finished_record(folder / planned.folder);
    if (!record) {
      arm.runs_left.push_back(std::move(planned));
      continue;
    }
    arm.runs.push_back(seed_result(planned, *record, tested));
    if (tested) arm.overlap = record->data.overlap;
  }
  std::ranges::sort(arm.runs, {}, [](const SeedResult& it) { return std::pair(it.seed, it.fold); });
}

Compare comparing_of(const Summary& summary) {
  return static_cast<Compare>(std::ranges::find(compare_names, summary.compare) -
                              compare_names.begin());
}

}  // namespace

Summary current_summary(const std::filesystem::path& folder, Team& team) {
  Summary summary = read_summary(folder);
  summary.tune_runs +=
      static_cast<Index>(std::erase_if(summary.tune_runs_left, [&](const std::string& run) {
        return finished_record(folder / run).has_value();
      }));

  // These notes came from the plan and the data, so the analysis would not write them again.
  std::vector<std::string> notes = summary.notes;
  for (const std::string& note : notes_on(summary)) std::erase(notes, note);
  for (ArmSummary& arm : summary.arms) add_finished_runs(folder, summary.score == "test", arm);
  const auto has_new_runs = [](const ArmSummary& arm) { return std::ssize(arm.runs) > arm.n; };
  if (std::ranges::none_of(summary.arms, has_new_runs)) return summary;
  summary.comparisons = pairs_to_compare(comparing_of(summary), summary);
  analyse(summary, folder, team);
  summary.notes.insert(summary.notes.end(), notes.begin(), notes.end());
  return summary;
}

bool has_run_under_way(const Summary& summary, const std::filesystem::path& folder) {
  const auto is_taken = [&](const std::string& run) { return FolderLock::is_held(folder / run); };
  return std::ranges::any_of(summary.tune_runs_left, is_taken) ||
         std::ranges::any_of(summary.arms, [&](const ArmSummary& arm) {
           return std::ranges::any_of(arm.runs_left, is_taken, &PlannedRun::folder);
         });
}

}  // namespace convnet
