#include "sweep/analysis.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "convnet/model/build.h"
#include "sweep/anatomy.h"
#include "sweep/comparisons.h"
#include "sweep/curves.h"
#include "sweep/failure.h"
#include "sweep/method.h"
#include "sweep/run_files.h"
#include "sweep/statistics.h"
#include "sweep/wording.h"

namespace convnet {
namespace {

std::optional<double> mean_on_unseen(const std::vector<SeedResult>& runs) {
  std::vector<double> values;
  for (const SeedResult& run : runs) {
    if (!run.test_accuracy_unseen) return std::nullopt;
    values.push_back(*run.test_accuracy_unseen);
  }
  return spread_of(values).mean;
}

Spread spread_of_runs(const Summary& summary, const std::vector<SeedResult>& runs) {
  std::vector<double> scores;
  UnitMeans by_fold;
  for (const SeedResult& run : runs) {
    by_fold.add(run.fold, scores.emplace_back(summary.score_of(run)));
  }
  Spread spread = spread_within(scores, summary.metric.limits());
  if (summary.folds > 0) {
    spread.ci95 = spread_within(by_fold.values(), summary.metric.limits(), summary.folds).ci95;
    spread.sd_ci95.reset();
  }
  return spread;
}

void measure_arm(const Summary& summary, const std::filesystem::path& folder, ArmSummary& arm) {
  static_cast<Spread&>(arm) = spread_of_runs(summary, arm.runs);
  if (!arm.mean) return;
  if (arm.repeated) arm.ci95 = arm.sd_ci95 = std::nullopt;
  const Figures validation = mean_figures(arm.runs, &SeedResult::validation);
  arm.means = summary.score == "test" ? mean_figures(arm.runs, &SeedResult::test) : validation;
  const double accuracy = arm.means.accuracy.value_or(0);
  arm.sampling_error = std::sqrt(accuracy * (1 - accuracy) / static_cast<double>(arm.images));
  arm.validation_mean = validation[summary.metric.figure];
  arm.mean_unseen = mean_on_unseen(arm.runs);
  arm.failed = std::ranges::count(arm.runs, true, &SeedResult::failed);
  arm.failed_ci95 = wilson_interval(arm.failed, arm.n);
  arm.diverged = std::ranges::count(arm.runs, RunStatus::diverged, &SeedResult::status);
  arm.diverged_ci95 = wilson_interval(arm.diverged, arm.n);
  arm.failure_cause = failure_cause(summary, arm, folder);
  // With folds, more than the seed sets the runs apart.
  if (summary.folds > 0) return;
  arm.mistakes = image_anatomy(arm.runs, folder);
  arm.best_seed = arm.repeated ? std::nullopt : best_seed_of(arm.runs);
}

void measure_cost(std::span<const std::optional<RunRecord>> records,
                  const std::filesystem::path& folder, ArmSummary& arm) {
  std::vector<double> seconds;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const std::optional<RunRecord>& record = records[i];
    if (!record) continue;
    if (record->status != RunStatus::diverged || arm.diverged == arm.n) {
      seconds.push_back(record->seconds);
    }
    const auto config = arm.parameters ? std::nullopt : intact_config(folder / arm.runs[i].folder);
    if (!config) continue;
    const Architecture network = build_architecture(
        *config, record->data.shape, static_cast<int>(record->data.class_names.size()));
    arm.parameters = parameter_count(network);
    arm.multiply_adds = multiply_adds(network);
  }
  arm.seconds = spread_of(seconds).mean;
}

/// The highest test figure of many is too high by luck, so the choice is made on validation. Arms
/// that differ only in what is reseeded are one recipe, and make no choice.
std::vector<std::string> best_arms(const Summary& summary) {
  std::vector<std::string> names;
  if (asks_about_spread(summary)) return names;
  std::map<Index, std::vector<const ArmSummary*>> rivals;
  for (const ArmSummary& arm : summary.arms) {
    if (arm.mean && !summary.mostly_failed(arm)) rivals[arm.data_set].push_back(&arm);
  }
  for (const auto& [set, arms] : rivals) {
    const auto validated = [](const ArmSummary* arm) { return arm->validation_mean.has_value(); };
    if (!std::ranges::all_of(arms, validated)) continue;
    // Of means that differ by rounding alone, the first.
    const auto lower = [&](const ArmSummary* a, const ArmSummary* b) {
      return summary.metric.gain(b->validation_mean.value_or(0) - a->validation_mean.value_or(0)) >
             1e-12;
    };
    names.push_back(std::ranges::max(arms, lower)->name);
  }
  return names;
}

}  // namespace

void analyse(Summary& summary, const std::filesystem::path& folder, Team& team) {
  std::vector<ArmCurves> curves(summary.arms.size());
  team.for_each(std::ssize(summary.arms), [&](Index index, int /*worker*/) {
    ArmSummary& arm = summary.arms[index];
    std::vector<std::optional<RunRecord>> records;
    records.reserve(arm.runs.size());
    for (const SeedResult& run : arm.runs) records.push_back(intact_record(folder / run.folder));
    curves[index] = curves_of(summary.metric, arm.runs, records);
    arm.repeated = curves[index].repeated;
    measure_arm(summary, folder, arm);
    measure_cost(records, folder, arm);
  });
  summary.complete = summary.runs_finished() == summary.runs_per_arm() * std::ssize(summary.arms);
  compare_arms(summary, curves);
  summary.best = best_arms(summary);
  summary.method = method_of(summary);
  summary.notes = notes_on(summary);
}

}  // namespace convnet
