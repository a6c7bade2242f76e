#pragma once

#include <array>
#include <cstdint>

#include "convnet/config/activation.h"
#include "engine/matrix.h"

// Elementwise kernels on positions x channels matrices. The matrices of one call have the same
// layout, and each array has one number for each of their columns.

namespace convnet::engine {

/// x = z * scale + shift + added, where `added` is a matrix like z. Each may be null.
struct Affine {
  const float* scale = nullptr;
  const float* shift = nullptr;
  const float* added = nullptr;
};

/// y = activation(affine(z)). They may be the same matrix.
void activate(Activation activation, Affine affine, Matrix z, float* y);

/// `sums` gets each channel's sum of a gradient. With a `centre`, `moments` gets its sum of the
/// gradient times (z - centre).
struct GradientSums {
  double* sums = nullptr;
  const float* centre = nullptr;
  double* moments = nullptr;
};

/// gradient *= the activation's slope, and `results` are of that product. `z` may be null if
/// neither they nor the slope need it. So may `y` if the slope needs only its sign, as x has it.
void activate_backward(Activation activation, Affine affine, const float* z, const float* y,
                       Matrix gradient, GradientSums results);

/// Each channel's sum of (z - centre), and of its square.
void centred_sums(Matrix z, const float* centre, double* sums, double* squares);

/// gradient = gradient * gain + affine(z - centre).
void batch_norm_backward(Matrix gradient, const float* gain, const float* z, const float* centre,
                         Affine affine);

struct DropoutMask {
  float share = 0;
  /// Two words for each image, in Buffers.
  std::array<const std::uint32_t*, 2> keys{};
  Index images = 1;
  /// The number of the first pixel's first channel. Units count on by pixel and channel.
  Index first_unit = 0;
};

/// Zeroes a share of the elements of some whole pixels, and scales up the rest. Which ones depends
/// on their image's key and their unit's number alone.
void drop_out(const DropoutMask& mask, Matrix from, float* to);

}  // namespace convnet::engine
