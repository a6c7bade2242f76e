#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include "convnet/train/evaluation.h"
#include "core/text.h"
#include "eval/scoring.h"
#include "io/csv_writer.h"

namespace convnet {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

std::string class_table(const Evaluation& evaluation) {
  TextRows rows{{"class", "samples", "precision", "recall", "F1", "AUC"}};
  for (const ClassMetrics& metrics : evaluation.per_class) {
    rows.push_back({metrics.name, with_commas(metrics.support), percentage(metrics.precision),
                    percentage(metrics.recall), percentage(metrics.f1),
                    with_decimals(metrics.auc, 4)});
  }
  rows.push_back({"macro", "", percentage(evaluation.macro_precision),
                  percentage(evaluation.macro_recall), percentage(evaluation.macro_f1),
                  with_decimals(evaluation.macro_auc, 4)});
  return format_table(rows, "<>");
}

std::string confusion_table(const Evaluation& evaluation) {
  TextRows rows{{""}};
  for (std::size_t i = 0; i < evaluation.per_class.size(); ++i) {
    rows.front().push_back(evaluation.per_class[i].name);
    rows.push_back({evaluation.per_class[i].name});
    for (const Index count : evaluation.confusion[i]) rows.back().push_back(fmt::to_string(count));
  }
  return "Confusion matrix (rows actual, columns predicted)\n" + format_table(rows, "<>");
}

/// For a matrix too wide for a screen.
std::string commonest_confusions(const Evaluation& evaluation) {
  std::map<std::pair<int, int>, Index> counts;
  for (const Mistake& mistake : evaluation.mistakes) ++counts[{mistake.actual, mistake.predicted}];
  std::vector<std::tuple<Index, int, int>> cells;
  cells.reserve(counts.size());
  for (const auto& [cell, count] : counts) cells.emplace_back(count, cell.first, cell.second);
  std::ranges::sort(cells, std::greater());
  cells.resize(std::min<std::size_t>(cells.size(), 15));
  TextRows rows{{"actual", "predicted", "samples"}};
  for (const auto& [count, actual, predicted] : cells) {
    rows.push_back({evaluation.per_class[actual].name, evaluation.per_class[predicted].name,
                    with_commas(count)});
  }
  return "Commonest confusions (--json has them all)\n" + format_table(rows, "<<>");
}

std::string mistakes_table(const Evaluation& evaluation) {
  const std::vector<Mistake> surest = surest_mistakes(evaluation, 10);
  TextRows rows{{"file", "actual", "predicted", "confidence"}};
  for (const Mistake& mistake : surest) {
    rows.push_back({mistake.file, evaluation.per_class[mistake.actual].name,
                    evaluation.per_class[mistake.predicted].name,
                    percentage(mistake.probability, 1)});
  }
  const bool all = surest.size() == evaluation.mistakes.size();
  return fmt::format("\n{}\n{}",
                     all ? "Mistakes" : "The most confident mistakes (--mistakes lists them all)",
                     format_table(rows, "<<<>"));
}

}  // namespace

bool names_files(const Evaluation& evaluation) {
  return !evaluation.mistakes.empty() && !evaluation.mistakes.front().file.empty();
}

std::string balanced_text(const Evaluation& evaluation) {
  const ClassMetrics& weakest = *std::ranges::min_element(
      evaluation.per_class, {}, [](const ClassMetrics& one) { return one.recall.value_or(2); });
  std::string text = fmt::format("{} (baseline {}", percentage(evaluation.balanced_accuracy()),
                                 percentage(evaluation.balanced_baseline()));
  if (const double recall = weakest.recall.value_or(1); recall < 1) {
    text += fmt::format("; lowest recall {} of {}, for '{}'",
                        with_commas(std::llround(recall * static_cast<double>(weakest.support))),
                        with_commas(weakest.support), weakest.name);
  }
  return text + ')';
}

std::string accuracy_text(const Evaluation& evaluation) {
  const Interval interval = evaluation.accuracy_interval();
  return fmt::format("{} ({} of {}; 95% interval {} to {}; majority-class baseline {})",
                     percentage(evaluation.accuracy()), with_commas(evaluation.correct),
                     with_commas(evaluation.total), percentage(interval.low),
                     percentage(interval.high), percentage(evaluation.majority_baseline));
}

std::string overlap_text(Index overlap, Index total, std::optional<double> accuracy_unseen) {
  if (overlap == total) {
    return fmt::format("all {} pictures were trained on, so none is held out", with_commas(total));
  }
  std::string seen = fmt::format("{} of the {} pictures were trained on", with_commas(overlap),
                                 with_commas(total));
  if (!accuracy_unseen) return seen;
  return fmt::format("{}; on the other {} the accuracy is {}", seen, with_commas(total - overlap),
                     percentage(accuracy_unseen));
}

std::string to_text(const Evaluation& evaluation) {
  constexpr std::size_t widest_matrix = 26;
  TextRows rows{{"accuracy", accuracy_text(evaluation)}};
  rows.push_back({"balanced accuracy", balanced_text(evaluation)});
  const std::size_t k = evaluation.top_k.size();
  if (k > 1 && k < evaluation.per_class.size()) {
    rows.push_back({fmt::format("top-{} accuracy", k), percentage(evaluation.top_k.back())});
  }
  rows.push_back({"cross-entropy", with_decimals(evaluation.loss, 4)});
  rows.push_back({"calibration error", percentage(evaluation.calibration_error)});
  return fmt::format("{}\n{}\n{}{}", format_table(rows, "<"), class_table(evaluation),
                     evaluation.per_class.size() <= widest_matrix
                         ? confusion_table(evaluation)
                         : commonest_confusions(evaluation),
                     names_files(evaluation) ? mistakes_table(evaluation) : "");
}

std::string mistakes_csv(const Evaluation& evaluation) {
  const bool files = names_files(evaluation);
  std::string text = fmt::format("{}{}\n", mistakes_header, files ? ",file" : "");
  for (const Mistake& mistake : evaluation.mistakes) {
    text += fmt::format("{},{},{},{:.6g}{}\n", mistake.index,
                        csv_field(evaluation.per_class[mistake.actual].name),
                        csv_field(evaluation.per_class[mistake.predicted].name),
                        mistake.probability, files ? ',' + csv_field(mistake.file) : "");
  }
  return text;
}

}  // namespace convnet
