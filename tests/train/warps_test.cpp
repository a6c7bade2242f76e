#include "train/warps.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace convnet::testing {
namespace {

/// The least and the greatest of a measure over many draws.
template <typename Measure>
std::pair<double, double> drawn_range(const Augmentation& augmentation, Measure measure) {
  std::vector<double> values;
  for (std::uint32_t sample = 0; sample < 2000; ++sample) {
    values.push_back(
        measure(draw_warp(augmentation, {28, 20}, Random(1, Purpose::augment, 0, sample))));
  }
  return {std::ranges::min(values), std::ranges::max(values)};
}

void expect_range(std::pair<double, double> found, double least, double greatest) {
  EXPECT_NEAR(found.first, least, 0.01 * (greatest - least));
  EXPECT_NEAR(found.second, greatest, 0.01 * (greatest - least));
}

TEST(Warps, EachKeyReachesItsLimitInItsOwnUnit) {
  constexpr double degrees = 180 / std::numbers::pi;
  expect_range(drawn_range({.translate = 2}, [](Warp w) { return w.x_from[2]; }), -2, 2);
  expect_range(drawn_range({.translate = 2}, [](Warp w) { return w.y_from[2]; }), -2, 2);
  expect_range(drawn_range({.rotate = 12},
                           [](Warp w) { return degrees * std::atan2(w.x_from[1], w.x_from[0]); }),
               -12, 12);
  expect_range(drawn_range({.scale = 0.1}, [](Warp w) { return 1 / w.y_from[1]; }), 0.9, 1.1);
  expect_range(drawn_range({.shear = 10}, [](Warp w) { return degrees * std::atan(w.x_from[1]); }),
               -10, 10);
  expect_range(drawn_range({.flip = true}, [](Warp w) { return w.x_from[0]; }), -1, 1);
  expect_range(drawn_range({.cutout = 6}, [](Warp w) { return w.erased_corner.width; }), -3, 16);
}

TEST(Warps, TurningAndShearingKeepTheArea) {
  const auto area = [](Warp w) { return w.x_from[0] * w.y_from[1] - w.x_from[1] * w.y_from[0]; };
  const auto [least, greatest] = drawn_range({.translate = 3, .rotate = 40, .shear = 20}, area);
  EXPECT_NEAR(least, 1, 1e-6);
  EXPECT_NEAR(greatest, 1, 1e-6);
}

}  // namespace
}  // namespace convnet::testing
