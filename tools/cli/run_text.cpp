#include "cli/run_text.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "convnet/model/build.h"
#include "core/text.h"
#include "core/version.h"
#include "data/statistics.h"
#include "engine/processor.h"
#include "eval/scoring.h"
#include "io/shell.h"
#include "train/freezing.h"
#include "train/outcome.h"

namespace convnet::cli {

namespace {

/// Empty unless the rate is far above the optimizer's own, as when only the optimizer was changed.
std::string rate_note(const Recipe& recipe) {
  const double usual = traits_of(recipe.optimizer).learning_rate;
  if (recipe.learning_rate < 50 * usual) return "";
  return fmt::format(
      "Note: that rate is {:.3g} times {}'s usual one; for that, add --set "
      "train.learning_rate={}\n",
      recipe.learning_rate / usual, to_string(recipe.optimizer), usual);
}

std::string weights_note(const Config& config, const RunData& data) {
  const std::vector<Index> counts = class_counts(*data.train.data, data.train.ids, data.classes());
  if (config.class_weights == ClassWeights::balanced) {
    return config.recipe.batch_size > 1
               ? ""
               : "Note: as in PyTorch, a batch's loss is divided by its weights' sum, so class "
                 "weights do nothing in batches of 1\n";
  }
  if (!far_from_even(counts)) return "";
  const auto [smallest, largest] = std::ranges::minmax(counts);
  return fmt::format(
      "Note: the classes have from {} to {} training pictures; to make them count alike, add --set "
      "train.class_weights=balanced\n",
      with_commas(smallest), with_commas(largest));
}

std::string freeze_note(const Config& config, const RunData& data) {
  const Architecture architecture = build_architecture(config, data.shape(), data.classes());
  const std::vector<bool> frozen = frozen_layers(config, architecture);
  std::vector<std::string> names;
  Index trained = parameter_count(architecture);
  for (Index layer = 0; layer < std::ssize(frozen); ++layer) {
    const Index count = parameter_count(architecture.layers()[layer]);
    if (!frozen[layer] || count == 0) continue;
    names.push_back(architecture.name(layer));
    trained -= count;
  }
  if (names.empty()) return "";
  return fmt::format("Note: {} {} frozen{}, which leaves {} to train\n", list_some(names),
                     names.size() == 1 ? "is" : "are",
                     config.init_from.empty() ? " as initialised" : "",
                     counted(trained, "parameter"));
}

std::string start_note(const Config& config, const RunData& data,
                       const std::filesystem::path& earlier) {
  if (earlier.empty()) {
    if (!data.parent || data.parent->model.classes == data.source->classes) return "";
    return fmt::format("Note: {} has other classes, so the last layer starts afresh\n",
                       config.init_from);
  }
  const std::optional<RunRecord> before = read_record(earlier);
  if (!before) return "";
  if (before->finished() &&
      ConfigText::load(earlier).resolve().recipe.epochs == config.recipe.epochs) {
    return "Note: this run has already ended\n";
  }
  if (before->instruction_set != instruction_set()) {
    return fmt::format(
        "Note: this run began on {}, so its last bits may differ from an unbroken run's\n",
        before->instruction_set);
  }
  if (before->data.copies_together && before->version == version()) return "";
  return "Note: this run began in another release of convnet, so its last bits may differ from an "
         "unbroken run's. It keeps the split that it began with\n";
}

std::string validation_text(const RunRecord& record) {
  const DataRecord& data = record.data;
  std::string text = fmt::format("{} of {}", percentage(record.validation_accuracy),
                                 counted(data.validation, "picture"));
  if (data.folds > 0) text += fmt::format(", fold {} of {}", data.fold, data.folds);
  if (!data.uneven) return text;
  const double correct =
      record.validation_accuracy.value_or(0) * static_cast<double>(data.validation);
  const Interval interval = wilson_interval(std::llround(correct), data.validation);
  return fmt::format("{} (95% interval {} to {}; majority-class baseline {})", text,
                     percentage(interval.low), percentage(interval.high),
                     percentage(data.validation_baseline));
}

std::string with_auc(const std::string& text, std::optional<double> auc) {
  return auc ? fmt::format("{}; AUC {:.4f}", text, *auc) : text;
}

}  // namespace

std::string recipe_line(const Config& config, const Team& team) {
  const Recipe& recipe = config.recipe;
  return fmt::format("{} at {}, batches of {}, {}, seed {}; {}, {}\n", to_string(recipe.optimizer),
                     recipe.learning_rate, recipe.batch_size, counted(recipe.epochs, "epoch"),
                     config.seed, counted(team.size(), "thread"), instruction_set());
}

std::string plan_notes(const Config& config, const RunData& data,
                       const std::filesystem::path& earlier) {
  return rate_note(config.recipe) + (earlier.empty() ? weights_note(config, data) : "") +
         freeze_note(config, data) + start_note(config, data, earlier);
}

std::string epoch_line(const EpochRecord& row, const Config& config, bool uneven) {
  const int epochs = config.recipe.epochs;
  const Monitor monitor = config.stopping.monitor;
  std::string line = fmt::format("epoch {:>{}}/{}  train loss {:.4f} accuracy {:6.2f}%", row.epoch,
                                 fmt::formatted_size("{}", epochs), epochs, row.train_loss,
                                 100 * row.train_accuracy);
  if (row.validation_loss && row.validation_accuracy) {
    line += fmt::format("  validation loss {:.4f} accuracy {:6.2f}%", *row.validation_loss,
                        100 * *row.validation_accuracy);
  }
  if (row.validation_balanced_accuracy && (uneven || monitor == Monitor::balanced_accuracy)) {
    line += fmt::format(" balanced {:6.2f}%", 100 * *row.validation_balanced_accuracy);
  }
  if (row.validation_auc && monitor == Monitor::auc) {
    line += fmt::format(" AUC {:.4f}", *row.validation_auc);
  }
  return line + (row.epoch == 0 ? "\n" : fmt::format("  {:.2f} s\n", row.seconds));
}

std::string result_text(const Run& run, const std::filesystem::path& folder) {
  const RunRecord& record = run.record;
  std::vector<std::vector<std::string>> rows{{"data", record.data.name}};
  const auto add = [&rows](std::string name, std::string text) {
    rows.push_back({std::move(name), std::move(text)});
  };
  if (record.status != RunStatus::done) add("status", std::string(to_string(record.status)));
  if (run.test) add("test accuracy", accuracy_text(*run.test));
  const bool uneven = record.data.uneven || (run.test && far_from_even(*run.test));
  if (run.test && uneven) {
    add("test balanced accuracy", with_auc(balanced_text(*run.test), run.test->macro_auc));
  }
  if (run.test && record.test_accuracy_single_view) add("test views", views_text(record));
  if (run.test && record.data.overlap > 0) {
    add("test overlap",
        overlap_text(record.data.overlap, record.data.test, record.test_accuracy_unseen));
  }
  if (run.test && record.data.group_overlap > 0) {
    add("test groups", group_overlap_text(record.data));
  }
  if (record.validation_accuracy) add("validation accuracy", validation_text(record));
  if (record.validation_balanced_accuracy && uneven) {
    add("validation balanced accuracy",
        with_auc(run.validation ? balanced_text(*run.validation)
                                : percentage(record.validation_balanced_accuracy),
                 record.validation_auc));
  }
  if (record.status == RunStatus::done || record.status == RunStatus::collapsed) {
    const EpochRecord& last = record.epochs.back();
    if (!run.test && !record.validation_accuracy) {
      add("training accuracy",
          fmt::format("{:.2f}%{}; nothing was held out", 100 * last.train_accuracy,
                      uneven ? fmt::format(" (majority-class baseline {})",
                                           percentage(record.data.majority_baseline))
                             : ""));
    }
    if (record.stopped_early || record.model_epoch != last.epoch) {
      add("model", fmt::format("from epoch {} of {}{}", record.model_epoch, last.epoch,
                               record.stopped_early ? "; stopped early" : ""));
    }
  }
  if (record.data.skipped > 0) {
    add("skipped",
        counted(record.data.skipped, "picture") + ": damaged, missing or without a label");
  }
  add("time",
      fmt::format("{:.2f} s; training took {:.2f} s, at {} images/s", record.seconds,
                  record.train_seconds, with_commas(std::llround(record.train_images_per_second))));
  add("folder", folder);
  return format_table(rows, "<");
}

std::string advice_text(const RunRecord& record, const std::filesystem::path& folder) {
  const std::string doctor =
      fmt::format("To find the cause and a fix:\n  convnet-doctor --arch {}\n",
                  shell_word((folder / config_file_name).string()));
  switch (record.status) {
    case RunStatus::stopped:
      return fmt::format("Stopped after {}. To go on:\n  convnet-train --resume {}\n",
                         counted(record.steps, "step"), shell_word(folder.string()));
    case RunStatus::diverged:
      return fmt::format(
          "Training diverged: NaN or infinity appeared after {}. {} A lower learning_rate, or "
          "clip, often helps. {}",
          counted(record.steps, "step"),
          exists(folder / checkpoint_file_name) ? "The last good checkpoint is kept."
                                                : "The initial weights are already too large.",
          doctor);
    case RunStatus::collapsed:
      return "Training collapsed: accuracy fell to chance. " + doctor;
    default:
      if (!record.at_chance || record.steps == 0) return "";
      return "The network ended at chance: it collapsed at once or has not begun to learn. " +
             doctor;
  }
}

}  // namespace convnet::cli
