#include "doctor/trials.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "convnet/model/build.h"
#include "convnet/train/run.h"
#include "train/division.h"
#include "train/held_out.h"

namespace convnet::doctor {
namespace {

constexpr Index most_trial_samples = 9600;
/// Forward multiply-adds; about a fifth of a second on one core.
constexpr Index trial_work = 14'000'000'000;
/// Fewer steps would show nothing, however long they take.
constexpr Index fewest_trial_steps = 40;
constexpr Index most_judged = 2000;
constexpr Index enough_validation = 400;
constexpr Index most_memorising_steps = 150;

/// With more held out than a small validation part, and none of it known to a starting model.
RunData divide_for_trials(const Config& config, RunData data, Team& team) {
  Samples& pool = data.train;
  if (data.validation.size() < enough_validation) {
    Split split =
        hold_out(pool, std::min(pool.size() / 4, most_judged), config.data.split_seed, team);
    if (std::ssize(split.held_out) > data.validation.size()) {
      pool.ids = std::move(split.kept);
      data.validation = {pool.data, std::move(split.held_out), pool.hashes};
    }
  }
  data.parent = parent_of(config, data, team);
  DataForms(data.source, data_request(config.data), team)
      .make_validation_unseen(data, seen_at_start(config, data, team), config.data);
  return data;
}

}  // namespace

Flags no_augmentation() {
  return {"augment.translate=0",     "augment.rotate=0",        "augment.scale=0",
          "augment.shear=0",         "augment.flip=false",      "augment.cutout=0",
          "augment.brightness=0",    "augment.contrast=0",      "augment.saturation=0",
          "augment.test_flip=false", "augment.test_translate=0"};
}

Config with_flags(ConfigText text, const Flags& flags) {
  for (const std::string& flag : flags) text.set(flag);
  return text.resolve();
}

Trials::Trials(ConfigText text, const RunData& data, Team& team,
               std::function<void(Index, Index)> progress)
    : text_(std::move(text)), data_(data), team_(team), progress_(std::move(progress)) {
  const Config config = text_.resolve();
  const RunData parts = divide_for_trials(config, data, team);
  parent_ = parts.parent;
  pool_ = parts.train;
  judged_ = parts.validation.empty() ? pool_ : parts.validation;
  const Index affordable =
      trial_work / multiply_adds(build_architecture(config, data.shape(), data.classes()));
  judged_ = judged_.spread(std::clamp(affordable, enough_validation, most_judged));
  batch_ = std::min<Index>(config.recipe.batch_size, pool_.size());
  longest_steps_ = std::max(std::min(affordable, most_trial_samples) / batch_, fewest_trial_steps);
  // A trial that outlasts the real run would pass a config that has no time to learn.
  const Index real_steps = config.recipe.epochs * ceil_div(data.train.size(), batch_);
  steps_ = std::clamp(real_steps, fewest_trial_steps, longest_steps_);
}

Attempt Trials::attempt(const Flags& flags, const Samples& pool, const Samples& judged, Index batch,
                        Index steps, Team& team) const {
  Config config = with_flags(text_, flags);
  // The whole schedule is squeezed into one short epoch.
  config.recipe.epochs = 1;
  config.recipe.batch_size = static_cast<int>(batch);
  // An average of the last few steps, so that no verdict hangs on the very last.
  config.recipe.ema = 0.9;
  config.stopping = {};
  // Trials are judged by accuracy, which class weights give up on purpose.
  config.class_weights = ClassWeights::none;
  RunData brief{.source = data_.source,
                .train = {pool.data},
                .validation = judged,
                .normalization = data_.normalization,
                .parent = parent_};
  const Samples chosen = pool.spread(batch * steps);
  for (Index i = 0; i < batch * steps; ++i) {
    brief.train.ids.push_back(chosen.ids[i % chosen.size()]);
  }

  const RunRecord record = train(config, brief, team, {.validation_as_given = true}).record;
  Attempt result{flags, record.status == RunStatus::diverged,
                 record.validation_accuracy.value_or(0), record.steps};
  if (!record.epochs.empty()) {
    result.at_start = record.epochs.front().extra;
    result.at_end = record.epochs.back().extra;
  }
  return result;
}

std::vector<Attempt> Trials::run(std::span<const Flags> changes) {
  std::vector<Attempt> attempts(changes.size());
  std::atomic<Index> done = runs_;
  runs_ += std::ssize(changes);
  team_.for_each(std::ssize(changes), [&](Index index, int /*worker*/) {
    Team alone(1);
    attempts[index] = attempt(changes[index], pool_, judged_, batch_, steps_, alone);
    if (progress_) progress_(++done, runs_);
  });
  return attempts;
}

Attempt Trials::memorise(const Samples& few) const {
  const Index batch = std::min(batch_, few.size());
  const Index samples = std::min(most_memorising_steps * few.size(), longest_steps_ * batch_);
  return attempt(no_augmentation(), few, few, batch, samples / batch, team_);
}

}  // namespace convnet::doctor
