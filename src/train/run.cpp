#include "convnet/train/run.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "convnet/model/build.h"
#include "convnet/model/model_file.h"
#include "convnet/train/learner.h"
#include "convnet/train/scorer.h"
#include "core/allowance.h"
#include "core/random.h"
#include "core/stopwatch.h"
#include "data/statistics.h"
#include "eval/loss.h"
#include "eval/scoring.h"
#include "train/continuation.h"
#include "train/freezing.h"
#include "train/layer_statistics.h"
#include "train/outcome.h"
#include "train/run_folder.h"
#include "train/run_start.h"

namespace convnet {
namespace {

/// Enough samples to see where a model stands, in a few thousandths of an epoch's time.
constexpr Index glance_samples = 256;
/// With fewer, being at chance is judged on training samples.
constexpr Index fewest_to_judge = 50;
constexpr Index samples_between_progress = 1024;
/// Enough for a chart; exact curves would be most of a sweep's disk space.
constexpr Index stored_roc_points = 100;
const char* const best_weights = "best";

/// Leaves scoring when the run is asked to stop.
struct StopAsked {};

struct PartScores {
  /// The one that the run trains on.
  double loss = 0;
  Evaluation evaluation;
};

/// The loop. All that it changes is in `now_` and the Learner, so a checkpoint is a copy of those.
class TrainingLoop {
 public:
  TrainingLoop(const Config& config, RunStart start, Team& team, const RunOptions& options,
               RunFolder* folder)
      : config_(config),
        data_(std::move(start.data)),
        seen_in_test_(std::move(start.seen_in_test)),
        team_(team),
        options_(options),
        folder_(folder),
        recipe_(recipe_for(config, data_)),
        steps_per_epoch_(ceil_div(data_.train.size(), recipe_.batch_size)),
        now_(std::move(start.checkpoint)),
        learner_(now_.model, recipe_, *data_.train.data, steps_per_epoch_, team),
        scorer_(now_.model, team) {
    for (const StateTensor& tensor : learner_.state()) {
      if (auto saved = now_.state.extract(tensor.name)) *tensor.values = saved.mapped();
    }
    describe_run(config, data_, team, record());
    record().parameters = parameter_count(now_.model.architecture);
    record().status = RunStatus::running;
  }

  Run run(const Stopwatch& clock) {
    clock_ = clock;
    seconds_before_ = record().seconds + options_.seconds_before;
    if (record().epochs.empty()) score_start();
    std::optional<Run> result;
    try {
      while (running() && !all_epochs_done()) {
        // After the last epoch, conclude() saves instead.
        if (folder_ != nullptr && folder_->wants_checkpoint()) folder_->save_checkpoint(snapshot());
        heeds_stop_ = true;
        train_epoch();
      }
      // To ask for a stop after the last epoch is to ask for its result.
      heeds_stop_ = !stop_asked();
      if (running()) result = conclude();
    } catch (const StopAsked&) {
      if (running()) record().status = RunStatus::stopped;
    }
    if (record().status == RunStatus::stopped && folder_ != nullptr && is_sound()) {
      folder_->save_checkpoint(snapshot());
    }
    Run run = result ? std::move(*result) : Run{.model = now_.model};
    update_times();
    run.record = std::move(record());
    if (folder_ != nullptr) folder_->finish(run);
    return run;
  }

 private:
  RunRecord& record() { return now_.record; }
  bool running() { return record().status == RunStatus::running; }
  bool stop_asked() const {
    return options_.stop != nullptr && options_.stop->load(std::memory_order_relaxed);
  }
  /// Worked out afresh, since a run that had ended may have been given more epochs.
  bool all_epochs_done() {
    const int epoch = record().epochs.back().epoch;
    const int patience = config_.stopping.patience;
    record().stopped_early =
        patience > 0 && epoch - record().model_epoch >= patience && epoch < recipe_.epochs;
    return record().stopped_early || epoch >= recipe_.epochs;
  }

  /// Marks the run as diverged unless `finite`.
  bool stays_finite(bool finite) {
    if (!finite) record().status = RunStatus::diverged;
    return finite;
  }
  bool is_sound() { return stays_finite(all_finite(now_.model.parameters.all())); }

  std::vector<float> scores_of(const Dataset& data, std::span<const SampleId> ids) {
    std::vector<float> scores;
    scores.reserve(ids.size() * data_.classes());
    for (Index first = 0; first < std::ssize(ids); first += samples_between_progress) {
      if (heeds_stop_ && stop_asked()) throw StopAsked();
      const Index count = std::min(samples_between_progress, std::ssize(ids) - first);
      const std::vector<float> some = scorer_.scores(data, ids.subspan(first, count));
      scores.insert(scores.end(), some.begin(), some.end());
    }
    return scores;
  }

  PartScores score(const Samples& samples) {
    const std::vector<std::int32_t> labels = samples.labels();
    MeanLoss loss(recipe_);
    Index counted = 0;
    const auto scores = [&](Index first, Index count) {
      std::vector<float> some =
          scores_of(*samples.data, std::span(samples.ids).subspan(first, count));
      if (first == counted) {
        loss.add(some, std::span(labels).subspan(first, count));
        counted += count;
      }
      if (!stays_finite(all_finite(some))) std::ranges::fill(some, 0);
      return some;
    };
    Evaluation evaluation =
        evaluate(scores, labels, now_.model.classes, data_.source->unknown_classes, team_);
    stays_finite(std::isfinite(loss.mean()));
    return {loss.mean(), std::move(evaluation)};
  }

  void validate(const Samples& samples, EpochRecord& row) {
    if (samples.empty()) return;
    auto [loss, evaluation] = score(samples);
    row.validation_loss = loss;
    row.validation_accuracy = evaluation.accuracy();
    row.validation_balanced_accuracy = evaluation.balanced_accuracy();
    row.validation_auc = evaluation.macro_auc;
    row.validation_cross_entropy = evaluation.loss;
    if (keeps_validation()) validated_ = std::move(evaluation);
  }

  /// Whether the validation part is what the run will be judged by.
  bool keeps_validation() const { return config_.data.folds > 0 || data_.test.empty(); }

  /// Fresh weights are at chance, and a glance shows that. Others may turn out to be the result.
  bool start_competes() const { return recipe_.epochs == 0 || !config_.init_from.empty(); }

  void score_start() {
    const PartScores glance = score(data_.train.spread(glance_samples));
    EpochRecord row{.train_loss = glance.loss,
                    .train_accuracy = glance.evaluation.accuracy(),
                    .learning_rate = recipe_.epochs > 0 ? learner_.learning_rate(0) : 0};
    validate(start_competes() ? data_.validation : data_.validation.spread(glance_samples), row);
    add_row(std::move(row));
  }

  bool measures(int epoch) const {
    return options_.layer_statistics && measures_layers(epoch, recipe_.epochs, data_.train.size());
  }

  /// The run's first step stands for epoch 0 in the layer statistics, and each middle one for its
  /// epoch.
  BatchResult take_step(int epoch, std::span<const SampleId> batch) {
    const Index step = record().steps++;
    const bool first = step == 0 && measures(0);
    const bool middle = step % steps_per_epoch_ == (steps_per_epoch_ - 1) / 2 && measures(epoch);
    if (!first && !middle) return learner_.step(step, batch);
    const Parameters before = now_.model.parameters;
    const BatchResult result = learner_.step(step, batch);
    const LayerStatistics statistics = step_statistics(now_.model.architecture, before,
                                                       now_.model.parameters, learner_.gradient());
    if (first) record().epochs.front().extra.insert(statistics.begin(), statistics.end());
    if (middle) now_.tally.statistics = statistics;
    return result;
  }

  /// From wherever the epoch stands, to its end or a stop.
  void take_steps(int epoch) {
    const Stopwatch clock;
    std::vector<SampleId> order = data_.train.ids;
    if (recipe_.shuffle)
      Random(recipe_.order_seed, Purpose::order, epoch).shuffle(std::span(order));
    const Index size = std::ssize(order);
    Index first = (record().steps - (epoch - 1) * steps_per_epoch_) * recipe_.batch_size;
    for (Index reported = first; first < size && running();) {
      if (stop_asked()) {
        record().status = RunStatus::stopped;
        break;
      }
      const Index count = std::min<Index>(recipe_.batch_size, size - first);
      const BatchResult result = take_step(epoch, std::span(order).subspan(first, count));
      stays_finite(std::isfinite(result.loss));
      now_.tally.loss += result.loss;
      now_.tally.correct += result.correct;
      first += count;
      if (options_.on_progress && (first - reported >= samples_between_progress || first == size)) {
        options_.on_progress({epoch, (epoch - 1) * size + first, recipe_.epochs * size});
        reported = first;
      }
    }
    const double seconds = clock.seconds();
    now_.tally.seconds += seconds;
    record().train_seconds += seconds;
  }

  void train_epoch() {
    const int epoch = static_cast<int>(record().epochs.size());
    take_steps(epoch);
    if (!running() || !is_sound()) return;
    const EpochTally& tally = now_.tally;
    // Balanced weights also sum to this.
    const auto samples = static_cast<double>(data_.train.size());
    EpochRecord row{.epoch = epoch,
                    .train_loss = tally.loss / samples,
                    .train_accuracy = static_cast<double>(tally.correct) / samples,
                    .learning_rate = learner_.learning_rate(record().steps - 1),
                    .seconds = tally.seconds,
                    .extra = tally.statistics};
    if (!data_.validation.empty() || measures(epoch)) scorer_.load(learner_.result());
    validate(data_.validation, row);
    now_.tally = {};
    if (running()) add_row(std::move(row));
  }

  /// While the run goes on, `model_epoch` is the best epoch so far.
  void add_row(EpochRecord row) {
    if (measures(row.epoch)) {
      row.extra.merge(activation_statistics(scorer_, now_.model.architecture, data_.train));
    }
    if (options_.on_epoch) options_.on_epoch(row, now_.model);
    const Stopping& stopping = config_.stopping;
    int& best = record().model_epoch;
    const bool unopposed = row.epoch == 0 || (row.epoch == 1 && !start_competes());
    if (unopposed || improves_on(row, record().epochs.at(best), stopping.monitor)) {
      best = row.epoch;
      if (stopping.keep_best) now_.state.insert_or_assign(best_weights, learner_.result());
    }
    record().epochs.push_back(std::move(row));
  }

  void update_times() {
    const Index samples = record().steps / steps_per_epoch_ * data_.train.size() +
                          record().steps % steps_per_epoch_ * recipe_.batch_size;
    record().seconds = seconds_before_ + clock_.seconds();
    record().train_images_per_second =
        samples == 0 ? 0 : static_cast<double>(samples) / record().train_seconds;
  }

  Checkpoint snapshot() {
    update_times();
    Checkpoint checkpoint = now_;
    for (const StateTensor& tensor : learner_.state()) {
      checkpoint.state.emplace(tensor.name, *tensor.values);
    }
    return checkpoint;
  }

  Evaluation as_stored(Evaluation evaluation, const Samples& samples) const {
    for (ClassMetrics& metrics : evaluation.per_class) {
      metrics.roc = metrics.roc.thinned(stored_roc_points);
    }
    identify_mistakes(evaluation, *data_.source, *samples.data, samples.ids);
    return evaluation;
  }

  std::optional<Evaluation> score_test() {
    Evaluation test = score(data_.test).evaluation;
    std::optional<double> single_view;
    if (now_.model.views.count() > 1) {
      scorer_.set_views({});
      single_view = score(data_.test).evaluation.accuracy();
    }
    if (!running()) return std::nullopt;
    record().test_accuracy_single_view = single_view;
    record().test_accuracy = test.accuracy();
    record().test_accuracy_unseen = accuracy_without(test, seen_in_test_);
    record().test_balanced_accuracy = test.balanced_accuracy();
    record().test_auc = test.macro_auc;
    record().test_loss = test.loss;
    return as_stored(std::move(test), data_.test);
  }

  /// The row of the epoch that gives the model, whose weights the scorer must have.
  EpochRecord model_row() {
    const EpochRecord& last = record().epochs.back();
    EpochRecord row = config_.stopping.keep_best ? record().epochs.at(record().model_epoch) : last;
    // Rows of format version 1 lack figures, and may have scored pictures that were trained on.
    const bool stale = !record().data.copies_together || !row.validation_balanced_accuracy;
    if (stale || (keeps_validation() && (!validated_ || row.epoch != last.epoch))) {
      validate(data_.validation, row = {.epoch = row.epoch});
    }
    return row;
  }

  Run conclude() {
    Run run{.model = now_.model};
    run.model.parameters =
        config_.stopping.keep_best ? now_.state.at(best_weights) : learner_.result();
    scorer_.load(run.model.parameters);
    const EpochRecord row = model_row();
    Samples judged = data_.validation;
    double accuracy = row.validation_accuracy.value_or(0);
    double balanced_accuracy = row.validation_balanced_accuracy.value_or(0);
    if (judged.size() < fewest_to_judge) {
      judged = data_.train.spread(glance_samples);
      const Evaluation glance = score(judged).evaluation;
      accuracy = glance.accuracy();
      balanced_accuracy = glance.balanced_accuracy();
    }
    if (!running()) return run;

    // The files are written while the test part is scored.
    if (folder_ != nullptr) {
      folder_->save_result(
          run.model, options_.checkpoint_every_epoch ? std::optional(snapshot()) : std::nullopt);
    }
    if (options_.score_test && !data_.test.empty()) run.test = score_test();
    if (!running()) return run;
    if (validated_) run.validation = as_stored(std::move(*validated_), data_.validation);
    record().model_epoch = row.epoch;
    record().validation_accuracy = row.validation_accuracy;
    record().validation_loss = row.validation_loss;
    record().validation_balanced_accuracy = row.validation_balanced_accuracy;
    record().validation_auc = row.validation_auc;
    record().validation_cross_entropy = row.validation_cross_entropy;
    judge_run(accuracy, balanced_accuracy, judged, record());
    return run;
  }

  const Config& config_;
  const RunData data_;
  const std::vector<bool> seen_in_test_;
  Team& team_;
  const RunOptions& options_;
  RunFolder* folder_;
  Recipe recipe_;
  Index steps_per_epoch_;
  Checkpoint now_;
  Learner learner_;
  Scorer scorer_;
  /// The last scoring of the validation part, if keeps_validation().
  std::optional<Evaluation> validated_;
  /// Not before there is a row for a checkpoint to hold.
  bool heeds_stop_ = false;
  Stopwatch clock_;
  double seconds_before_ = 0;
};

}  // namespace

void check_run(const Config& config, const RunData& data) {
  frozen_layers(config, build_architecture(config, data.shape(), data.classes()));
  const Stopping& stopping = config.stopping;
  if (!stopping.keep_best && stopping.patience == 0) return;
  if (data.validation.empty()) {
    throw InputError("train.{} needs validation data, and nothing is held out; see data.validation",
                     stopping.keep_best ? "keep_best" : "patience");
  }
  if (stopping.monitor == Monitor::auc &&
      majority_baseline(*data.validation.data, data.validation.ids) == 1) {
    throw InputError(
        "train.monitor = auc needs two classes in the validation part, which has only one; hold "
        "out "
        "more with data.validation");
  }
}

Run train(const Config& config, const RunData& data, Team& team, const RunOptions& options) {
  const Stopwatch clock;
  check_run(config, data);
  std::optional<RunFolder> folder;
  if (!options.folder.empty()) folder.emplace(config, data, options);
  std::optional<Checkpoint> saved = folder ? folder->take_checkpoint() : std::nullopt;
  if (const auto record = folder ? folder->finished() : std::nullopt) {
    if (record->status != RunStatus::diverged) {
      return {*record, load_model(options.folder), read_evaluation(options.folder),
              read_validation(options.folder)};
    }
    return {*record, saved ? std::move(saved->model) : initial_model(config, data, team)};
  }
  if (!saved && !options.continues.empty())
    saved = checkpoint_to_continue(options.continues, config, data);
  check_memory(config, data, team.workers(), available_memory());

  std::unique_ptr<Run> run;
  try {
    team.hold([&] {
      TrainingLoop loop(config, start_run(config, data, std::move(saved), options, team), team,
                        options, folder ? &*folder : nullptr);
      if (folder) folder->begin();
      run = std::make_unique<Run>(loop.run(clock));
    });
  } catch (const std::bad_alloc&) {
    // The retry will have other settings, and must not find this run in its way.
    if (folder) folder->discard_if_untrained();
    throw;
  }
  return std::move(*run);
}

}  // namespace convnet
