#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "engine/network.h"
#include "engine/problem.h"
#include "engine/random_graphs.h"

namespace convnet::testing {
namespace {

/// Errors add up over a few layers, and batch norm magnifies them.
constexpr double graph_tolerance = 1e-4;

Layer pooling_on(Shape input, Operation operation, Extent kernel, Extent stride,
                 Extent padding = {}) {
  Layer layer = layer_on(input, input.channels, kernel, stride, padding);
  layer.operation = operation;
  layer.bias = false;
  return layer;
}

/// Whether no maximum is so close that rounding could choose another.
bool is_decided(const Problem& problem) {
  Reference reference(problem.model.architecture, problem.model.parameters, problem.frozen);
  reference.forward(problem.images, true);
  return reference.closest_call > 5e-5;
}

void expect_right_at_any_thread_count(const Problem& problem, const engine::Strategy& strategy) {
  SCOPED_TRACE(problem.description());
  const Problem::Result result = problem.train_with(strategy);
  EXPECT_LT(problem.error_of(result), graph_tolerance)
      << "microbatches of " << strategy.batching.images;
  for (const int workers : {2, 5})
    EXPECT_TRUE(problem.train_with(strategy, workers) == result) << workers << " workers";
}

class RandomGraphs : public ::testing::TestWithParam<Algorithm> {};

TEST_P(RandomGraphs, MatchTheReferenceAndGiveTheSameBitsAtAnyThreadCount) {
  constexpr std::array counts{1, 2, 3, 5, 7, 16, 19};
  std::map<std::string, int> met;
  for (std::uint32_t seed = 0; seed < 70; ++seed) {
    Random random(seed, Purpose::synthetic, static_cast<std::uint32_t>(GetParam()));
    std::vector layers = random_graph(random, 2 + seed % 5);
    for (Layer& layer : layers) layer.algorithm = GetParam();
    const Problem problem(layers, counts[random.below(counts.size())], seed);
    if (!is_decided(problem)) continue;
    expect_right_at_any_thread_count(
        problem, problem.in_microbatches_of(counts[random.below(counts.size())]));

    const Doubles expected = Reference(problem.model.architecture, problem.model.parameters)
                                 .forward(problem.images, false);
    const Index planned = 1 + random.below(40);
    const Doubles outputs = problem.infer(1, planned);
    EXPECT_LT(relative_error(outputs, expected), graph_tolerance) << problem.description();
    EXPECT_EQ(problem.infer(5, planned), outputs) << problem.description();

    for (MapId latest = 0; const Layer& layer : layers) {
      ++met[std::string(to_string(layer.operation))];
      met["branch"] += layer.from != latest++;
      met["add"] += layer.add.has_value();
      met["add of the map that is read"] += layer.add == layer.from;
      met[engine::is_depthwise(layer) ? "depthwise" : "groups"] += layer.groups > 1;
    }
  }
  EXPECT_EQ(met.size(), every<Operation>().size() + 5);
  for (const auto& [what, times] : met) EXPECT_GE(times, 5) << what;
}

INSTANTIATE_TEST_SUITE_P(Each, RandomGraphs, ::testing::ValuesIn(every<Algorithm>()),
                         [](const auto& test) { return std::string(to_string(test.param)); });

TEST(Graph, FrozenLayersGetNoGradientAndKeepTheirStatistics) {
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    Random random(seed, Purpose::synthetic, 7);
    Problem problem(random_graph(random, 2 + seed % 4), 5, seed);
    const Parameters& before = problem.model.parameters;
    for (Index layer = 0; layer < before.layer_count(); ++layer)
      problem.frozen.push_back(random.below(2) == 0);
    if (!is_decided(problem)) continue;
    expect_right_at_any_thread_count(problem, problem.in_microbatches_of(2));
    const Parameters after = problem.train().parameters;
    for (Index layer = 0; layer < before.layer_count(); ++layer) {
      const Slice mean = before.layer(layer).running_mean;
      EXPECT_EQ(std::ranges::equal(before[mean], after[mean]),
                problem.frozen[layer] || mean.size == 0);
    }
  }
}

TEST(Graph, NothingGoesBackwardBehindTheFirstLayerThatLearns) {
  const Shape map{8, 6, 6};
  std::vector layers(3, layer_on(map, 8, {3, 3}, {1, 1}, {1, 1}));
  for (Layer& layer : layers) layer.batch_norm = true;
  const Architecture architecture(layers);
  Parameters parameters(architecture);
  Team team(1);
  Network network(architecture, parameters, Network::Mode::training, 4, team, Precision::f32,
                  {true, false, true});
  std::vector<std::pair<Index, std::string_view>> products;
  for (const RoutineTime& routine : network.routines()) {
    if (routine.multiply_adds > 0 && routine.name != "matmul")
      products.emplace_back(routine.layer, routine.name);
  }
  EXPECT_EQ(products, (decltype(products){{2, "input gradient"}, {1, "weight gradient"}}));
}

// Large enough for every routine to be cut into pieces, which workers share.
TEST(Graph, LargeBlocksAreRightAndTheSameAtAnyThreadCount) {
  for (const auto& [channels, images] : {std::pair{48, 3}, {6, 16}}) {
    const Shape map{channels, 24, 22};
    std::vector layers{
        layer_on({2, 24, 22}, channels, {1, 1}), layer_on(map, channels, {3, 3}, {1, 1}, {1, 1}),
        layer_on(map, channels, {3, 3}, {1, 1}, {1, 1}), layer_on(map, channels, {1, 1}),
        pooling_on(map, Operation::average_pooling, {3, 3}, {2, 2}, {1, 1})};
    layers[1].groups = channels > 16 ? channels : 1;
    layers[2].groups = 3;
    layers[2].batch_norm = true;
    layers[2].activation = Activation::gelu;
    layers[2].add = 1;
    layers[3].add = 3;
    layers[2].algorithm = channels > 16 ? Algorithm::winograd : Algorithm::direct;
    const Problem problem(layers, images);
    expect_right_at_any_thread_count(problem, problem.in_microbatches_of(images));
  }
}

// Small whole numbers are exact in any precision, and many of them are tied.
TEST(Graph, LargeMaxPoolingBreaksTiesLikeTheReference) {
  for (const Index images : {1, 16}) {
    std::vector layers{layer_on({2, 40, 41}, 3, {1, 1}),
                       pooling_on({3, 40, 41}, Operation::max_pooling, {3, 3}, {2, 1}, {1, 1})};
    layers[0].bias = false;
    Problem problem(layers, images);
    for (double& pixel : problem.images) pixel = std::round(pixel);
    std::ranges::fill(problem.model.parameters[{0, 6}], 1.0F);
    expect_right_at_any_thread_count(problem, problem.in_microbatches_of(images));
  }
}

TEST(Graph, AFlatLayerAddsToTheGradientOfAMapThatOthersRead) {
  const Shape map{6, 4, 3};
  std::vector layers{layer_on({2, 4, 3}, 6, {1, 1}), layer_on(map, 6, {3, 3}, {1, 1}, {1, 1}),
                     layer_on(map, 10, {4, 3}), layer_on(map, 10, {4, 3})};
  layers[1].add = 1;
  layers[2].from = 1;
  layers[3].from = 2;
  layers[3].add = 3;
  // 64 images make a planar map's columns 768 floats long, which would otherwise have gaps.
  const Problem problem(layers, 70);
  for (const Index images : {1, 64})
    expect_right_at_any_thread_count(problem, problem.in_microbatches_of(images));
}

TEST(Graph, InferenceNeedsNoMoreMemoryForMoreBlocks) {
  const auto bytes_for = [](int blocks, Network::Mode mode) {
    const Shape map{16, 64, 64};
    std::vector<Layer> layers(2L * blocks, layer_on(map, 16, {1, 1}));
    for (Index block = 0; block < blocks; ++block) layers[2 * block + 1].add = 2 * block;
    return Network::bytes_needed(Architecture(layers), mode, 1, 1);
  };
  EXPECT_EQ(bytes_for(20, Network::Mode::inference), bytes_for(2, Network::Mode::inference));
  constexpr Index map_bytes = Index{4} * 16 * 64 * 64;
  // Beside its 41 maps, training needs room for a few gradients and the weights.
  EXPECT_LT(bytes_for(20, Network::Mode::training), (41 + 6) * map_bytes);
}

}  // namespace
}  // namespace convnet::testing
