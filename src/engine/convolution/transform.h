#pragma once

#include <array>
#include <numbers>

// Winograd's transforms along one axis, generated while compiling so that the kernels skip their
// zeros and ones.
//
// The points come as pairs +p, -p, then 0 if their number is even, then infinity. The row of -p is
// the row of +p with its odd columns negated, so one set of products serves both.

namespace convnet::engine {

/// Each further point along both axes multiplies a layer's rounding error by about 2.3. These keep
/// it to a few times 1e-5 in f32, and near 1% with operands in bf16.
constexpr int max_points = 10;
constexpr int max_bf16_points = 6;

/// The transform that takes `size` cells to `points` points. For kernels and output tiles, which
/// have fewer cells than points, it is evaluation; for input tiles it is interpolation.
struct AxisTransform {
  int points = 1;
  int size = 1;
};

struct TileTransform {
  AxisTransform down;
  AxisTransform across;
};

/// The point `top / bottom`, where the larger is 1. No power overflows, and infinity is 1 / 0.
struct Point {
  double top;
  double bottom;
};

/// For angles within pi / 4, by Lambert's continued fraction.
constexpr double tangent(double angle) {
  double rest = 0;
  for (int odd = 21; odd > 1; odd -= 2) rest = angle * angle / (odd - rest);
  return angle / (1 - rest);
}

/// Tangents of evenly spaced angles give a third of the error of the usual 0, 1, 2, 1/2, ... Moving
/// the angles a little toward 45 degrees takes off another third: this amount is within 1% of the
/// least error that a numerical search finds.
constexpr Point point_at(int index, int points) {
  if (index == points - 1) return {1, 0};
  const int pair = index / 2 + 1;
  const double sign = index % 2 == 0 ? 1 : -1;
  const double turn = static_cast<double>(pair) / points;
  const double even = std::numbers::pi * (turn < 0.25 ? turn : 0.5 - turn);
  const double t = tangent(even);
  const double sine_of_four_times = 4 * t * (1 - t * t) / ((1 + t * t) * (1 + t * t));
  const double moved = tangent(even + sine_of_four_times * points / 108);
  return turn < 0.25 ? Point{sign, moved} : Point{sign * moved, 1};
}

using TransformRow = std::array<double, max_points>;

/// What a polynomial's `size` coefficients are multiplied by to give its value at a point.
constexpr TransformRow evaluation_row(Point point, int size) {
  TransformRow row{};
  for (int k = 0; k < size; ++k) {
    row[k] = 1;
    for (int power = 0; power < size - 1; ++power) row[k] *= power < k ? point.top : point.bottom;
  }
  return row;
}

/// The coefficients of the polynomial that is 1 at point `index` and 0 at the others.
constexpr TransformRow interpolation_row(int index, int points) {
  const Point here = point_at(index, points);
  TransformRow row{1};
  for (int other = 0; other < points; ++other) {
    if (other == index) continue;
    const auto [top, bottom] = point_at(other, points);
    const double value_here = bottom * here.top - top * here.bottom;
    for (int k = points - 1; k >= 0; --k) {
      row[k] = ((k > 0 ? bottom * row[k - 1] : 0) - top * row[k]) / value_here;
    }
  }
  return row;
}

constexpr float transform_weight(AxisTransform transform, int point, int cell) {
  const auto [points, size] = transform;
  const double weight = size == points ? interpolation_row(point, points)[cell]
                                       : evaluation_row(point_at(point, points), size)[cell];
  // What cancels in exact arithmetic leaves a trace of rounding.
  return weight * weight < 1e-24 ? 0 : static_cast<float>(weight);
}

}  // namespace convnet::engine
