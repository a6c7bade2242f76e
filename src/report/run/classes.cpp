#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/text.h"
#include "eval/scoring.h"
#include "report/chart/chart.h"
#include "report/pictures.h"
#include "report/run/sections.h"

namespace convnet::report {
namespace {

constexpr Index most_matrix_classes = 50;
constexpr Index most_table_classes = 300;
constexpr Index most_matrix_cells = 1000;
constexpr Index most_listed_mistakes = 200;
constexpr Index named_curves = 5;
/// With more, the matrix takes a row of the page to itself.
constexpr Index few_classes = 16;

std::vector<std::string> class_labels(const Evaluation& evaluation, int characters) {
  std::vector<std::string> names;
  names.reserve(evaluation.per_class.size());
  for (const ClassMetrics& one : evaluation.per_class) names.push_back(one.name);
  return told_apart(names, characters);
}

/// The `most` classes with the lowest `figure`, in the classes' own order.
std::vector<Index> weakest(const Evaluation& evaluation,
                           std::optional<double> ClassMetrics::* figure, Index most) {
  std::vector<Index> classes(evaluation.per_class.size());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::stable_sort(classes, {},
                           [&](Index i) { return (evaluation.per_class[i].*figure).value_or(2); });
  classes.resize(std::min(std::ssize(classes), most));
  std::ranges::sort(classes);
  return classes;
}

std::string omission(const Evaluation& evaluation, Index shown) {
  if (shown >= std::ssize(evaluation.per_class)) return "";
  return fmt::format(" These are the {} weakest of {} classes; convnet-eval lists them all.", shown,
                     evaluation.per_class.size());
}

Markup confusion_card(const Evaluation& evaluation) {
  const std::vector<Index> shown = weakest(evaluation, &ClassMetrics::f1, most_matrix_classes);
  const Index count = std::ssize(shown);
  const auto matrix = confusion_among(evaluation, shown);
  std::vector<std::string> names;
  Index worst = 1;
  Index filled = 0;
  for (Index row = 0; row < count; ++row) {
    names.push_back(evaluation.per_class[shown[row]].name);
    for (Index column = 0; column < count; ++column) {
      if (row != column) worst = std::max(worst, matrix[row][column]);
      filled += matrix[row][column] > 0;
    }
  }
  const std::vector<std::string> labels =
      told_apart(names, filled > most_matrix_cells / 4 ? 24 : 80);
  std::vector<Cell> cells;
  for (Index row = 0; row < count; ++row) {
    for (Index column = 0; column < count; ++column) {
      const Index number = matrix[row][column];
      if (number == 0) continue;
      const double whole = row == column ? evaluation.per_class[shown[row]].support : worst;
      cells.push_back({row, column, row == column ? "cell c0" : "cell c1",
                       0.06 + 0.56 * std::pow(number / whole, 0.7), fmt::to_string(number)});
      // A crowded matrix cannot afford to repeat the names.
      if (filled > most_matrix_cells) continue;
      cells.back().tooltip = fmt::format("{} → {}: {}", labels[row], labels[column], number);
    }
  }
  const std::array<KeyLine, 2> key{{{{"cell c0 faint"}, "right"}, {{"cell c1 faint"}, "wrong"}}};
  const int side = std::clamp(static_cast<int>(310 / count), 20, 48);
  return card(
      "Confusion matrix",
      grid_chart({.title = "actual", .names = names}, {.title = "predicted", .names = names}, cells,
                 {side, side}, key),
      "Mistakes have a scale of their own, so that they show." + omission(evaluation, count));
}

Markup class_table_card(const Evaluation& evaluation) {
  std::vector<std::vector<std::string>> rows{{"class", "n", "precision", "recall", "F1", "AUC"}};
  const std::vector<std::string> labels = class_labels(evaluation, longest_name);
  for (const Index i : weakest(evaluation, &ClassMetrics::f1, most_table_classes)) {
    const ClassMetrics& one = evaluation.per_class[i];
    rows.push_back({labels[i], with_commas(one.support), percentage(one.precision, 1),
                    percentage(one.recall, 1), percentage(one.f1, 1), with_decimals(one.auc, 4)});
  }
  rows.push_back({"mean", "", percentage(evaluation.macro_precision, 1),
                  percentage(evaluation.macro_recall, 1), percentage(evaluation.macro_f1, 1),
                  with_decimals(evaluation.macro_auc, 4)});
  return card("Class by class", table(rows, "<>>>>>", 1), omission(evaluation, most_table_classes));
}

Markup roc_cards(const Evaluation& evaluation) {
  const std::vector<Index> named = weakest(evaluation, &ClassMetrics::auc, named_curves);
  std::vector<Series> curves;
  std::vector<Series> in_front;
  for (const Index i : weakest(evaluation, &ClassMetrics::auc, most_matrix_classes)) {
    const ClassMetrics& one = evaluation.per_class[i];
    if (!one.auc) continue;
    const bool is_named = std::ranges::binary_search(named, i);
    Series curve{is_named ? one.name : "", is_named ? static_cast<int>(in_front.size()) : grey};
    for (std::size_t k = 0; k < one.roc.false_positive_rate.size(); ++k) {
      curve.line.push_back({one.roc.false_positive_rate[k], one.roc.true_positive_rate.at(k)});
    }
    (is_named ? in_front : curves).push_back(std::move(curve));
  }
  const char* colours = curves.empty() ? "" : " Those with the lowest AUC are in colour.";
  curves.insert(curves.end(), in_front.begin(), in_front.end());
  return card("ROC curves",
              line_chart({.title = "false positive rate", .percent = true},
                         {.title = "true positive rate", .percent = true}, curves),
              fmt::format("Each class against the rest.{}", colours)) +
         card("ROC curves, enlarged",
              line_chart(
                  {.title = "false positive rate, log scale", .logarithmic = true, .percent = true},
                  {.title = "true positive rate", .percent = true}, curves),
              "The log scale opens up the corner where good classifiers differ.");
}

/// Whole names, as text that can be copied and searched.
Markup mistake_list(const Evaluation& evaluation) {
  if (!names_files(evaluation)) return {};
  const std::vector<Mistake> listed = surest_mistakes(evaluation, most_listed_mistakes);
  std::vector<std::vector<std::string>> rows{{"file", "actual", "predicted", "confidence"}};
  const std::vector<std::string> labels = class_labels(evaluation, longest_name);
  for (const Mistake& mistake : listed) {
    rows.push_back({mistake.file, labels.at(mistake.actual), labels.at(mistake.predicted),
                    percentage(mistake.probability, 1)});
  }
  return folded(listed.size() == evaluation.mistakes.size()
                    ? "Every mistake, by its file"
                    : fmt::format("The {} most confident of {} mistakes, by their files",
                                  listed.size(), with_commas(std::ssize(evaluation.mistakes))),
                card("Mistakes", table(rows, "<<<>")));
}

}  // namespace

Markup class_figures(const Evaluation& evaluation) {
  const auto is_long = [](const ClassMetrics& one) { return character_count(one.name) > 20; };
  if (std::ranges::any_of(evaluation.per_class, is_long)) {
    return confusion_card(evaluation) + class_table_card(evaluation) + cards(roc_cards(evaluation));
  }
  if (std::ssize(evaluation.per_class) > few_classes) {
    return confusion_card(evaluation) + cards(class_table_card(evaluation) + roc_cards(evaluation));
  }
  return cards(confusion_card(evaluation) + class_table_card(evaluation)) +
         cards(roc_cards(evaluation));
}

Markup mistake_tiles(const Evaluation& evaluation, const Gallery& gallery) {
  const auto [mistakes, by_class] = notable_mistakes(evaluation);
  if (mistakes.empty()) return html("<p>There are none.</p>");
  if (gallery.mistakes.size() != mistakes.size()) {
    return html("<p>The run's folder lacks their pictures.</p>");
  }
  const std::vector<std::string> labels = class_labels(evaluation, 52);
  std::vector<Markup> captions;
  captions.reserve(mistakes.size());
  for (const Mistake& mistake : mistakes) {
    const std::string name = mistake.file.substr(mistake.file.rfind('/') + 1);
    const Markup source =
        name.empty() ? html(" · #{}", mistake.index)
                     : html("<br><span title='{}'>{}</span>", mistake.file, shortened(name, 40));
    captions.push_back(html("<b>{} → {}</b><small>{}{}</small>", labels.at(mistake.actual),
                            labels.at(mistake.predicted), percentage(mistake.probability, 0),
                            source));
  }
  const std::span pictures(gallery.mistakes);
  return html(
             "<p>Each is marked actual → predicted, with the model's confidence and the picture's "
             "{}.</p>",
             names_files(evaluation) ? "file" : "place in its part of the data, from 0") +
         card("The most confident of each class", tiles(pictures.first(by_class), 80, captions)) +
         card("The most confident of the rest",
              tiles(pictures.subspan(by_class), 80, std::span(captions).subspan(by_class))) +
         mistake_list(evaluation);
}

}  // namespace convnet::report
