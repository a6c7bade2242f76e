#pragma once

#include <array>

namespace convnet::engine {

/// With more points along an axis, f32 would lose more than 2e-5 of a layer's result.
constexpr int max_points = 9;

/// A points x size matrix that takes `size` cells along one axis to Winograd's points.
///
/// The points come as pairs +p, -p, then 0 if their number is even, then infinity. The row of -p is
/// the row of +p with its odd columns negated, so one set of products serves both.
struct AxisTransform {
  int points = 1;
  int size = 1;
  std::array<std::array<float, max_points>, max_points> weights{};
};

struct TileTransform {
  AxisTransform down;
  AxisTransform across;
};

/// For kernels and for output tiles: the values at the points of the polynomial whose coefficients
/// are the cells.
AxisTransform evaluation(int points, int size);

/// For input tiles: row i has the coefficients of the polynomial that is 1 at point i and 0 at the
/// others.
AxisTransform interpolation(int points);

}  // namespace convnet::engine
