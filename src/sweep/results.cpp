#include "sweep/results.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "data/statistics.h"
#include "io/csv_writer.h"
#include "sweep/analysis.h"
#include "sweep/comparisons.h"

namespace convnet {
namespace {

constexpr std::array other_figures{Monitor::balanced_accuracy, Monitor::auc, Monitor::loss};
/// With fewer seeds, the anatomy would be mostly noise.
constexpr Index fewest_seeds_for_anatomy = 5;

std::string runs_header(const Plan& plan) {
  std::vector<std::string> fields{"stage"};
  for (const Axis& axis : plan.varied) fields.push_back(axis.key);
  for (const Axis& axis : plan.tuned) fields.push_back(axis.key);
  fields.insert(fields.end(), {"seed", "status", "validation_accuracy", "test_accuracy", "seconds",
                               "at_chance", "folder", "test_accuracy_unseen", "fold"});
  for (const Monitor figure : other_figures) {
    for (const char* part : {"validation", "test"}) {
      fields.push_back(fmt::format("{}_{}", part, to_string(figure)));
    }
  }
  fields.insert(fields.end(), {"parameters", "epochs"});
  return csv_row(fields);
}

std::string runs_row(const Plan& plan, const Trial& trial, const TrialResult& result, bool tuned) {
  const auto cell = [](std::optional<double> value) { return value ? fmt::to_string(*value) : ""; };
  std::vector<std::string> fields{std::string(to_string(trial.stage))};
  for (const Setting& setting : plan.arms[trial.arm].settings) fields.push_back(setting.value);
  for (const Setting& setting : trial.tuned) fields.push_back(setting.value);
  const std::string_view status = result.status != RunStatus::stopped ? to_string(result.status)
                                  : tuned                             ? "dropped"
                                                                      : "paused";
  fields.insert(fields.end(),
                {fmt::to_string(trial.seed), std::string(status), cell(result.validation.accuracy),
                 cell(result.test.accuracy), fmt::format("{:.3f}", result.seconds),
                 fmt::to_string(result.failed), trial.folder, cell(result.test_accuracy_unseen),
                 trial.fold > 0 ? fmt::to_string(trial.fold) : ""});
  for (const Monitor figure : other_figures) {
    fields.insert(fields.end(), {cell(result.validation[figure]), cell(result.test[figure])});
  }
  fields.insert(fields.end(), {fmt::to_string(result.parameters), fmt::to_string(result.epochs)});
  return csv_row(fields);
}

/// Held-out folds count together.
Samples scored_samples(const Design& design, std::size_t arm) {
  if (design.score() == Part::test) return design.data(arm).test;
  Samples all = design.data(arm).validation;
  for (int fold = 2; fold <= design.plan().folds; ++fold) {
    const std::vector<SampleId>& ids = design.data(arm, fold).validation.ids;
    all.ids.insert(all.ids.end(), ids.begin(), ids.end());
  }
  return all;
}

ArmSummary describe_arm(const Design& design, const Tuning& tuning, std::size_t index) {
  const Arm& planned = design.plan().arms[index];
  const RunData& data = design.data(index);
  ArmSummary arm;
  arm.name = planned.name;
  arm.settings = planned.settings;
  arm.reseed = planned.reseed;
  arm.data = data.source->name;
  arm.data_set = design.data_set(index);
  arm.train_images = data.train.size();
  const Samples scored = scored_samples(design, index);
  arm.images = scored.size();
  arm.majority_baseline = majority_baseline(*scored.data, scored.ids);
  arm.uneven = describe_data(data).uneven;
  arm.chance = 1.0 / data.classes();
  arm.candidates = tuning.candidates[index];
  arm.tuned_at_edge = tuning.at_edge[index];
  if (tuning.ended()) {
    arm.tuned = tuning.chosen[index].overall;
    arm.tuned_by_fold = tuning.chosen[index].by_fold;
  }
  return arm;
}

void count_tuning_runs(const Tuning& foreseen, Ledger& ledger, Summary& summary) {
  for (const Trial& trial : foreseen.runs()) {
    if (ledger.result(trial) != nullptr) {
      ++summary.tune_runs;
    } else {
      summary.tune_runs_left.push_back(trial.folder);
    }
  }
}

bool chooses_epoch(const Config& config) {
  return config.stopping.keep_best || config.stopping.patience > 0;
}

}  // namespace

Results gather_results(const Design& design, Ledger& ledger, const Tuning& tuning, Team& team) {
  const Plan& plan = design.plan();
  Results results{
      {.name = plan.name,
       .arch = plan.arch,
       .overrides = plan.overrides,
       .score = std::string(to_string(design.score())),
       .metric = plan.metric,
       .compare = plan.compare_by,
       .folds = plan.folds,
       .anatomy = plan.anatomy && plan.folds == 0 && plan.seeds >= fewest_seeds_for_anatomy,
       .seeds = plan.seeds,
       .tune_seeds = plan.tune_seeds,
       .final_seeds = plan.finalists > 0 ? plan.final_seeds : 0,
       .margin = plan.margin,
       .varied = plan.varied,
       .tuned = plan.tuned,
       .later = ledger.later()},
      runs_header(plan)};
  Summary& summary = results.summary;
  for (std::size_t arm = 0; arm < plan.arms.size(); ++arm) {
    summary.arms.push_back(describe_arm(design, tuning, arm));
  }

  std::set<std::string> builds;
  std::map<const RunData*, Trial> split_earlier;
  const auto list = [&](const std::vector<Trial>& trials) {
    for (const Trial& trial : trials) {
      const TrialResult* result = ledger.result(trial);
      if (result == nullptr) {
        if (trial.stage == Stage::tune) continue;
        summary.arms[trial.arm].runs_left.push_back({trial.seed, trial.fold, trial.folder});
        continue;
      }
      results.runs_csv += runs_row(plan, trial, *result, tuning.ended());
      builds.insert(result->build);
      if (!result->copies_together) split_earlier.emplace(&design.data(trial), trial);
      if (trial.stage == Stage::tune) continue;
      ArmSummary& arm = summary.arms[trial.arm];
      arm.runs.push_back(*result);
      arm.train_images = result->train_images;
      const bool further_fold = trial.fold > 1 && design.score() == Part::validation;
      if (trial.seed == arm.runs[0].seed) {
        arm.images = (further_fold && arm.runs.size() > 1 ? arm.images : 0) + result->scored_images;
      }
      arm.overlap = result->overlap;
    }
  };
  list(tuning.runs());
  count_tuning_runs(tuning.ended() ? tuning : foresee_tuning(design, ledger), ledger, summary);
  const std::vector<Trial> confirmation =
      tuning.ended() ? ledger.placed(design.confirmation_trials(tuning.chosen))
                     : std::vector<Trial>();
  list(confirmation);

  summary.comparisons = pairs_to_compare(plan.compare, summary);
  analyse(summary, ledger.folder(), team);
  results.suspects = find_suspects(design, summary, confirmation, ledger.folder(), team);
  summary.out_of_fold = results.suspects.findings;
  if (plan.anatomy && !summary.anatomy) {
    summary.notes.push_back(fmt::format("The seed anatomy takes {} seeds or more, without folds.",
                                        fewest_seeds_for_anatomy));
  }
  if (plan.folds > 0 && design.score() == Part::validation &&
      std::ranges::any_of(confirmation, [&](const Trial& trial) {
        return trial.fold == 1 && chooses_epoch(design.config(trial));
      })) {
    summary.notes.emplace_back(
        "train.keep_best and train.patience choose the epoch on the fold that then scores the run, "
        "which flatters it. For true figures, turn them off or set score = test.");
  }
  if (builds.size() > 1) {
    summary.notes.push_back(
        fmt::format("The runs come from several builds or processors, whose last bits differ: {}.",
                    fmt::join(builds, "; ")));
  }
  if (std::ranges::any_of(split_earlier, [&](const auto& it) {
        return design.split_heeds_copies(it.second, team);
      })) {
    summary.notes.emplace_back(
        "The data has copies of some pictures, and runs made by an earlier version could train "
        "on one and validate on another. Their validation figures may be too high; for true ones, "
        "run the sweep again with another --out.");
  }
  return results;
}

}  // namespace convnet
