#include "convnet/train/learner.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <stdexcept>

#include "convnet/train/scorer.h"
#include "core/random.h"
#include "engine/arena.h"

namespace convnet {
namespace {

/// A residual block with batch norm on square grey pictures, with three classes.
Model block_model(int side, int filters) {
  const Shape map{filters, side, side};
  const Shape scores{3, side, side};
  const Architecture architecture(
      {{.input = {1, side, side}, .output = map, .kernel = {1, 1}, .batch_norm = true},
       {.input = map,
        .output = map,
        .kernel = {3, 3},
        .padding = {1, 1},
        .activation = Activation::tanh,
        .add = 1},
       {.input = map, .output = scores, .kernel = {1, 1}},
       {.input = scores,
        .output = {3, 1, 1},
        .kernel = {side, side},
        .bias = false,
        .operation = Operation::average_pooling}});
  Model model{architecture, Parameters(architecture), {{0}, {1}}};
  Random random(1, Purpose::synthetic);
  for (const NamedTensor& tensor : named_tensors(architecture)) {
    for (float& value : model.parameters[tensor.slice]) value = random.uniform(0.1, 0.5);
  }
  return model;
}

Dataset ramps_for(const Model& model, Index count) {
  Dataset data{model.architecture.input()};
  data.pixels.resize(count * data.shape.size());
  std::iota(data.pixels.begin(), data.pixels.end(), 0);
  for (Index i = 0; i < count; ++i) data.labels.push_back(i % 3);
  return data;
}

class SmallLearner : public ::testing::Test {
 protected:
  using Batch = std::vector<SampleId>;

  Model model = block_model(5, 4);
  Dataset data = ramps_for(model, 6);
  Recipe recipe{.learning_rate = 0.1, .batch_size = 4};
  Team team{1};
};

TEST_F(SmallLearner, RefusesDataAndModelsThatDoNotFit) {
  Dataset unlabelled = data;
  unlabelled.labels.clear();
  EXPECT_THROW(Learner(model, recipe, unlabelled, 1, team), std::invalid_argument);
  EXPECT_THROW(Learner(model, Recipe{.batch_size = 0}, data, 1, team), std::invalid_argument);
  Model mixed = model;
  mixed.parameters = block_model(5, 3).parameters;
  Model unscaled = model;
  unscaled.normalization = {};
  for (Model* wrong : {&mixed, &unscaled}) {
    EXPECT_THROW(Learner(*wrong, recipe, data, 1, team), std::invalid_argument);
    EXPECT_THROW(Scorer(*wrong, team), std::invalid_argument);
  }
  Scorer scorer(model, team);
  EXPECT_THROW(scorer.load(mixed.parameters), std::invalid_argument);
  EXPECT_THROW(scorer.scores(data, Batch{0, 6}), std::invalid_argument);
  EXPECT_TRUE(scorer.scores(data, Batch{}).empty());
}

TEST_F(SmallLearner, RefusesABadStepAndChangesNothing) {
  recipe.ema = 0.5;
  data.labels[4] = 3;
  data.labels[5] = -1;
  const Model before = model;
  Learner learner(model, recipe, data, 1, team);
  for (const Batch& batch : {Batch{}, {0, 1, 2, 3, 0}, {0, 6}, {0, 4}, {5}})
    EXPECT_THROW(learner.step(0, batch), std::invalid_argument);
  EXPECT_THROW(learner.step(-1, Batch{0}), std::invalid_argument);
  EXPECT_TRUE(model == before);

  const Parameters narrower = block_model(5, 3).parameters;
  model.parameters = narrower;
  EXPECT_THROW(learner.step(0, Batch{0}), std::invalid_argument);
  model = before;
  *learner.state().back().values = narrower;
  EXPECT_THROW(learner.step(0, Batch{0}), std::invalid_argument);
}

TEST_F(SmallLearner, FollowsParametersThatAreAssignedBetweenSteps) {
  Model twin = model;
  Learner steady(twin, recipe, data, 1, team);
  Learner learner(model, recipe, data, 1, team);
  for (Index step = 0; step < 3; ++step) {
    model.parameters = Parameters(model.parameters);
    EXPECT_EQ(learner.step(step, Batch{0, 1, 2}).loss, steady.step(step, Batch{0, 1, 2}).loss);
  }
  EXPECT_TRUE(model == twin);
  EXPECT_FALSE(model == block_model(5, 4));
}

TEST(BytesNeeded, IsWhatALearnerAndAScorerTakeFromTheSystem) {
  if (engine::guards_arenas) GTEST_SKIP() << "AddressSanitizer takes memory of its own";
  const auto resident = [] {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
  };
  Model model = block_model(1000, 8);
  const Dataset data = ramps_for(model, 2);
  const std::vector<SampleId> batch{0, 1};
  const Recipe recipe{.batch_size = 2};
  Team team(1);

  double before = resident();
  Learner learner(model, recipe, data, 1, team);
  learner.step(0, batch);
  EXPECT_NEAR((resident() - before) / Learner::bytes_needed(model.architecture, recipe, 1), 1,
              0.15);
  before = resident();
  Scorer scorer(model, team, 2);
  scorer.scores(data, batch);
  EXPECT_NEAR((resident() - before) / Scorer::bytes_needed(model.architecture, 1, 2), 1, 0.15);
}

TEST(BytesNeeded, IsLessToScoreHugeMapsThanToTrainOnOne) {
  const Architecture architecture = block_model(1000, 64).architecture;
  EXPECT_LT(Scorer::bytes_needed(architecture, 1),
            Learner::bytes_needed(architecture, {.batch_size = 1}, 1));
}

TEST(BytesNeeded, IsLittleMoreThanTheWeightsToScoreHugeKernels) {
  const Shape map{2048, 7, 7};
  const Architecture architecture(
      std::vector(4, Layer{.input = map, .output = map, .kernel = {3, 3}, .padding = {1, 1}}));
  // Transformed for Winograd, they would take nine times their size.
  EXPECT_LT(Scorer::bytes_needed(architecture, 2),
            4 * Parameters::size_for(architecture) + (Index{256} << 20));
}

}  // namespace
}  // namespace convnet
