#pragma once

#include <span>

#include "convnet/config/recipe.h"
#include "convnet/core/shape.h"

// The optimizers' arithmetic on arrays of equal length, each in one pass. Call these on a Team.

namespace convnet::engine {

/// One step for some weights.
struct Update {
  std::span<float> weights;
  std::span<const float> gradient;
  /// From 1.
  Index step = 1;
  double rate = 0;
  /// Clipping's factor.
  float gradient_scale = 1;
  /// The moments of these weights; null where none is kept.
  float* first = nullptr;
  float* second = nullptr;
  /// If set, the step's direction is written here instead of being taken.
  float* direction = nullptr;
};

void apply_update(const Update& update, const Recipe& recipe);

/// target = target * keep + source * gain.
void blend(std::span<float> target, float keep, const float* source, float gain);

double sum_of_squares(std::span<const float> values);

}  // namespace convnet::engine
