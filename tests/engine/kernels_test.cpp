// These need no oneDNN, so tools/scripts/check-arm.sh can run them on NEON too.

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "core/random.h"
#include "engine/doubles.h"
#include "engine/kernels/channels.h"
#include "engine/kernels/copy.h"
#include "engine/kernels/depthwise.h"
#include "engine/kernels/pooling.h"
#include "engine/kernels/products.h"
#include "engine/kernels/tiles.h"
#include "engine/pixels.h"

namespace convnet::testing {
namespace {

using engine::Matrix;
using engine::Write;

/// A map of normal values.
struct RandomMap {
  RandomMap(Random& random, Shape shape, Index images, bool planar = false)
      : shape(shape),
        images(images),
        values(Matrix::capacity(shape.area() * images, shape.channels, planar)),
        matrix(Matrix::over(values.data(), shape.area() * images, shape.channels, planar)) {
    for (float& value : values) value = random.normal();
  }

  /// By image, row, column and channel.
  Doubles listed() const {
    Doubles list;
    for (Index pixel = 0; pixel < matrix.rows; ++pixel) {
      for (Index c = 0; c < shape.channels; ++c)
        list.push_back(matrix.at(pixel % shape.area() * images + pixel / shape.area(), c));
    }
    return list;
  }

  Shape shape;
  Index images;
  Buffer<float> values;
  Matrix matrix;
};

TEST(Kernels, RunOnTheTargetThatWasAskedFor) {
#if defined(__x86_64__)
  const char* limit = std::getenv("ONEDNN_MAX_CPU_ISA");
  const std::string_view asked = limit != nullptr ? limit : "";
  if (!asked.empty() && asked != "AVX2" && asked != "SSE41") GTEST_SKIP() << "held to " << asked;
  std::string_view expected = "baseline";
  if (__builtin_cpu_supports("avx2") && asked != "SSE41") expected = "AVX2";
  if (__builtin_cpu_supports("avx512vl") && asked.empty()) expected = "AVX-512";
  EXPECT_EQ(engine::kernel_target(), expected);
#elif defined(__aarch64__)
  EXPECT_EQ(engine::kernel_target(), "NEON");
#endif
}

TEST(Kernels, ActivationsHoldAtExtremesAndPassNaNOn) {
  for (const Activation kind : every<Activation>()) {
    Buffer<float> x{0, 0x1p-20, -0x1p-20, 0.5, -3, 7.75, -9, 100, -100, 0x1p60, -0x1p60, NAN};
    Buffer<float> y(x.size());
    engine::activate(kind, {}, Matrix::dense(x.data(), 1, 12), y.data());
    for (int i = 0; i < 11; ++i) {
      const double expected = activated(kind, x[i]);
      EXPECT_NEAR(y[i], expected, 5e-7 * std::max(std::abs(expected), 1.0))
          << to_string(kind) << " at " << x[i];
    }
    EXPECT_TRUE(std::isnan(y[11])) << to_string(kind);
  }
}

// What follows a piece may be another worker's, so even writing it back unchanged is a race. Here
// that would be a fault, since the next page can only be read.
TEST(Kernels, WriteNothingPastTheirEnd) {
  const Index page = sysconf(_SC_PAGESIZE);
  void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  float* end = static_cast<float*>(pages) + page / 4;
  ASSERT_EQ(mprotect(end, page, PROT_READ), 0);
  for (Index count = 1; count < 20; ++count) {
    Buffer<float> ones(count, 1.0F);
    const Matrix last = Matrix::dense(end - count, 1, count);
    const Matrix source = Matrix::dense(ones.data(), 1, count);
    engine::activate(Activation::relu, {}, source, last.data);
    engine::copy_alike(last, source, Write::add);
    engine::from_points({}, {source}, {last, 0, 0, {0, 1}, {0, 1}}, Write::add);
    EXPECT_EQ(std::count(last.data, end, 3.0F), count);
  }
  munmap(pages, 2 * page);
}

TEST(Kernels, SumEachChannelInEitherLayout) {
  Random random(1, Purpose::synthetic);
  for (const int channels : {1, 3, 6, 16, 21}) {
    for (const bool planar : {false, true}) {
      const RandomMap map(random, {channels, 7, 5}, 3, planar);
      const RandomMap centre(random, {channels, 1, 1}, 1);
      Doubles found(2L * channels);
      engine::centred_sums(map.matrix, centre.values.data(), found.data(), &found[channels]);
      Doubles expected(found.size());
      for (Index i = 0; const double value : map.listed()) {
        const Index c = i++ % channels;
        expected[c] += value - centre.values[c];
        expected[channels + c] += std::pow(value - centre.values[c], 2);
      }
      EXPECT_LT(relative_error(found, expected), 1e-6) << channels;
    }
  }
}

TEST(Kernels, TransposeAndDropOutAlikeInEitherLayout) {
  Random random(1, Purpose::synthetic);
  const RandomMap rows(random, {11, 3, 2}, 5);
  const RandomMap planes(random, rows.shape, 5, true);
  engine::copy(planes.matrix, rows.matrix);
  EXPECT_EQ(planes.listed(), rows.listed());
  const Buffer<std::uint32_t> keys{1, 2, 3, 4, 5, 6};
  for (const RandomMap* map : {&rows, &planes})
    engine::drop_out({0.5, {keys.data(), &keys[1]}, 5, 77}, map->matrix, map->matrix.data);
  EXPECT_EQ(planes.listed(), rows.listed());
  EXPECT_NEAR(std::ranges::count(rows.listed(), 0.0), 165, 30);
}

TEST(Kernels, ProductsInRegistersAddToTheirResult) {
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    Random random(seed, Purpose::synthetic);
    const auto size = [&] { return 1 + static_cast<int>(random.below(seed % 2 == 0 ? 9 : 70)); };
    const int rows = size();
    const int columns = size();
    const int depth = size();
    const bool dots = seed % 3 == 0;
    const RandomMap a(random, {depth, 1, 1}, rows, !dots && random.below(2) == 0);
    const RandomMap b(random, {columns, 1, 1}, depth, dots || random.below(2) == 0);
    const RandomMap c(random, {columns, 1, 1}, rows);
    Doubles expected = c.listed();
    for (int i = 0; i < rows * columns; ++i) {
      for (int k = 0; k < depth; ++k)
        expected[i] += double{a.matrix.at(i / columns, k)} * b.matrix.at(k, i % columns);
    }
    const auto multiply = dots ? engine::multiply_by_dots : engine::multiply_by_outer_products;
    multiply(c.matrix, a.matrix, b.matrix, Write::add);
    EXPECT_LT(relative_error(c.listed(), expected), 1e-6) << seed;
  }
}

TEST(Kernels, WinogradsTransformsMakeAConvolution) {
  Random random(1, Purpose::synthetic);
  for (int points = 3; points <= engine::max_points; ++points) {
    for (int taps = 2; taps < points; ++taps) {
      const int channels = 1 + 2 * (points + taps) % 23;
      const Layer layer = layer_on({channels, points, points}, channels, {taps, taps});
      const RandomMap input(random, layer.input, 1);
      const RandomMap kernel(random, {channels, taps, taps}, 1);
      const RandomMap output(random, layer.output, 1);
      RandomMap left(random, layer.input, 1);
      const RandomMap right(random, layer.input, 1);
      const auto transform = [&](const RandomMap& map) {
        return engine::TileTransform{{points, map.shape.width}, {points, map.shape.width}};
      };
      const auto tile = [&](const RandomMap& map) {
        const Index side = map.shape.width;
        return engine::Tile{
            map.matrix.take_rows({0, 1}), side * channels, channels, {0, side}, {0, side}};
      };
      const auto stack = [&](const RandomMap& map) {
        return engine::Stack{map.matrix.take_rows({0, 1}), channels, map.matrix.rows};
      };
      to_points(transform(input), tile(input), stack(left));
      to_points(transform(kernel), tile(kernel), stack(right));
      for (std::size_t i = 0; i < left.values.size(); ++i) left.values[i] *= right.values[i];
      from_points(transform(output), stack(left), tile(output), Write::assign);

      Doubles expected(layer.output.size());
      for_each_link(layer, 1, [&](Index source, Index tap, Index pixel) {
        for (Index c = 0; c < channels; ++c)
          expected[pixel * channels + c] +=
              double{input.matrix.at(source, c)} * kernel.matrix.at(tap, c);
      });
      EXPECT_LT(relative_error(output.listed(), expected), 2e-5) << points << " " << taps;
    }
  }
}

TEST(Kernels, DepthwiseMatchesPlainLoopsBothWays) {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    Random random(seed, Purpose::synthetic);
    const auto up_to = [&](int most) { return 1 + static_cast<int>(random.below(most)); };
    const int channels = seed % 8 == 0 ? 115 : up_to(20);
    const Index images = up_to(3);
    const Layer layer =
        layer_on({channels, 9, 10}, channels, {up_to(3), up_to(3)}, {up_to(4), up_to(4)},
                 {up_to(4) - 1, up_to(2) - 1}, {up_to(4), up_to(2)});
    const RandomMap x(random, layer.input, images), dx(random, layer.input, images);
    const RandomMap y(random, layer.output, images), dy(random, layer.output, images);
    const Shape kernel{channels, layer.kernel.height, layer.kernel.width};
    const RandomMap w(random, kernel, 1), dw(random, kernel, 1);

    Doubles of_y(y.values.size()), of_dx = dx.listed(), of_dw(w.values.size());
    for_each_link(
        layer, images,
        [&, inputs = x.listed(), errors = dy.listed()](Index source, Index tap, Index pixel) {
          for (Index c = 0; c < channels; ++c) {
            of_y[pixel * channels + c] += inputs[source * channels + c] * w.matrix.at(tap, c);
            of_dx[source * channels + c] += errors[pixel * channels + c] * w.matrix.at(tap, c);
            of_dw[tap * channels + c] +=
                errors[pixel * channels + c] * inputs[source * channels + c];
          }
        });
    depthwise(engine::forward_stencil(layer), {0, layer.output.height}, y.matrix, x.matrix,
              w.matrix, Write::assign);
    depthwise(engine::backward_stencil(layer), {0, 9}, dx.matrix, dy.matrix, w.matrix, Write::add);
    depthwise_backward_weights(engine::forward_stencil(layer), {0, kernel.height}, dw.matrix,
                               x.matrix, dy.matrix);
    EXPECT_LT(relative_error(y.listed(), of_y), 1e-6) << seed;
    EXPECT_LT(relative_error(dx.listed(), of_dx), 1e-6) << seed;
    EXPECT_LT(relative_error(dw.listed(), of_dw), 1e-6) << seed;
  }
}

TEST(Kernels, MaxPoolingTakesTheFirstMaximumOrANaNAndNeverThePadding) {
  constexpr float lowest = -std::numeric_limits<float>::infinity();
  const Layer layer = layer_on({1, 1, 8}, 1, {1, 3}, {1, 2}, {0, 1});
  Buffer<float> x{lowest, lowest, -2, -2, -3, NAN, 9, 1};
  Buffer<float> y(4), winners(4), dx(8), dy{1, 2, 4, 8};
  const auto map = [](Buffer<float>& values) {
    return Matrix::dense(values.data(), std::ssize(values), 1);
  };
  max_pool(engine::forward_stencil(layer), {0, 1}, map(y), map(x), winners.data());
  EXPECT_EQ(y[0], lowest);
  EXPECT_EQ(y[1], -2);
  EXPECT_TRUE(std::isnan(y[2]) && std::isnan(y[3]));
  max_pool_backward(engine::backward_stencil(layer), {0, 1}, map(dx), map(dy), winners.data(),
                    Write::assign);
  EXPECT_EQ(dx, (Buffer<float>{1, 0, 2, 0, 0, 12, 0, 0}));
}

TEST(Bf16, RoundsToNearestAndTiesToEven) {
  std::array values{1.0F, 1 + 0x1p-8F, 1 + 0x3p-8F, 99.0F, 1 + 0x1.01p-8F, -2.5F, 0.0F, 99.0F};
  std::array<std::uint16_t, 6> rounded{};
  engine::round_to_bf16(rounded.data(), {values.data(), 2, 3, 4});
  const std::array expected{1.0F, 1.0F, 1 + 0x1p-6F, 1 + 0x1p-7F, -2.5F, 0.0F};
  for (int i = 0; i < 6; ++i)
    EXPECT_EQ(std::bit_cast<float>(std::uint32_t{rounded[i]} << 16), expected[i]);
}

class Pixels : public ::testing::Test {
 protected:
  Pixels() {
    Random random(1, Purpose::synthetic);
    for (std::uint8_t& byte : bytes) byte = random.bits();
  }

  /// The normalised value of the nearest pixel.
  double at(int y, int x, int c) const {
    const int byte = bytes[(std::clamp(y, 0, 6) * 5 + std::clamp(x, 0, 4)) * 3 + c];
    return (byte / 255.0 - normalization.mean[c]) / normalization.deviation[c];
  }
  template <typename Expected>
  void expect_each(Expected expected) const {
    for (int i = 0; i < 105; ++i)
      EXPECT_NEAR(pixels[i], expected(i / 15, i / 3 % 5, i % 3), 2e-5) << i;
  }

  Normalization normalization{{0.1, 0.5, 0}, {0.3, 0.5, 1}};
  engine::PixelReader reader{{3, 7, 5}, normalization};
  std::vector<std::uint8_t> bytes = std::vector<std::uint8_t>(105);
  std::vector<float> pixels = std::vector<float>(105);
};

TEST_F(Pixels, AreNormalizedByChannel) {
  reader.read(bytes, pixels);
  expect_each([&](int y, int x, int c) { return at(y, x, c); });
}

TEST_F(Pixels, AreSampledBilinearlyWithTheEdgeRepeated) {
  reader.read(bytes, {{-0.9, 0.3, 1.25}, {0.4, 1.1, -0.5}}, pixels);
  expect_each([&](int y, int x, int c) {
    const double across = -0.9 * (x - 2) + 0.3 * (y - 3) + 1.25 + 2;
    const double down = 0.4 * (x - 2) + 1.1 * (y - 3) - 0.5 + 3;
    const int left = std::floor(across);
    const int top = std::floor(down);
    const auto row = [&](int at_y) {
      return std::lerp(at(at_y, left, c), at(at_y, left + 1, c), across - left);
    };
    return std::lerp(row(top), row(top + 1), down - top);
  });
}

TEST_F(Pixels, AreErasedToTheCornersMean) {
  reader.read(bytes, {.erased_corner = {-1, 3}, .erased_side = 3}, pixels);
  expect_each([&](int y, int x, int c) {
    return y < 2 && x >= 3 ? (at(0, 0, c) + at(0, 4, c) + at(6, 0, c) + at(6, 4, c)) / 4
                           : at(y, x, c);
  });
}

}  // namespace
}  // namespace convnet::testing
