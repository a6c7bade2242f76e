#pragma once

#include <span>

#include "convnet/core/buffer.h"
#include "convnet/core/shape.h"

// The optimizers' arithmetic on arrays of equal length, each in one pass. Call these on a Team.

namespace convnet::engine {

/// What every optimizer does first: it takes `gradient * gradient_scale + l2 * weight` as the
/// gradient, and multiplies the weight by `retention`.
struct Descent {
  std::span<float> weights;
  std::span<const float> gradient;
  float rate = 0;
  float gradient_scale = 1;
  float l2 = 0;
  float retention = 1;
};

struct Momentum {
  /// Null for none.
  float* velocity = nullptr;
  float decay = 0;
  bool nesterov = false;
};

struct AdamMoments {
  float* first = nullptr;
  float* second = nullptr;
  double beta1 = 0;
  double beta2 = 0;
  double epsilon = 0;
  /// From 1.
  Index step = 1;
};

/// A step of SGD. Given a `direction`, it is written there instead of being taken.
void descend(const Descent& descent, Momentum momentum, float* direction = nullptr);

void descend(const Descent& descent, const AdamMoments& moments);

/// target = target * keep + source * gain.
void blend(std::span<float> target, float keep, const float* source, float gain);

double sum_of_squares(std::span<const float> values);

/// Muon's five Newton-Schulz steps, which bring the singular values of a rows x columns matrix near
/// 1. `workspace` grows as needed.
void orthogonalize(float* matrix, Index rows, Index columns, Buffer<float>& workspace);

}  // namespace convnet::engine
