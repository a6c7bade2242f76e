#include "train/continuation.h"

#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "convnet/core/error.h"
#include "convnet/model/model_file.h"
#include "core/text.h"
#include "io/shell.h"
#include "train/schedule.h"

namespace convnet {
namespace {

std::string counts_of(Index train, Index validation, Index test, const std::string& checksum) {
  return fmt::format("{} training, {} validation and {} test samples with checksum {}", train,
                     validation, test, checksum);
}

/// The first of the steps taken whose rate depends on the run's length.
std::optional<Index> first_other_rate(const Recipe& before, const Recipe& now, Index steps,
                                      Index steps_per_epoch) {
  for (Index step = 0; step < steps; ++step) {
    if (rate_factor(before, step, steps_per_epoch) != rate_factor(now, step, steps_per_epoch)) {
      return step;
    }
  }
  return std::nullopt;
}

/// Why the steps of `record` are not the first of a run with the recipe `now`; empty if they are.
std::string obstacle(const RunRecord& record, const Recipe& before, const Recipe& now) {
  const Index steps_per_epoch = ceil_div(record.data.train, now.batch_size);
  if (record.steps > now.epochs * steps_per_epoch) {
    return fmt::format("it is already in or past epoch {}",
                       ceil_div(record.steps, steps_per_epoch));
  }
  const std::optional<Index> step = first_other_rate(before, now, record.steps, steps_per_epoch);
  if (!step) return "";
  Recipe without_warmup = now;
  without_warmup.warmup = 0;
  Recipe before_without = without_warmup;
  before_without.epochs = before.epochs;
  const bool by_schedule =
      first_other_rate(before_without, without_warmup, record.steps, steps_per_epoch).has_value();
  return fmt::format(
      "{}, so an unbroken run would have had other learning rates from step {} on. Only the "
      "schedules constant, step and exponential, without warmup, do not depend on the length",
      by_schedule
          ? fmt::format("schedule = {} is spread over the whole run", to_string(now.schedule))
          : fmt::format("warmup = {} is a share of the whole run", now.warmup),
      with_commas(*step + 1));
}

}  // namespace

Config with_pinned_paths(Config config, const RunData& data) {
  if (!data.source->subset.empty()) config.data.subset = data.source->subset;
  const auto pin = [](std::string& path) {
    std::error_code ignored;
    if (std::filesystem::exists(path, ignored)) path = std::filesystem::canonical(path);
  };
  for (std::string* path : config.data.paths()) pin(*path);
  pin(config.init_from);
  if (!data.source->path.empty()) config.data.path = data.source->path;
  return config;
}

void check_unchanged(const std::filesystem::path& folder, Config before, const RunRecord* record,
                     Config now, const RunData& data) {
  // Data may move; its checksum says whether it is the same.
  for (Config* config : {&before, &now}) {
    for (std::string* path : config->data.paths()) path->clear();
  }
  if (const auto changes = differences(before, now); !changes.empty()) {
    const bool only_length = changes.size() == 1 && before.recipe.epochs != now.recipe.epochs;
    throw InputError("cannot resume {}, because its config has changed: {}. {}", folder.string(),
                     fmt::join(changes, "; "),
                     only_length
                         ? "A run of another length needs a folder of its own: add --out DIR"
                         : "To go on from its weights with other settings, start a new run "
                           "with --init-from");
  }
  if (record == nullptr || record->data.checksum == data.source->checksum) return;
  const DataRecord& old = record->data;
  throw InputError("cannot resume {}, because its data has changed: {} had {}, and {} has {}",
                   folder.string(), old.name,
                   counts_of(old.train, old.validation, old.test, old.checksum), data.source->name,
                   counts_of(data.train.size(), data.validation.size(), data.test.size(),
                             data.source->checksum));
}

std::optional<Checkpoint> checkpoint_to_continue(const std::filesystem::path& earlier,
                                                 const Config& config, const RunData& data) {
  const std::filesystem::path file = earlier / checkpoint_file_name;
  std::optional<Checkpoint> saved;
  if (exists(file)) saved = read_checkpoint(file);
  const std::optional<RunRecord> record = saved ? saved->record : read_record(earlier);
  const Config before =
      (saved ? ConfigText::parse(saved->config, file.string()) : ConfigText::load(earlier))
          .resolve();
  Config at_its_length = with_pinned_paths(config, data);
  at_its_length.recipe.epochs = before.recipe.epochs;
  check_unchanged(earlier, before, record ? &*record : nullptr, at_its_length, data);
  if (!record || record->steps == 0) return std::nullopt;

  const std::string cause = saved
                                ? obstacle(*record, before.recipe, config.recipe)
                                : "it has no checkpoint, and its model lacks the optimizer's state";
  if (cause.empty()) return saved;
  throw InputError(
      "cannot continue {0} as a run of {1}: {2}.\nFor that run, from the start:\n"
      "  convnet-train --arch {3} --epochs {4}\n"
      "To train its model further, with a fresh optimizer and schedule:\n"
      "  convnet-train --arch {3} --init-from {5}",
      earlier.string(), counted(config.recipe.epochs, "epoch"), cause,
      shell_word((earlier / config_file_name).string()), config.recipe.epochs,
      shell_word((saved && !exists(earlier / model_file_name) ? file : earlier).string()));
}

}  // namespace convnet
