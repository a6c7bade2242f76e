#include "sweep/design.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/ranges.h>

#include "convnet/core/error.h"
#include "convnet/model/model_file.h"
#include "convnet/train/run.h"
#include "data/statistics.h"
#include "io/checksum.h"
#include "io/file.h"
#include "sweep/ranges.h"
#include "train/division.h"
#include "train/held_out.h"

namespace convnet {
namespace {

std::string model_checksum(const std::filesystem::path& file_or_run) {
  const auto file = is_directory(file_or_run) ? file_or_run / model_file_name : file_or_run;
  return checksum(read_file(file, static_cast<Index>(file_size(file))));
}

Entry own_entry(std::string key, std::uint64_t number) {
  return {std::move(key), fmt::to_string(number), "the sweep"};
}

}  // namespace

Design::Design(Plan plan, Team& team, const std::function<void(Index, Index)>& loading,
               std::shared_ptr<const Arrays> arrays)
    : plan_(std::move(plan)), cache_(std::move(arrays)) {
  const auto for_each_arm = [&](const auto& action) {
    for (std::size_t arm = 0; arm < plan_.arms.size(); ++arm) {
      try {
        action(arm);
      } catch (const InputError& error) {
        if (plan_.arms.size() == 1) throw;
        throw InputError("{} (in the arm '{}')", error.what(), plan_.arms[arm].name);
      }
    }
  };
  const std::vector<GridPoint>& candidates = plan_.candidates;
  // A slip in the plan should not wait for the data.
  std::vector<DataConfig> sections;
  for_each_arm(
      [&](std::size_t arm) { sections.push_back(tuned_text(arm, candidates[0]).resolve().data); });
  first_seed_ = tuned_text(0, candidates[0]).resolve().seed;
  for (DataConfig& section : sections) {
    auto& folds = data_.emplace_back(1, &cache_.get(section, team, loading));
    while (std::ssize(folds) < plan_.folds) {
      ++section.fold;
      folds.push_back(&cache_.get(section, team, loading));
    }
  }

  const bool all_tested =
      std::ranges::none_of(data_, [](const auto& folds) { return folds[0]->test.empty(); });
  score_ = plan_.score.value_or(all_tested ? Part::test : Part::validation);
  const bool scores_supplied = score_ == Part::validation && plan_.folds == 0;
  std::map<std::vector<std::string>, Index> sets;
  for (std::size_t arm = 0; arm < sections.size(); ++arm) {
    const Data& source = *data(arm).source;
    const DataConfig& section = sections[arm];
    std::vector<std::string> origin{source.name,       source.path,         source.subset,
                                    section.test_path, section.labels_path, section.label_column};
    if (scores_supplied) origin.push_back(section.validation_path);
    data_sets_.push_back(sets.emplace(std::move(origin), std::ssize(sets)).first->second);
  }
  check_compared_key();
  for_each_arm([&](std::size_t arm) {
    for (const RunData* parts : data_[arm]) check_parts(*parts);
    for (const GridPoint& candidate : candidates) {
      const Config resolved = tuned_text(arm, candidate).resolve();
      check_run(resolved, data(arm));
      if (!resolved.init_from.empty()) initial_model(resolved, data(arm), team);
    }
    if (const Config first = tuned_text(arm, candidates[0]).resolve(); !first.init_from.empty()) {
      RunData redrawn = data(arm);
      hold_out_from_start(first, redrawn, team);
    }
  });
}

void Design::check_compared_key() const {
  const auto axis = std::ranges::find(plan_.varied, plan_.compare_by, &Axis::key);
  if (axis == plan_.varied.end()) return;
  const std::size_t stride = stride_of(plan_.varied, plan_.compare_by);
  for (std::size_t nth = 1; nth < axis->values.size(); ++nth) {
    if (data_sets_[nth * stride] == data_sets_[0]) continue;
    throw InputError(
        "{}: compare = {}, but '{}' and '{}' are scored on different data sets, which makes no "
        "comparison; name another varied key",
        axis->place, axis->key, plan_.arms[0].name, plan_.arms[nth * stride].name);
  }
}

void Design::check_parts(const RunData& parts) const {
  if (score_ == Part::test && parts.test.empty()) {
    throw InputError("score = test, but {} has no test part; data.test_path can name one",
                     parts.source->name);
  }
  if (parts.validation.empty() && (score_ == Part::validation || !plan_.tuned.empty())) {
    throw InputError("{} needs validation data, and none of {} is held out; see data.validation",
                     plan_.tuned.empty() ? "scoring without a test part" : "[tune]",
                     parts.source->name);
  }
  for (const Part part : {score_, plan_.tuned.empty() ? score_ : Part::validation}) {
    const Samples& scored = part == Part::test ? parts.test : parts.validation;
    if (plan_.metric.figure != Monitor::auc || majority_baseline(*scored.data, scored.ids) < 1) {
      continue;
    }
    throw InputError("metric = auc needs two classes, and the {} part of {} has one",
                     to_string(part), parts.source->name);
  }
}

bool Design::split_heeds_copies(const Trial& trial, Team& team) const {
  const RunData& now = data(trial);
  return divide(now.source, config(trial).data, Copies::ignored, team).validation.ids !=
         now.validation.ids;
}

ConfigText Design::tuned_text(std::size_t arm, const GridPoint& tuned) const {
  ConfigText text = plan_.arms[arm].config;
  for (const auto& [key, value] : tuned) {
    const auto axis = std::ranges::find(plan_.tuned, key, &Axis::key);
    text.set({key, quote_value(value), axis != plan_.tuned.end() ? axis->place : "the sweep"});
  }
  return text;
}

bool Design::allows(const GridPoint& tuned) const {
  try {
    for (std::size_t arm = 0; arm < plan_.arms.size(); ++arm) {
      check_run(tuned_text(arm, tuned).resolve(), data(arm));
    }
  } catch (const InputError&) {
    return false;
  }
  return true;
}

std::vector<Trial> Design::seeded(std::span<const Trial> kinds, std::uint64_t first,
                                  Index seeds) const {
  const Index each = seeds * plan_.runs_per_seed();
  std::vector<Trial> trials;
  for (Index nth = 0; nth < each; ++nth) {
    for (Index kind = 0; kind < std::ssize(kinds); ++kind) {
      Trial& trial = trials.emplace_back(kinds[kind]);
      trial.seed = first + nth / plan_.runs_per_seed();
      trial.ticket = kind * each + nth;
      trial.folder += fmt::format("/seed-{}", trial.seed);
      if (plan_.folds == 0) continue;
      trial.fold = static_cast<int>(nth % plan_.folds) + 1;
      trial.folder += fmt::format("-fold-{}", trial.fold);
    }
  }
  return trials;
}

std::vector<Trial> Design::entrants_trials(std::span<const Entrant> entrants, Index seeds_before,
                                           Index seeds) const {
  const PointNamer name_of(plan_.tuned);
  std::vector<Trial> kinds;
  for (const auto& [arm, candidate] : entrants) {
    kinds.push_back({.stage = Stage::tune,
                     .arm = arm,
                     .tuned = candidate,
                     .folder = fmt::format("tune/{}/{}", folder_name(plan_.arms[arm].name),
                                           folder_name(name_of(candidate)))});
  }
  return seeded(kinds, first_seed_ + tuning_seed_offset + seeds_before, seeds);
}

std::vector<Trial> Design::tuning_trials(std::span<const Entrant> entrants) const {
  return entrants_trials(entrants, 0, plan_.tune_seeds);
}

std::vector<Trial> Design::final_trials(std::span<const Entrant> finalists) const {
  return entrants_trials(finalists, plan_.tune_seeds, plan_.final_seeds);
}

std::vector<Trial> Design::confirmation_trials(std::span<const Choice> chosen) const {
  std::vector<Trial> kinds;
  kinds.reserve(plan_.arms.size());
  for (std::size_t arm = 0; arm < plan_.arms.size(); ++arm) {
    kinds.push_back({.arm = arm, .folder = "confirm/" + folder_name(plan_.arms[arm].name)});
  }
  std::vector<Trial> trials = seeded(kinds, first_seed_, plan_.seeds);
  for (Trial& trial : trials) {
    const Choice& choice = chosen[trial.arm];
    trial.tuned = choice.by_fold.empty() ? choice.overall : choice.by_fold[trial.fold - 1];
  }
  return trials;
}

Config Design::config(const Trial& trial) const {
  ConfigText text = tuned_text(trial.arm, trial.tuned);
  if (trial.fold > 0) text.set(own_entry("data.fold", trial.fold));
  const std::string& reseed = plan_.arms[trial.arm].reseed;
  // Tuning changes every stream, so that it shares none with confirmation.
  if (trial.stage == Stage::tune || reseed == "all") {
    return text.set(own_entry("train.seed", trial.seed)).resolve();
  }
  text.set(own_entry("train.seed", first_seed_));
  return text.set(own_entry(fmt::format("train.{}_seed", reseed), trial.seed)).resolve();
}

int Design::epochs(const Trial& trial) const {
  return trial.pause_after > 0 ? trial.pause_after : config(trial).recipe.epochs;
}

ArmFingerprint Design::fingerprint(std::size_t arm, const GridPoint& candidate) const {
  Config resolved = tuned_text(arm, candidate).resolve();
  for (std::string* path : resolved.data.paths()) path->clear();
  if (!resolved.init_from.empty()) resolved.init_from = model_checksum(resolved.init_from);
  return {plan_.arms[arm].name, plan_.arms[arm].reseed, data(arm).source->checksum,
          to_text(resolved)};
}

Fingerprint Design::fingerprint() const {
  std::map<std::string, std::string> all{
      {"sweep.score", std::string(to_string(score_))},
      {"sweep.metric", std::string(to_string(plan_.metric.figure))}};
  std::vector<std::string_view> keys;
  for (const auto& [section, axes] : {std::pair("vary", &plan_.varied), {"tune", &plan_.tuned}}) {
    keys.clear();
    for (const Axis& axis : *axes) {
      keys.push_back(axis.key);
      all[fmt::format("{}.{}", section, axis.key)] = values_text(axis);
    }
    if (!keys.empty()) all[fmt::format("[{}]", section)] = fmt::to_string(fmt::join(keys, ", "));
  }
  if (plan_.varied.empty()) all["sweep.arch"] = plan_.arms[0].name;
  if (!plan_.tuned.empty()) {
    all["tune.seeds"] = fmt::to_string(plan_.tune_seeds);
    all["tune.finalists"] = fmt::to_string(plan_.finalists);
    if (plan_.finalists > 0) all["tune.final_seeds"] = fmt::to_string(plan_.final_seeds);
    if (plan_.trials == 0) all["tune.extend"] = fmt::to_string(plan_.extensions);
  }
  if (plan_.trials > 0) {
    all["tune.trials"] = fmt::to_string(plan_.trials);
    all["tune.drop"] = fmt::to_string(plan_.drops);
    all["tune.draw_seed"] = fmt::to_string(plan_.draw_seed);
  }

  Fingerprint whole{.plan = std::move(all), .seeds = plan_.seeds};
  for (const auto& [key, value] : plan_.candidates[0]) whole.candidate.emplace(key, value);
  for (std::size_t arm = 0; arm < plan_.arms.size(); ++arm) {
    whole.arms.push_back(fingerprint(arm, plan_.candidates[0]));
  }
  return whole;
}

}  // namespace convnet
