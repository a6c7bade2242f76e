#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "convnet/train/learner.h"
#include "convnet/train/run.h"
#include "support/fixtures.h"

namespace convnet::testing {
namespace {

struct OptimizerTest : ::testing::Test {
  void start(const std::vector<std::string>& assignments) {
    config = odd_config(assignments);
    data = prepared(odd_noise(), config);
  }

  Config config;
  RunData data;
  Team team{1};
  const std::vector<SampleId> batch{0, 1, 2, 3, 4, 5};
};

TEST_F(OptimizerTest, BesideMuonSgdHasItsOwnRatesAndMomentum) {
  start({"conv1.batch_norm=true", "train.optimizer=muon", "train.aux_optimizer=sgd",
         "train.sgd_learning_rate=0.02", "train.sgd_momentum=0.7", "train.bias_rate_factor=30",
         "train.l2=0.5", "train.learn_batch_norm_scale=false"});
  Model model = initial_model(config, data, team);
  Learner learner(model, config.recipe, *data.train.data, 1, team);
  const LayerSlices first = model.parameters.layer(0);
  const LayerSlices head = model.parameters.layer(3);
  std::vector<double> velocity(model.parameters.all().size());
  for (Index step = 0; step < 3; ++step) {
    const Parameters before = model.parameters;
    learner.step(step, batch);
    for (const Slice slice : {head.weight, head.bias, first.shift}) {
      const double factor = slice == head.weight ? 1 : 30;
      for (Index i = slice.offset; i < slice.offset + slice.size; ++i) {
        const double gradient = learner.gradient().all()[i] + 0.5 / factor * before.all()[i];
        velocity[i] = 0.7 * velocity[i] + gradient;
        ASSERT_NEAR(model.parameters.all()[i],
                    before.all()[i] - 0.02 * factor * (gradient + 0.7 * velocity[i]), 1e-6);
      }
    }
    for (const float scale : model.parameters[first.scale]) ASSERT_EQ(scale, 1);
  }
}

TEST_F(OptimizerTest, NormalizedKernelsDoNotDecay) {
  const auto kernel_after_a_step = [&](const std::string& decay) {
    start({"train.optimizer=muon", "train.muon_normalize=true", decay});
    Model model = initial_model(config, data, team);
    Learner(model, config.recipe, *data.train.data, 1, team).step(0, batch);
    const auto weights = model.parameters[model.parameters.layer(1).weight];
    return std::vector(weights.begin(), weights.end());
  };
  EXPECT_EQ(kernel_after_a_step("train.l2=0"), kernel_after_a_step("train.l2=3"));
}

TEST_F(OptimizerTest, FrozenLayersNeitherMoveNorCountInClipping) {
  start({"train.clip=0.01", "train.learning_rate=1"});
  config.recipe.frozen = {true, false, true, false};
  Model model = initial_model(config, data, team);
  const Parameters before = model.parameters;
  Learner(model, config.recipe, *data.train.data, 1, team).step(0, batch);
  std::vector<double> squares(4);
  for (const NamedTensor& tensor : named_tensors(model.architecture)) {
    for (Index i = 0; i < tensor.slice.size; ++i)
      squares[tensor.layer] +=
          std::pow(model.parameters[tensor.slice][i] - before[tensor.slice][i], 2);
  }
  EXPECT_EQ(squares[0] + squares[2], 0);
  EXPECT_NEAR(std::sqrt(squares[1] + squares[3]), 0.01, 1e-6);
}

}  // namespace
}  // namespace convnet::testing
