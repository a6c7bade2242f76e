#include "sweep/trial_result.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "convnet/core/error.h"
#include "convnet/model/model_file.h"
#include "convnet/train/scorer.h"
#include "eval/scoring.h"
#include "sweep/run_files.h"

namespace convnet {
namespace {

void fill_in(Figures& figures, const Evaluation& evaluation) {
  for (const Monitor figure : every_figure) {
    if (!figures[figure]) figures[figure] = figure_of(evaluation, figure);
  }
}

Evaluation score_saved_model(const std::filesystem::path& run, const RunData& data,
                             const Samples& part) {
  Team alone(1);
  const Model model = load_model(run);
  Scorer scorer(model, alone);
  const auto scores = [&](Index first, Index count) {
    return scorer.scores(*part.data, std::span(part.ids).subspan(first, count));
  };
  return evaluate(scores, part.labels(), model.classes, data.source->unknown_classes, alone);
}

/// Earlier versions recorded the accuracy alone.
void add_unrecorded_figures(Monitor wanted, const RunData& data, const std::filesystem::path& run,
                            SeedResult& result) {
  if (result.test.accuracy && !result.test.balanced_accuracy) {
    if (const auto evaluation = intact_evaluation(run)) fill_in(result.test, *evaluation);
  }
  for (const auto& [figures, part] :
       {std::pair(&result.validation, &data.validation), {&result.test, &data.test}}) {
    if (!figures->accuracy || (*figures)[wanted]) continue;
    fill_in(*figures, score_saved_model(run, data, *part));
  }
}

Figures figures_at_chance(int classes) {
  Figures figures;
  for (const Monitor figure : every_figure) figures[figure] = Metric{figure}.chance(classes);
  return figures;
}

/// The best epoch stands for a paused run, as one epoch's figure jumps about while the rate is
/// high.
void judge_at_pause(Metric metric, std::span<const EpochRecord> epochs, TrialResult& result) {
  const auto merit = [&](const EpochRecord& row) {
    const Figures figures = figures_after(row);
    return metric.gain(figures[metric.figure].value_or(metric.chance(2)));
  };
  result.status = RunStatus::stopped;
  result.failed = false;
  result.validation = figures_after(*std::ranges::max_element(epochs, {}, merit));
  result.epochs = epochs.back().epoch;
  result.seconds = 0;
  for (const EpochRecord& row : epochs) result.seconds += row.seconds;
}

}  // namespace

Figures figures_after(const EpochRecord& epoch) {
  return {epoch.validation_accuracy, epoch.validation_balanced_accuracy, epoch.validation_auc,
          epoch.validation_cross_entropy};
}

SeedResult seed_result(const PlannedRun& planned, const RunRecord& record, bool tested) {
  const bool diverged = record.status == RunStatus::diverged;
  SeedResult result{
      .seed = planned.seed,
      .fold = planned.fold,
      .status = record.status,
      .failed = record.at_chance || diverged,
      .validation = {record.validation_accuracy, record.validation_balanced_accuracy,
                     record.validation_auc, record.validation_cross_entropy},
      .test = {record.test_accuracy, record.test_balanced_accuracy, record.test_auc,
               record.test_loss},
      .test_accuracy_unseen = record.data.overlap > 0 ? record.test_accuracy_unseen : std::nullopt,
      .folder = planned.folder};
  if (!diverged) return result;
  const Figures chance = figures_at_chance(static_cast<int>(record.data.class_names.size()));
  if (record.data.validation > 0) result.validation = chance;
  if (tested) result.test = chance;
  if (tested && record.data.overlap > 0) result.test_accuracy_unseen = chance.accuracy;
  return result;
}

std::optional<TrialResult> result_of(const Design& design, const Trial& trial,
                                     const RunRecord& record, const std::filesystem::path& run) {
  const bool paused = trial.pause_after > 0 && std::ssize(record.epochs) > trial.pause_after;
  if (!paused && !record.finished()) return std::nullopt;
  const RunData& data = design.data(trial);
  const bool tested = design.scores_test(trial);
  const bool diverged = record.status == RunStatus::diverged;
  if (record.data.checksum != data.source->checksum ||
      (!diverged && record.test_accuracy.has_value() != tested)) {
    throw InputError("{} holds a run that is not this sweep's; move it away", run.string());
  }
  TrialResult result{seed_result({trial.seed, trial.fold, trial.folder}, record, tested),
                     record.seconds,
                     record.epochs.empty() ? 0 : record.epochs.back().epoch,
                     record.parameters,
                     record.data.train,
                     tested ? record.data.test : record.data.validation,
                     tested ? record.data.overlap : 0,
                     record.data.copies_together,
                     fmt::format("convnet {} with oneDNN {} on {}", record.version,
                                 record.onednn_version, record.instruction_set)};
  const Metric metric = design.plan().metric;
  if (paused) {
    judge_at_pause(metric, std::span(record.epochs).subspan(1, trial.pause_after), result);
  } else if (!diverged) {
    add_unrecorded_figures(metric.figure, data, run, result);
  }
  return result;
}

}  // namespace convnet
