#include "eval/evaluation_json.h"
#include "convnet/train/evaluation.h"
#include "eval/scoring.h"
#include "io/json_form.h"

namespace convnet {

template <>
struct JsonForm<ClassMetrics> {
  static void members(const auto& member, auto& metrics) {
    member("name", metrics.name);
    member("support", metrics.support);
    member("precision", metrics.precision);
    member("recall", metrics.recall);
    member("f1", metrics.f1);
    member("auc", metrics.auc);
    member("false_positive_rate", metrics.roc.false_positive_rate);
    member("true_positive_rate", metrics.roc.true_positive_rate);
  }
};

template <>
struct JsonForm<Evaluation> {
  static void members(const auto& member, auto& evaluation) {
    member("correct", evaluation.correct);
    member("total", evaluation.total);
    member("majority_baseline", evaluation.majority_baseline);
    member("loss", evaluation.loss);
    member("calibration_error", evaluation.calibration_error);
    member("top_k", evaluation.top_k);
    member("macro_precision", evaluation.macro_precision);
    member("macro_recall", evaluation.macro_recall);
    member("macro_f1", evaluation.macro_f1);
    member("macro_auc", evaluation.macro_auc);
    member("confusion", evaluation.confusion);
    member("per_class", evaluation.per_class);
  }
};

namespace {

void check_agreement(const Evaluation& evaluation, Coverage coverage) {
  // Readers index one list by another.
  const Index classes = std::ssize(evaluation.per_class);
  bool agree = evaluation.total > 0 &&
               (evaluation.confusion.empty() || std::ssize(evaluation.confusion) == classes);
  for (const auto& row : evaluation.confusion) agree = agree && std::ssize(row) == classes;
  for (const ClassMetrics& metrics : evaluation.per_class) {
    agree =
        agree && metrics.roc.false_positive_rate.size() == metrics.roc.true_positive_rate.size();
  }
  for (const auto& [index, actual, predicted, probability, file] : evaluation.mistakes) {
    agree = agree && index >= 0 && (index < evaluation.total || coverage == Coverage::some) &&
            std::min(actual, predicted) >= 0 && std::max(actual, predicted) < classes;
  }
  if (!agree) throw InputError("its lists do not agree with each other");
}

}  // namespace

void to_json(nlohmann::ordered_json& json, const Evaluation& evaluation) {
  const Interval interval = evaluation.accuracy_interval();
  json = {{"accuracy", evaluation.accuracy()},
          {"ci95", {interval.low, interval.high}},
          {"balanced_accuracy", evaluation.balanced_accuracy()}};
  write_members(json, evaluation);
  // By column: a poor model makes thousands, and an object for each would cost milliseconds.
  const auto column = [&evaluation](auto Mistake::* member) {
    auto values = nlohmann::ordered_json::array();
    for (const Mistake& mistake : evaluation.mistakes) values.emplace_back(mistake.*member);
    return values;
  };
  json["mistakes"] = {{"index", column(&Mistake::index)},
                      {"actual", column(&Mistake::actual)},
                      {"predicted", column(&Mistake::predicted)},
                      {"probability", column(&Mistake::probability)}};
  if (names_files(evaluation)) json["mistakes"]["file"] = column(&Mistake::file);
}

std::string evaluation_text(const Evaluation& evaluation) { return json_text(evaluation) + '\n'; }

Evaluation parse_evaluation(std::string_view text, std::string_view name, Coverage coverage) {
  return parse_json_with(text, name, [coverage](const nlohmann::json& json) {
    Evaluation evaluation;
    read_json(evaluation, json);
    const nlohmann::json& columns = json.at("mistakes");
    for (std::size_t i = 0; i < columns.at("index").size(); ++i) {
      evaluation.mistakes.push_back({columns.at("index").at(i), columns.at("actual").at(i),
                                     columns.at("predicted").at(i),
                                     columns.at("probability").at(i)});
      if (columns.contains("file")) evaluation.mistakes.back().file = columns.at("file").at(i);
    }
    check_agreement(evaluation, coverage);
    return evaluation;
  });
}

}  // namespace convnet
