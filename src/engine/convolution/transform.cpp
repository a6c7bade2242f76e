#include "engine/convolution/transform.h"

#include <cmath>
#include <numbers>
#include <vector>

namespace convnet::engine {
namespace {

/// The point sine / cosine. As a pair it needs no special case for infinity, and no power
/// overflows.
struct Point {
  double sine;
  double cosine;
};

// Tangents of evenly spaced angles give a third of the error of the usual 0, 1, 2, 1/2, ...
std::vector<Point> spread_points(int count) {
  std::vector<Point> points;
  for (int pair = 1; 2 * pair < count; ++pair) {
    const double angle = std::numbers::pi * (0.5 - static_cast<double>(pair) / count);
    points.push_back({std::sin(angle), std::cos(angle)});
    points.push_back({-std::sin(angle), std::cos(angle)});
  }
  if (count % 2 == 0) points.push_back({0, 1});
  points.push_back({1, 0});
  return points;
}

}  // namespace

AxisTransform evaluation(int points, int size) {
  AxisTransform transform{points, size};
  const std::vector<Point> at = spread_points(points);
  for (int i = 0; i < points; ++i) {
    for (int k = 0; k < size; ++k) {
      transform.weights[i][k] = std::pow(at[i].sine, k) * std::pow(at[i].cosine, size - 1 - k);
    }
  }
  return transform;
}

AxisTransform interpolation(int points) {
  AxisTransform transform{points, points};
  const std::vector<Point> at = spread_points(points);
  for (int i = 0; i < points; ++i) {
    // The product over the other points j of (cosine_j x - sine_j), scaled to be 1 at point i.
    std::array<double, max_points> product{1};
    for (int j = 0; j < points; ++j) {
      if (j == i) continue;
      const double scale = at[j].cosine * at[i].sine - at[j].sine * at[i].cosine;
      for (int k = points - 1; k >= 0; --k) {
        product[k] =
            ((k > 0 ? at[j].cosine * product[k - 1] : 0) - at[j].sine * product[k]) / scale;
      }
    }
    for (int k = 0; k < points; ++k) transform.weights[i][k] = product[k];
  }
  return transform;
}

}  // namespace convnet::engine
