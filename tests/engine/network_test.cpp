#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/convolution/transform.h"
#include "engine/network.h"
#include "engine/problem.h"
#include "engine/processor.h"
#include "engine/random_graphs.h"
#include "support/refusal.h"

namespace convnet::testing {
namespace {

/// For one layer. The largest tiles lose more on long sums.
constexpr double layer_tolerance = 2e-5;
constexpr double large_layer_tolerance = 4e-5;

constexpr std::array batch_sizes{1, 2, 3, 5, 8, 16, 17, 32, 37};

/// A 1x1 layer to put first, because the first layer has no input gradient.
std::vector<Layer> behind_a_layer(const Layer& layer) {
  return {layer_on({2, layer.input.height, layer.input.width}, layer.input.channels, {1, 1}),
          layer};
}

std::vector<Layer> reference_layers() {
  std::vector layers{layer_on({1, 28, 28}, 6, {6, 6}, {2, 2})};
  for (const auto& [filters, size] : {std::pair{7, 2}, {22, 3}, {87, 5}, {10, 5}}) {
    layers.back().activation = Activation::tanh;
    layers.push_back(layer_on(layers.back().output, filters, {size, size}));
  }
  return layers;
}

TEST(Network, MatchesTheReferenceOnRandomShapes) {
  for (std::uint32_t seed = 0; seed < 150; ++seed) {
    Random random(seed, Purpose::synthetic);
    const Problem problem(random_layers(random, 1 + seed % 3),
                          batch_sizes[random.below(batch_sizes.size())], seed);
    SCOPED_TRACE(problem.description());
    const Index planned = problem.count + (seed % 4 == 0 ? random.below(30) : 0);
    EXPECT_LT(problem.error_of(problem.train(1, planned)), layer_tolerance)
        << "planned " << planned;
    const Doubles expected = Reference(problem.model.architecture, problem.model.parameters)
                                 .forward(problem.images, false);
    EXPECT_LT(relative_error(problem.infer(2, 1 + random.below(40)), expected), layer_tolerance);
  }
}

TEST(Network, TheGradientCheckSeesANaNInAnyLayer) {
  const Problem problem(behind_a_layer(layer_on({3, 4, 4}, 2, {3, 3})), 2);
  Problem::Result result = problem.train();
  result.gradient.front() = NAN;
  EXPECT_TRUE(std::isnan(problem.error_of(result)));
}

// Each map has a whole tile and part of another along both axes.
TEST(Network, WinogradIsAccurateForEveryKernelAndTile) {
  for (int kernel = 2; kernel <= 9; ++kernel) {
    for (int tile = 2; tile <= 8 && kernel + tile <= 11; ++tile) {
      const Problem problem(
          behind_a_layer(layer_on({16, kernel + tile, kernel + tile}, 13, {kernel, kernel})), 3);
      for (const Extent size : {Extent{tile, tile}, {2, tile}}) {
        engine::Strategy strategy = problem.in_microbatches_of(2);
        strategy.methods[1].tile.reset();
        const Problem::Result direct = problem.train_with(strategy);
        strategy.methods[1].tile = size;
        const Problem::Result result = problem.train_with(strategy);
        EXPECT_LT(problem.error_of(result), layer_tolerance)
            << to_string(size) << " on " << problem.description();
        EXPECT_FALSE(result == direct) << "the tile was ignored";
      }
    }
  }
}

// Wide enough to be cut by filters, channels, taps and bands.
TEST(Network, LargeLayersAreRightAndTheSameAtAnyThreadCount) {
  const std::vector<std::pair<Layer, int>> cases{
      {layer_on({130, 7, 6}, 100, {3, 3}, {1, 1}, {1, 1}), 3},
      {layer_on({132, 6, 6}, 90, {4, 4}, {2, 2}), 16},
      {layer_on({8, 40, 150}, 8, {3, 3}, {1, 1}, {1, 1}), 2},
      {layer_on({16, 90, 100}, 16, {3, 3}, {1, 1}, {1, 1}), 4},
      {layer_on({12, 23, 30}, 20, {5, 5}, {2, 2}, {2, 2}), 32},
      {layer_on({400, 1, 1}, 300, {1, 1}), 24},
      {layer_on({160, 7, 7}, 200, {7, 7}), 1}};
  for (auto [layer, count] : cases) {
    for (const Algorithm algorithm : {Algorithm::direct, Algorithm::winograd}) {
      layer.algorithm = algorithm;
      const Problem problem(behind_a_layer(layer), count);
      const Problem::Result result = problem.train();
      EXPECT_LT(problem.error_of(result),
                algorithm == Algorithm::direct ? layer_tolerance : large_layer_tolerance)
          << problem.description();
      EXPECT_TRUE(problem.train(3) == result) << problem.description();
    }
  }
}

TEST(Network, TheReferenceNetworkIsRightAndTheSameAtAnyThreadCount) {
  for (const auto& [count, planned] : {std::pair{1, 1}, {64, 64}, {37, 64}}) {
    const Problem problem(reference_layers(), count);
    const Problem::Result result = problem.train(1, planned);
    EXPECT_LT(problem.error_of(result), layer_tolerance);
    const Doubles outputs = problem.infer();
    EXPECT_LT(relative_error(outputs, result.outputs), layer_tolerance);
    for (const int threads : {2, 3, 8}) {
      EXPECT_TRUE(problem.train(threads, planned) == result) << threads << " threads";
      EXPECT_TRUE(problem.infer(threads) == outputs) << threads << " threads";
    }
  }
}

TEST(Network, BatchNormAndDropoutAreTheSameAtAnyThreadCount) {
  for (std::uint32_t seed = 0; seed < 12; ++seed) {
    Random random(seed, Purpose::synthetic, 1);
    std::vector layers = seed == 0 ? reference_layers() : random_layers(random, 3);
    layers[0].batch_norm = layers[1].batch_norm = seed % 3 != 1;
    layers[1].dropout = layers[2].dropout = 0.25;
    const Problem problem(layers, 48 + seed, seed);
    const Problem::Result result = problem.train(1, 64);
    for (const int threads : {2, 3, 8})
      EXPECT_TRUE(problem.train(threads, 64) == result) << problem.description();
  }
}

TEST(Network, EveryActivationMatchesTheReferenceWithAndWithoutBatchNorm) {
  for (const Activation kind : every<Activation>()) {
    for (const int filters : {5, 19, 32}) {
      for (const bool batch_norm : {false, true}) {
        Layer layer = layer_on({4, 9, 8}, filters, {3, 2}, {1, 1}, {1, 0});
        layer.activation = kind;
        layer.batch_norm = batch_norm;
        layer.algorithm = Algorithm::direct;
        Problem problem(behind_a_layer(layer), 21);
        for (double& pixel : problem.images) pixel = 4 * static_cast<float>(pixel);
        EXPECT_LT(problem.error_of(problem.train(1, 24)), 3e-6)
            << to_string(kind) << problem.description();
        Reference reference(problem.model.architecture, problem.model.parameters);
        EXPECT_LT(relative_error(problem.infer(), reference.forward(problem.images, false)), 1e-6);
      }
    }
  }
}

TEST(Network, GradientsMatchFiniteDifferencesWithBatchNormAndDropout) {
  std::vector layers{layer_on({2, 7, 6}, 5, {3, 2}, {2, 1}, {1, 1})};
  layers.push_back(layer_on(layers[0].output, 8, {3, 3}));
  layers[0].batch_norm = true;
  layers[0].activation = Activation::gelu;
  layers[1].activation = Activation::tanh;
  layers[0].dropout = layers[1].dropout = 0.3;
  Problem problem(layers, 6);
  const Doubles gradient = problem.train().gradient;
  const auto loss_at = [&](Index index, float change) {
    Problem moved = problem;
    moved.model.parameters.all()[index] += change;
    const Doubles outputs = moved.train().outputs;
    return std::inner_product(outputs.begin(), outputs.end(), moved.output_gradient.begin(), 0.0);
  };
  for (const Index layer : {0, 1}) {
    const LayerSlices& slices = problem.model.parameters.layer(layer);
    for (const Slice slice : {slices.weight, slices.bias, slices.scale, slices.shift}) {
      for (Index i = slice.offset; i < slice.offset + slice.size; i += 1 + slice.size / 8) {
        constexpr float step = 0x1p-8;
        EXPECT_NEAR(gradient[i], (loss_at(i, step) - loss_at(i, -step)) / (2 * step), 0.02) << i;
      }
    }
  }
}

TEST(Network, DropoutRemovesItsShareAndRescalesTheRest) {
  Layer layer = layer_on({1, 40, 40}, 8, {1, 1});
  layer.dropout = 0.25;
  const Problem problem({layer}, 8);
  const Doubles whole = problem.infer();
  const Doubles first = problem.train(1, 0, 1).outputs;
  const Doubles second = problem.train(1, 0, 2).outputs;
  double dropped = 0;
  double dropped_in_both = 0;
  double dropped_in_two_images = 0;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    dropped += first[i] == 0;
    dropped_in_both += first[i] == 0 && second[i] == 0;
    dropped_in_two_images += first[i] == 0 && first[(i + whole.size() / 2) % whole.size()] == 0;
    if (first[i] != 0) {
      ASSERT_NEAR(first[i], whole[i] / 0.75, 1e-5);
    }
  }
  EXPECT_NEAR(dropped / whole.size(), 0.25, 0.006);
  EXPECT_NEAR(dropped_in_both / whole.size(), 0.0625, 0.004);
  EXPECT_NEAR(dropped_in_two_images / whole.size(), 0.0625, 0.005);
}

TEST(Network, DropoutFollowsTheSampleWhateverItsPlaceMicrobatchOrLayout) {
  Layer layer = layer_on({2, 5, 7}, 6, {1, 1});
  layer.dropout = 0.5;
  Problem problem({layer}, 20);
  const Index size = layer.output.size();
  const auto masks = [&](Index microbatch, bool planar) {
    engine::Strategy strategy = problem.in_microbatches_of(microbatch);
    strategy.layouts.back().planar = planar;
    const Doubles outputs = problem.train_with(strategy).outputs;
    std::vector by_sample(20, std::vector<bool>(size));
    for (Index i = 0; i < std::ssize(outputs); ++i)
      by_sample[problem.samples[i / size]][i % size] = outputs[i] == 0;
    return by_sample;
  };
  const auto expected = masks(1, false);
  EXPECT_NE(expected[0], expected[1]);
  for (const Index microbatch : {3, 16, 20}) {
    std::rotate(problem.samples.begin(), problem.samples.begin() + 7, problem.samples.end());
    EXPECT_EQ(masks(microbatch, false), expected);
    EXPECT_EQ(masks(microbatch, true), expected);
  }
}

TEST(Network, TwoLayersDropDifferentUnits) {
  Layer layer = layer_on({1, 60, 60}, 1, {1, 1});
  layer.dropout = 0.5;
  layer.bias = false;
  const Doubles outputs = Problem({layer, layer}, 1).train().outputs;
  EXPECT_NEAR(std::ranges::count(outputs, 0.0) / 3600.0, 0.75, 0.03);
}

TEST(Network, Bf16IsCloseToTheReferenceButCoarserThanF32) {
  std::vector layers = reference_layers();
  for (Layer& layer : layers) layer.algorithm = Algorithm::direct;
  const Problem problem(layers, 16);
  engine::Strategy strategy = problem.in_microbatches_of(16);
  for (engine::Method& method : strategy.methods) method.precision = Precision::bf16;
  const double error = problem.error_of(problem.train_with(strategy, 2));
  EXPECT_GT(error, 5e-4);
  EXPECT_LT(error, 0.03);
}

// The bound that the docs give. Batch norm makes the backward pass transform the kernels again.
TEST(Network, WinogradInBf16HoldsOnEveryTileThatItTakes) {
  for (int kernel = 2; kernel < engine::max_bf16_points; ++kernel) {
    for (int tile = 2; kernel + tile - 1 <= engine::max_bf16_points; ++tile) {
      for (const auto& [channels, images] : {std::pair{32, 3}, {5, 16}}) {
        Layer layer = layer_on({channels, 11, 10}, 19, {kernel, kernel}, {1, 1}, {1, 1});
        layer.batch_norm = tile % 2 == 0;
        const Problem problem(behind_a_layer(layer), images);
        engine::Strategy strategy = problem.in_microbatches_of(16);
        strategy.methods[1] = {Extent{tile, tile}, Precision::bf16};
        const Problem::Result result = problem.train_with(strategy);
        const double error = problem.error_of(result);
        EXPECT_GT(error, 1e-3);
        EXPECT_LT(error, 0.015) << tile << " on " << problem.description();
        EXPECT_TRUE(problem.train_with(strategy, 3) == result);
      }
    }
  }
}

TEST(Network, Bf16GoesToWideLayersAndKeepsTheirTilesSmall) {
  const std::vector layers{layer_on({3, 16, 16}, 256, {3, 3}, {1, 1}, {1, 1}),
                           layer_on({256, 16, 16}, 256, {3, 3}, {1, 1}, {1, 1})};
  const auto methods_in = [&](Precision precision) {
    return engine::choose_strategy(Architecture(layers), 128, {true, precision}).methods;
  };
  EXPECT_EQ(methods_in(Precision::f32)[1].precision, Precision::f32);
  EXPECT_EQ(methods_in(Precision::bf16)[1].precision, Precision::bf16);
  EXPECT_EQ(methods_in(Precision::bf16)[1].tile, (Extent{4, 4}));
}

/// How a wide layer is computed.
std::string algorithm_in(Precision precision) {
  const Architecture architecture({layer_on({256, 8, 8}, 256, {3, 3}, {1, 1}, {1, 1})});
  Parameters parameters(architecture);
  Team team(1);
  return Network(architecture, parameters, Network::Mode::training, 128, team, precision)
      .algorithm(0);
}

TEST(Network, AutomaticPrecisionIsBf16WhereThatIsNative) {
  EXPECT_EQ(algorithm_in(Precision::automatic),
            algorithm_in(has_native_bf16() ? Precision::bf16 : Precision::f32));
}

TEST(Network, Bf16IsRefusedWhereItIsNotNative) {
  if (has_native_bf16()) GTEST_SKIP() << "this processor has native bf16";
  EXPECT_THAT(refusal([] { algorithm_in(Precision::bf16); }),
              ::testing::HasSubstr("precision = f32"));
}

}  // namespace
}  // namespace convnet::testing
