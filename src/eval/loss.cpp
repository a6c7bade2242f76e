#include "eval/loss.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace convnet {
namespace {

struct Target {
  int label;
  double smoothing;
  double classes;

  double operator[](int index) const {
    return smoothing / classes + (index == label ? 1 - smoothing : 0);
  }
};

/// Each class's part of the target has that class's weight, so smoothing is weighted too.
double cross_entropy(std::span<float> scores, Target target, const Recipe& recipe, double factor) {
  const auto weighted = [&](int index) { return target[index] * sample_weight(recipe, index); };
  const float largest = *std::ranges::max_element(scores);
  double loss = 0;
  double total = 0;
  double mass = 1;
  for (int i = 0; float& score : scores) {
    mass += weighted(i) - target[i];
    loss -= weighted(i++) * (score - largest);
    score = std::exp(score - largest);
    total += score;
  }
  const double share = mass / total;
  for (int i = 0; float& score : scores) score = factor * (score * share - weighted(i++));
  return loss + mass * std::log(total);
}

double mean_squared_error(std::span<float> scores, Target target, double factor) {
  double loss = 0;
  for (int i = 0; float& score : scores) {
    const double error = score - target[i++];
    loss += error * error;
    score = factor * 2 * error / target.classes;
  }
  return loss / target.classes;
}

}  // namespace

double sample_weight(const Recipe& recipe, int label) {
  return recipe.class_weights.empty() ? 1 : recipe.class_weights[label];
}

double differentiate_loss(const Recipe& recipe, std::span<float> scores, int label, double factor) {
  const Target target{label, recipe.label_smoothing, static_cast<double>(scores.size())};
  switch (recipe.loss) {
    case Loss::cross_entropy:
      return cross_entropy(scores, target, recipe, factor);
    case Loss::mse:
      break;
  }
  const double weight = sample_weight(recipe, label);
  return weight * mean_squared_error(scores, target, weight * factor);
}

std::vector<double> balanced_weights(std::span<const Index> class_counts) {
  const auto samples = static_cast<double>(std::reduce(class_counts.begin(), class_counts.end()));
  const Index occurring = std::ssize(class_counts) - std::ranges::count(class_counts, 0);
  std::vector<double> weights(class_counts.size());
  std::ranges::transform(class_counts, weights.begin(), [&](Index count) {
    return count > 0 ? samples / static_cast<double>(occurring * count) : 1;
  });
  return weights;
}

void MeanLoss::add(std::span<const float> scores, std::span<const std::int32_t> labels) {
  std::vector<float> sample(scores.size() / labels.size());
  if (!recipe_.class_weights.empty() && recipe_.class_weights.size() != sample.size()) {
    throw std::invalid_argument("the recipe needs one weight for each class, or none");
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] >= std::ssize(sample)) continue;
    std::ranges::copy(scores.subspan(i * sample.size(), sample.size()), sample.begin());
    sum_ += differentiate_loss(recipe_, sample, labels[i], 1);
    weight_ += sample_weight(recipe_, labels[i]);
  }
}

}  // namespace convnet
