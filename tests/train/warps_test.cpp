#include "train/warps.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <vector>

#include "engine/pixels.h"
#include "support/fixtures.h"

namespace convnet::testing {
namespace {

/// The least and the greatest of a measure over many draws.
template <typename Measure>
std::pair<double, double> drawn_range(const Augmentation& augmentation, Measure measure) {
  std::vector<double> values;
  values.reserve(2000);
  for (std::uint32_t sample = 0; sample < 2000; ++sample) {
    values.push_back(measure(draw_warp(augmentation, {28, 20}, 1, 0, sample)));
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
  expect_range(drawn_range({.brightness = 0.2}, [](Warp w) { return w.brightness; }), 0.8, 1.2);
  expect_range(drawn_range({.contrast = 0.3}, [](Warp w) { return w.contrast; }), 0.7, 1.3);
  expect_range(drawn_range({.saturation = 0.4}, [](Warp w) { return w.saturation; }), 0.6, 1.4);
}

TEST(Warps, TurningAndShearingKeepTheArea) {
  const auto area = [](Warp w) { return w.x_from[0] * w.y_from[1] - w.x_from[1] * w.y_from[0]; };
  const auto [least, greatest] = drawn_range({.translate = 3, .rotate = 40, .shear = 20}, area);
  EXPECT_NEAR(least, 1, 1e-6);
  EXPECT_NEAR(greatest, 1, 1e-6);
}

TEST(Warps, WholeShiftsAreEquallyLikely) {
  std::map<float, int> counts;
  for (std::uint32_t sample = 0; sample < 2000; ++sample)
    ++counts[draw_warp({.translate = 2.5, .whole_pixels = true}, {9, 9}, 1, 0, sample).y_from[2]];
  EXPECT_EQ(counts.size(), 5U);
  for (int shift = -2; shift <= 2; ++shift) EXPECT_NEAR(counts[shift], 400, 60);
}

TEST(Warps, AlternatingFlipsMirrorHalfAndThenTheOtherHalf) {
  const auto mirror = [](std::uint32_t epoch, std::uint32_t sample) {
    return draw_warp({.flip = true, .alternate_flips = true}, {9, 9}, 1, epoch, sample).x_from[0];
  };
  double sum = 0;
  for (std::uint32_t sample = 0; sample < 400; ++sample) {
    sum += mirror(0, sample);
    ASSERT_EQ(mirror(sample % 7, sample), -mirror(sample % 7 + 1, sample));
  }
  EXPECT_NEAR(sum, 0, 60);
}

/// The picture after a warp, from 0 to 255.
std::vector<float> warped(Shape shape, const std::vector<std::uint8_t>& bytes, const Warp& warp) {
  const Normalization as_bytes{std::vector(shape.channels, 0.0F),
                               std::vector(shape.channels, 1 / 255.0F)};
  std::vector<float> pixels(bytes.size());
  engine::PixelReader(shape, as_bytes).read(bytes, warp, pixels);
  return pixels;
}

void expect_pixels(const std::vector<float>& found, const std::vector<double>& expected,
                   double error) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) EXPECT_NEAR(found[i], expected[i], error) << i;
}

TEST(Warps, ReflectedEdgesDoNotRepeatTheLastPixel) {
  const auto moved = [](Shape shape, float shift) {
    return warped(shape, {10, 20, 40, 80},
                  {.x_from = {1, 0, shift}, .y_from = {0, 1, shift}, .reflects = true});
  };
  for (const Shape shape : {Shape{1, 1, 4}, Shape{1, 4, 1}}) {
    expect_pixels(moved(shape, -2), {40, 20, 10, 20}, 1e-4);
    expect_pixels(moved(shape, 1.5), {30, 60, 60, 30}, 1e-4);
    expect_pixels(moved(shape, 5), {20, 10, 20, 40}, 1e-4);
  }
}

TEST(Warps, ColoursChangeAsTorchvisionDefinesIt) {
  for (const int channels : {1, 3}) {
    constexpr int area = 10;
    std::vector<std::uint8_t> bytes(Index{area} * channels);
    for (Index i = 0; i < std::ssize(bytes); ++i) bytes[i] = scrambled(i);
    std::vector<double> expected(bytes.begin(), bytes.end());
    const auto grey = [&](const std::vector<double>& all, std::size_t pixel) {
      if (channels == 1) return all[pixel];
      return 0.2989 * all[3 * pixel] + 0.587 * all[3 * pixel + 1] + 0.114 * all[3 * pixel + 2];
    };
    const auto blend_with = [&](double factor, auto other) {
      const std::vector<double> before = expected;
      for (std::size_t i = 0; i < before.size(); ++i) {
        expected[i] =
            std::clamp(factor * before[i] + (1 - factor) * other(before, i / channels), 0.0, 255.0);
      }
    };
    blend_with(1.3, [](const auto&, std::size_t) { return 0; });
    double mean = 0;
    for (int pixel = 0; pixel < area; ++pixel) mean += grey(expected, pixel) / area;
    blend_with(0.8, [mean](const auto&, std::size_t) { return mean; });
    blend_with(1.6, grey);
    expect_pixels(
        warped({channels, 2, 5}, bytes, {.brightness = 1.3, .contrast = 0.8, .saturation = 1.6}),
        expected, 0.501);
  }
}

}  // namespace
}  // namespace convnet::testing
