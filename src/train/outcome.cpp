#include "train/outcome.h"

#include <algorithm>
#include <cmath>

#include "convnet/train/run.h"
#include "core/text.h"
#include "core/version.h"
#include "data/statistics.h"
#include "engine/processor.h"
#include "train/division.h"

namespace convnet {
namespace {

bool is_uneven(const Samples& part) {
  return !part.empty() && far_from_even(class_counts(*part.data, part.ids));
}

/// Two standard errors, but little of the room that there is above chance: on few samples, or with
/// one large class, a real gain would fit within them.
double accuracy_luck(double chance, Index samples) {
  const double error = std::sqrt(chance * (1 - chance) / static_cast<double>(samples));
  return std::min(std::max(2 * error, 0.01), 0.05 * (1 - chance));
}

/// A network that finds rare classes at the largest one's cost has learned, whatever its accuracy.
bool balanced_at_chance(double balanced_accuracy, const Samples& judged) {
  std::vector<Index> counts = class_counts(*judged.data, judged.ids);
  std::erase(counts, 0);
  const double chance = 1.0 / static_cast<double>(counts.size());
  double variance = 0;
  for (const Index count : counts) variance += chance * (1 - chance) / static_cast<double>(count);
  return balanced_accuracy <= chance + std::max(2 * chance * std::sqrt(variance), 0.01);
}

}  // namespace

DataRecord describe_data(const RunData& data) {
  const Data& source = *data.source;
  const Samples& last_part = !data.test.empty()         ? data.test
                             : !data.validation.empty() ? data.validation
                                                        : data.train;
  DataRecord record{.name = source.name,
                    .checksum = source.checksum,
                    .shape = data.shape(),
                    .train = data.train.size(),
                    .validation = data.validation.size(),
                    .test = data.test.size(),
                    .class_names = source.classes,
                    .overlap = data.overlap,
                    .skipped = std::ssize(source.skipped),
                    .skipped_pictures = source.skipped,
                    .majority_baseline = majority_baseline(*last_part.data, last_part.ids),
                    .class_counts = class_counts(*data.train.data, data.train.ids, data.classes()),
                    .group_overlap = group_overlap(data)};
  if (!data.validation.empty()) {
    record.validation_baseline = majority_baseline(*data.validation.data, data.validation.ids);
  }
  // A share of an even training part may be uneven only because it is small.
  const bool supplied = data.validation.data != data.train.data;
  record.uneven =
      is_uneven(data.train) || is_uneven(data.test) || (supplied && is_uneven(data.validation));
  return record;
}

void describe_run(const Config& config, const RunData& data, const Team& team, RunRecord& record) {
  const bool copies_together = record.data.copies_together;
  record.data = describe_data(data);
  record.data.copies_together = copies_together;
  record.data.folds = config.data.folds;
  record.data.fold = config.data.fold;
  record.views = config.views.count();
  record.seed = config.seed;
  record.threads = team.size();
  record.instruction_set = instruction_set();
  record.version = version();
  record.onednn_version = onednn_version();
}

bool improves_on(const EpochRecord& row, const EpochRecord& best, Monitor monitor) {
  return monitor == Monitor::loss ? row.validation(monitor) < best.validation(monitor)
                                  : row.validation(monitor) > best.validation(monitor);
}

void judge_run(double accuracy, double balanced_accuracy, const Samples& judged,
               RunRecord& record) {
  const double chance = majority_baseline(*judged.data, judged.ids);
  record.at_chance = accuracy < 1 && accuracy <= chance + accuracy_luck(chance, judged.size()) &&
                     balanced_at_chance(balanced_accuracy, judged);

  const double clearly_above = chance + std::max(0.1, 0.2 * (1 - chance));
  const bool had_learned = std::ranges::any_of(record.epochs, [&](const EpochRecord& row) {
    return row.validation_accuracy.value_or(row.train_accuracy) > clearly_above;
  });
  const bool blew_up = record.epochs.back().train_loss > 2 * record.epochs.front().train_loss;
  const bool collapsed = record.at_chance && record.steps > 0 && (had_learned || blew_up);
  record.status = collapsed ? RunStatus::collapsed : RunStatus::done;
}

std::string views_text(const RunRecord& record) {
  return fmt::format("{} with {} views of each picture, {} with one",
                     percentage(record.test_accuracy), record.views,
                     percentage(record.test_accuracy_single_view));
}

std::string group_overlap_text(const DataRecord& data) {
  return fmt::format("{} of the {} pictures are of groups that were trained on",
                     with_commas(data.group_overlap), with_commas(data.test));
}

}  // namespace convnet
