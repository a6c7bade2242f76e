#pragma once

#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "convnet/model/architecture.h"

// Plain arithmetic in double precision, which the engine and its kernels are held to.

namespace convnet::testing {

using Doubles = std::vector<double>;

/// |found - expected| / |expected| in the Euclidean norm.
inline double relative_error(std::span<const double> found, std::span<const double> expected) {
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    difference += (found[i] - expected[i]) * (found[i] - expected[i]);
    size += expected[i] * expected[i];
  }
  return size == 0 ? std::sqrt(difference) : std::sqrt(difference / size);
}

/// Unlike std::max, it keeps a NaN on either side.
inline double worse_of(double one, double other) {
  return std::isnan(one) || one > other ? one : other;
}

inline double activated(Activation activation, double x) {
  switch (activation) {
    case Activation::relu:
      return x > 0 ? x : 0;
    case Activation::tanh:
      return std::tanh(x);
    case Activation::leaky_relu:
      return x > 0 ? x : 0.01 * x;
    case Activation::sigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::elu:
      return x > 0 ? x : std::expm1(x);
    case Activation::gelu:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case Activation::silu:
      return x / (1 + std::exp(-x));
    case Activation::linear:
      break;
  }
  return x;
}

/// A layer on `input`, with equal padding on opposite sides.
inline Layer layer_on(Shape input, int filters, Extent kernel, Extent stride = {1, 1},
                      Extent padding = {}, Extent dilation = {1, 1}) {
  const auto size = [&](int Extent::* axis) {
    return (input.extent().*axis + 2 * padding.*axis - (kernel.*axis - 1) * dilation.*axis - 1) /
               stride.*axis +
           1;
  };
  return {input,  {filters, size(&Extent::height), size(&Extent::width)}, kernel, stride, dilation,
          padding};
}

/// Calls `body(input pixel, tap, output pixel)` wherever a layer's kernel meets its input. Pixels
/// count on from one image to the next.
template <typename Body>
void for_each_link(const Layer& layer, Index images, const Body& body) {
  const Shape in = layer.input;
  const Shape out = layer.output;
  for (Index pixel = 0; pixel < images * out.area(); ++pixel) {
    for (Index tap = 0; tap < layer.kernel.area(); ++tap) {
      const Index y = pixel / out.width % out.height * layer.stride.height +
                      tap / layer.kernel.width * layer.dilation.height - layer.padding.height;
      const Index x = pixel % out.width * layer.stride.width +
                      tap % layer.kernel.width * layer.dilation.width - layer.padding.width;
      if (y < 0 || y >= in.height || x < 0 || x >= in.width) continue;
      body((pixel / out.area() * in.height + y) * in.width + x, tap, pixel);
    }
  }
}

}  // namespace convnet::testing
