#include "convnet/train/evaluation.h"

#include <array>
#include <cmath>

#include <gmock/gmock.h>

#include "eval/evaluation_json.h"
#include "eval/loss.h"
#include "eval/probabilities.h"
#include "eval/scoring.h"
#include "support/fixtures.h"
#include "support/paths.h"
#include "support/refusal.h"

namespace convnet {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

Evaluation evaluation_of(const std::vector<float>& scores, const std::vector<std::int32_t>& labels,
                         const std::vector<std::string>& classes,
                         const std::vector<std::string>& unknown = {}) {
  Team team(2);
  return evaluate(scores, labels, classes, unknown, team);
}

TEST(Evaluation, MatchesScikitLearnWithTiesAndAbsentClasses) {
  // As tools/scripts/record_sklearn.py makes them.
  std::vector<float> scores;
  std::vector<std::int32_t> labels;
  for (int sample = 0; sample < 90; ++sample) {
    labels.push_back(std::array{0, 1, 2, 4, 0, 0, 1}[sample % 7]);
    for (int i = 0; i < 6; ++i) {
      scores.push_back(testing::scrambled(sample % 17 * 6 + i) / 32.0F - (i < 4 ? 0 : 4 + i));
    }
  }
  const Evaluation ours = evaluation_of(scores, labels, {"a", "b", "c", "d", "e", "f"});

  std::map<std::string, std::vector<double>> figures{
      {"macro", {ours.macro_precision, ours.macro_recall, ours.macro_f1}},
      {"top_k", ours.top_k},
      {"macro_auc", {ours.macro_auc.value_or(NAN)}},
      {"balanced_accuracy", {ours.balanced_accuracy()}},
      {"loss", {ours.loss.value_or(NAN)}},
      {"calibration_error", {ours.calibration_error}},
      {"wilson", {ours.accuracy_interval().low, ours.accuracy_interval().high}}};
  for (const auto& row : ours.confusion) {
    figures["confusion"].insert(figures["confusion"].end(), row.begin(), row.end());
  }
  for (const ClassMetrics& metrics : ours.per_class) {
    if (metrics.precision) figures["precision"].push_back(*metrics.precision);
    if (metrics.f1) figures["recall"].push_back(metrics.recall.value_or(0));
    if (metrics.f1) figures["f1"].push_back(*metrics.f1);
    if (metrics.auc) figures["auc"].push_back(*metrics.auc);
  }
  std::vector<Index> counts(ours.per_class.size());
  for (const int label : labels) ++counts[label];
  for (const int label : {0, 1, 2, 4})
    figures["class_weights"].push_back(balanced_weights(counts)[label]);
  const auto recorded = read_sections(testing::source_folder() / "tests/eval/sklearn_metrics.txt");
  ASSERT_EQ(recorded.at(0).entries.size(), figures.size());
  for (const Entry& entry : recorded[0].entries) {
    std::vector<double> theirs;
    for (const std::string& item : entry.items()) theirs.push_back(std::stod(item));
    EXPECT_THAT(figures[entry.key], Pointwise(DoubleNear(1e-10), theirs)) << entry.key;
  }
  EXPECT_FALSE(ours.per_class[3].recall);
  EXPECT_EQ(std::ssize(ours.mistakes), ours.total - ours.correct);
  EXPECT_THAT(to_text(ours), HasSubstr("n/a"));
}

TEST(Evaluation, RocCurveHasEveryCornerAndSlantsThroughTies) {
  const Evaluation result =
      evaluation_of({5, 0, 4, 0, 3, 0, 2, 0, 2, 0, 1, 0}, {0, 0, 1, 0, 1, 1}, {"a", "b"});
  EXPECT_THAT(result.per_class[0].roc.false_positive_rate, ElementsAre(0, 0, 1 / 3.0, 2 / 3.0, 1));
  EXPECT_THAT(result.per_class[0].roc.true_positive_rate, ElementsAre(0, 2 / 3.0, 2 / 3.0, 1, 1));
  EXPECT_THAT(result.per_class[0].roc.thinned(3).false_positive_rate, ElementsAre(0, 1 / 3.0, 1));
}

TEST(Evaluation, AClassUnknownToTheModelCountsAsWrongAndIsNamed) {
  const Evaluation result = evaluation_of({1, 0, 1, 0}, {0, 2}, {"a", "b"}, {"=new"});
  EXPECT_EQ(result.accuracy(), 0.5);
  EXPECT_THAT(result.top_k, ElementsAre(0.5, 0.5));
  EXPECT_THAT(result.confusion[2], ElementsAre(1, 0, 0));
  EXPECT_THAT(mistakes_csv(result), ::testing::ContainsRegex("1,\"?'=new\"?,a,0.731059"));
}

TEST(Evaluation, IsTheSameAStretchAtATime) {
  constexpr Index classes = 40;
  std::vector<float> scores(97 * classes);
  std::vector<std::int32_t> labels(97);
  for (Index i = 0; i < std::ssize(scores); ++i) scores[i] = testing::scrambled(i) / 64.0F;
  for (Index i = 0; i < std::ssize(labels); ++i) labels[i] = testing::scrambled(i) % classes;
  const std::vector<std::string> names(classes, "a");
  Index most = 0;
  const auto source = [&](Index first, Index count) {
    most = std::max(most, count);
    return std::vector(scores.begin() + first * classes,
                       scores.begin() + (first + count) * classes);
  };
  Team team(2);
  EXPECT_EQ(evaluation_text(evaluate(source, labels, names, {}, team, 5, 10)),
            evaluation_text(evaluation_of(scores, labels, names)));
  EXPECT_EQ(most, 10);
}

TEST(Evaluation, ThousandsOfClassesTakeNoSquareTable) {
  constexpr int classes = 20'000;
  std::vector<std::string> names(classes);
  for (int i = 0; i < classes; ++i) names[i] = std::to_string(i);
  std::vector<float> scores(3 * classes);
  scores[7] = scores[classes + 7] = scores[2 * classes + 19'999] = 1;
  const Evaluation result =
      parse_evaluation(evaluation_text(evaluation_of(scores, {7, 9, 19'999}, names)), "text");
  EXPECT_TRUE(result.confusion.empty());
  EXPECT_EQ(result.per_class[7].precision, 0.5);
  EXPECT_THAT(confusion_among(result, std::vector<Index>{7, 9}),
              ElementsAre(ElementsAre(1, 0), ElementsAre(1, 0)));
  EXPECT_LE(samples_per_stretch(classes) * classes, 25'000'000);
}

TEST(Evaluation, BalancedAccuracyLeavesOutClassesThatAreOnlyPredicted) {
  const Evaluation result =
      evaluation_of({1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0}, {0, 0, 0, 1}, {"a", "b", "c"});
  EXPECT_DOUBLE_EQ(result.balanced_accuracy(), (2 / 3.0 + 1) / 2);
  EXPECT_EQ(accuracy_without(result, {true, true, false, false}), 0.5);
  EXPECT_EQ(accuracy_without(result, {true, true, true, true}), std::nullopt);
}

TEST(Evaluation, LossIsExactForHugeScores) {
  EXPECT_EQ(evaluation_of({10'000, -10'000}, {1}, {"a", "b"}).loss, 20'000);
  EXPECT_THAT(testing::refusal([] { evaluation_of({NAN, 0}, {1}, {"a", "b"}); }), HasSubstr("NaN"));
}

TEST(Evaluation, CurvesUseTheLossOfTheRecipe) {
  const std::vector<float> scores{std::log(3.0F), 0};
  const std::vector<std::int32_t> label{0};
  EXPECT_NEAR(measure(scores, label, {.label_smoothing = 0.2}).loss,
              -0.9 * std::log(0.75) - 0.1 * std::log(0.25), 1e-7);
  EXPECT_NEAR(measure(scores, label, {.loss = Loss::mse}).loss, std::pow(std::log(3) - 1, 2) / 2,
              1e-7);
}

TEST(Evaluation, ClassWeightsWeighEachPartOfASmoothedTarget) {
  // From PyTorch's cross_entropy(scores, labels, weight, label_smoothing=0.3), with its gradient.
  const Recipe recipe{.label_smoothing = 0.3, .class_weights = {0.4, 2, 7}};
  std::vector<float> scores{1, -2, 0.5, 0, 3, -1};
  EXPECT_NEAR(measure(scores, std::vector{0, 2}, recipe).loss, 3.3068068, 1e-6);
  differentiate_loss(recipe, std::span(scores).first(3), 0, 1 / 7.4);
  differentiate_loss(recipe, std::span(scores).last(3), 2, 1 / 7.4);
  EXPECT_THAT(scores, Pointwise(::testing::FloatNear(1e-6),
                                std::vector<float>{0.0562937, -0.0220714, -0.0342224, 0.0313808,
                                                   0.7118431, -0.7432239}));
}

TEST(Evaluation, AnEnsembleAveragesProbabilities) {
  const std::vector<std::vector<float>> members{{std::log(9.0F), 0}, {5, 5}, {-900, 0}};
  EXPECT_THAT(softmax(ensemble_scores(members, 2)),
              Pointwise(DoubleNear(1e-6), std::vector{1.4 / 3, 1.6 / 3}));
}

}  // namespace
}  // namespace convnet
