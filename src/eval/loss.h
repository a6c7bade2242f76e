#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "convnet/config/recipe.h"

namespace convnet {

/// A sample's share in a mean loss. As in PyTorch, that is the sum of the losses over the sum of
/// these.
double sample_weight(const Recipe& recipe, int label);

/// One sample's loss, with the class weights. Replaces its `scores` by the gradient of `factor`
/// times that loss.
double differentiate_loss(const Recipe& recipe, std::span<float> scores, int label, double factor);

/// scikit-learn's "balanced" weights. A class without samples has 1.
std::vector<double> balanced_weights(std::span<const Index> class_counts);

/// The loss that a recipe trains on, over the samples of known classes.
class MeanLoss {
 public:
  explicit MeanLoss(const Recipe& recipe) : recipe_(recipe) {}

  /// `scores` has as many for each label.
  void add(std::span<const float> scores, std::span<const std::int32_t> labels);
  double mean() const { return weight_ > 0 ? sum_ / weight_ : 0; }

 private:
  const Recipe& recipe_;
  double sum_ = 0;
  double weight_ = 0;
};

}  // namespace convnet
