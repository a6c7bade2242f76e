#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "convnet/train/run.h"
#include "convnet/train/scorer.h"
#include "support/fixtures.h"
#include "support/refusal.h"

namespace convnet::testing {
namespace {

Model whitened(std::vector<std::string> assignments, int threads = 1) {
  assignments.insert(assignments.begin(), {"conv1.init=whiten", "conv1.activation=linear"});
  const Config config = odd_config(assignments);
  Team team(threads, threads);
  return initial_model(config, prepared(odd_bands(20, 0), config), team);
}

// With W'MW = I - eps W'W and orthogonal filters, they are M's eigenvectors at the right scale.
TEST(Whitening, GivesUncorrelatedOutputsOfUnitSizeAndThenTheirNegatives) {
  constexpr int components = 18;
  constexpr int filters = 2 * components + 1;
  const Model model = whitened({"conv1.filters=37", "conv1.init_gain=2"});
  Team team(1);
  const std::vector<float> outputs = Scorer(model, team).map(odd_bands(20, 0).train.pixels, 1);
  const std::span weights = model.parameters[model.parameters.layer(0).weight];
  const auto product = [](std::span<const float> rows, int a, int b) {
    double sum = 0;
    for (std::size_t row = 0; row < rows.size(); row += filters)
      sum += rows[row + a] * rows[row + b];
    return sum;
  };
  const double windows = static_cast<double>(outputs.size()) / filters;
  for (int a = 0; a < components; ++a) {
    for (int b = 0; b < a; ++b) {
      ASSERT_NEAR(product(outputs, a, b) / windows, 0, 1e-3);
      ASSERT_NEAR(product(weights, a, b), 0, 1e-3);
    }
    EXPECT_NEAR(product(outputs, a, a) / windows + 5e-4 * product(weights, a, a), 4, 1e-3);
    EXPECT_EQ(weights[a + components], -weights[a]);
    EXPECT_GE(product(weights, a, a), product(weights, std::max(a - 1, 0), std::max(a - 1, 0)));
  }
  EXPECT_GT(product(weights, filters - 1, filters - 1), 0);
}

TEST(Whitening, DoesNotDependOnTheTeam) { EXPECT_TRUE(whitened({}, 1) == whitened({}, 3)); }

TEST(Whitening, IsRefusedWhereItCannotWork) {
  using ::testing::HasSubstr;
  EXPECT_THAT(refusal([] { whitened({"conv2.init=whiten"}); }), HasSubstr("reads the input"));
  EXPECT_THAT(refusal([] { whitened({"conv1.size=10"}); }), HasSubstr("10x10x3 has 300"));
}

}  // namespace
}  // namespace convnet::testing
