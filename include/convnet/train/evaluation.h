#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "convnet/config/recipe.h"
#include "convnet/core/team.h"

// Metrics from raw scores: `classes` numbers a sample, sample after sample. A label of `classes` or
// more is a class that the model does not know, and always counts as wrong.
namespace convnet {

struct Interval {
  double low = 0;
  double high = 1;
};

/// Wilson's 95% interval for a proportion.
Interval wilson_interval(Index successes, Index trials);

/// The corners of a one-against-rest curve, from (0, 0) to (1, 1).
struct RocCurve {
  std::vector<double> false_positive_rate;
  std::vector<double> true_positive_rate;

  /// At most `points` of the corners, evenly spread, with both ends.
  RocCurve thinned(Index points) const;
};

/// A figure that its class leaves undefined is empty: recall and AUC without samples of the class,
/// precision and F1 when it is not predicted either. As in scikit-learn, a class that occurs but is
/// never predicted has precision 0.
struct ClassMetrics {
  std::string name;
  Index support = 0;
  std::optional<double> precision;
  std::optional<double> recall;
  std::optional<double> f1;
  std::optional<double> auc;
  RocCurve roc;
};

struct Mistake {
  /// The sample's place among those scored. In a Run and in files, it is its SampleId.
  Index index = 0;
  /// Indices into Evaluation::per_class.
  int actual = 0;
  int predicted = 0;
  /// What the model gave its own prediction.
  double probability = 0;
  /// As Data::file_name gives it; empty if there is none.
  std::string file;
};

constexpr Index max_confusion_classes = 2000;

struct Evaluation {
  Index correct = 0;
  Index total = 0;
  /// Mean cross-entropy, over samples of known classes.
  std::optional<double> loss;
  /// Expected calibration error, over 15 bins of equal width.
  double calibration_error = 0;
  /// The accuracy of always naming the largest class.
  double majority_baseline = 0;
  /// top_k[k - 1] is the share whose class is among the k best scores, up to k = 5 or as asked.
  std::vector<double> top_k;
  /// Means over the classes that occur or are predicted (AUC: over those that have one).
  double macro_precision = 0;
  double macro_recall = 0;
  double macro_f1 = 0;
  std::optional<double> macro_auc;
  /// The model's classes, then the unknown ones.
  std::vector<ClassMetrics> per_class;
  /// Rows are actual, columns predicted, both ordered like `per_class`. Empty beyond
  /// max_confusion_classes, where `mistakes` says the same in less room.
  std::vector<std::vector<Index>> confusion;
  /// In the order of the samples.
  std::vector<Mistake> mistakes;

  double accuracy() const { return static_cast<double>(correct) / static_cast<double>(total); }
  Interval accuracy_interval() const { return wilson_interval(correct, total); }
  /// The mean recall of the classes that occur.
  double balanced_accuracy() const;
  /// The balanced accuracy of naming any one class always.
  double balanced_baseline() const;
};

/// Needs at least one sample. Of equal scores, the first class is the prediction.
Evaluation evaluate(std::span<const float> scores, std::span<const std::int32_t> labels,
                    std::span<const std::string> classes,
                    std::span<const std::string> unknown_classes, Team& team, int top_k = 5);

struct LossAndAccuracy {
  double loss = 0;
  double accuracy = 0;
};

/// Just the two figures of a learning curve, with the loss that `recipe` trains on.
LossAndAccuracy measure(std::span<const float> scores, std::span<const std::int32_t> labels,
                        const Recipe& recipe);

bool all_finite(std::span<const float> values);

/// The accuracy with its count, its interval and the baseline, on one line.
std::string accuracy_text(const Evaluation& evaluation);
/// What convnet-eval prints for people.
std::string to_text(const Evaluation& evaluation);
/// A header, then index, actual, predicted, probability and any file for each mistake.
std::string mistakes_csv(const Evaluation& evaluation);

/// What `convnet-eval --json` prints and evaluation.json holds.
void to_json(nlohmann::ordered_json& json, const Evaluation& evaluation);

}  // namespace convnet
