#include "convnet/model/build.h"

#include <cmath>

#include <gmock/gmock.h>

#include "support/refusal.h"

namespace convnet {
namespace {

using ::testing::HasSubstr;
using testing::refusal;

/// `first` describes the first of two layers.
Config two_layers(const std::string& first) {
  return ConfigText::parse("[conv]\n" + first + "\n[conv]\nfilters = classes\nsize = full")
      .resolve();
}

std::vector<float> first_weights(const std::string& first, Shape input, int threads = 1) {
  const Config config = two_layers(first);
  Team team(threads);
  const Parameters parameters =
      initial_parameters(config, build_architecture(config, input, 3), team);
  const auto weights = parameters[parameters.layer(0).weight];
  return {weights.begin(), weights.end()};
}

TEST(Build, TheReferenceNetworkHasItsPublishedSize) {
  const Architecture net = build_architecture(ConfigText::load("fcn").resolve(), {1, 28, 28}, 10);
  EXPECT_EQ(net.layers()[0].output, (Shape{6, 12, 12}));
  EXPECT_EQ(net.layers()[3].output, (Shape{87, 5, 5}));
  EXPECT_EQ(parameter_count(net), 71'502);
  EXPECT_EQ(multiply_adds(net), 1'381'698);
  EXPECT_THAT(layer_table(net), ::testing::ContainsRegex("total +71,502 +1,381,698"));
  EXPECT_EQ(with_input(net, {100, 61}).output(), (Shape{10, 37, 17}));
}

TEST(Build, SizesArePyTorchs) {
  const auto first = [](const std::string& keys) {
    return build_architecture(two_layers("filters = 2\n" + keys), {3, 17, 12}, 3).layers()[0];
  };
  EXPECT_EQ(first("size=3x2\nstride=2x3\npadding=1x2\ndilation=2").output, (Shape{2, 8, 5}));
  EXPECT_EQ(first("size=3\nstride=2\npadding=same").output, (Shape{2, 9, 6}));
  const Layer even = first("size=4x3\npadding=same");
  EXPECT_EQ(even.output, (Shape{2, 17, 12}));
  EXPECT_EQ(even.padding, (Extent{1, 1}));
  EXPECT_EQ(even.extra_padding, (Extent{1, 0}));
  EXPECT_EQ(first("size=full\ndilation=2").kernel, (Extent{9, 6}));
}

TEST(Build, AStackThatDoesNotFitSaysWhatWould) {
  const auto fault = [](Shape input, const char* assignment) {
    return refusal(
        [&] { build_architecture(ConfigText::load("fcn").set(assignment).resolve(), input, 10); });
  };
  EXPECT_THAT(fault({3, 32, 32}, "conv5.size=5"), HasSubstr("size = 7x7 (or size = full)"));
  EXPECT_THAT(fault({1, 28, 28}, "conv5.size=6"), HasSubstr("the largest that does is 5x5"));
  EXPECT_THAT(fault({1, 28, 28}, "conv5.filters=9"), HasSubstr("filters = classes"));
}

TEST(Build, AMisfitNamesThePicturesThatWouldFitAndAnyOverride) {
  const auto refusal_on = [](const ConfigText& text, Shape input) {
    return refusal([&] { build_architecture(text.resolve(), input, 10); });
  };
  ConfigText fcn = ConfigText::load("fcn");
  EXPECT_THAT(refusal_on(fcn, {3, 240, 320}), HasSubstr("--set data.size=28x28"));
  EXPECT_THAT(refusal_on(fcn, {1, 8, 8}), HasSubstr("--set data.size=28x28"));
  fcn.set("conv3.size=30x3");
  EXPECT_THAT(refusal_on(fcn, {1, 28, 28}), HasSubstr("with size = 30x3 from --set"));
  EXPECT_THAT(refusal_on(fcn, {1, 28, 28}), HasSubstr("--set data.size=82x28"));
  EXPECT_EQ(build_architecture(fcn.resolve(), {1, 82, 28}, 10).output().area(), 1);
}

TEST(Build, SizesPastTheLimitsAreRefused) {
  const auto fault = [](const std::string& keys) {
    return refusal([&] { build_architecture(two_layers(keys), {1, 100, 100}, 10); });
  };
  EXPECT_THAT(fault("filters=100000\nsize=full"), HasSubstr("limit of 250000000 parameters"));
  EXPECT_THAT(fault("filters=100000\nsize=1"), HasSubstr("past the limits"));
  EXPECT_THAT(fault("filters=1\nsize=1\npadding=32768"), HasSubstr("past the limits"));
  EXPECT_THAT(fault("filters=1\nsize=32768\ndilation=32768\npadding=same"),
              HasSubstr("does not fit"));
}

TEST(Initialization, HasTheStatedSpread) {
  // Fan-in is 5 * 5 * 8 = 200. Fan-out is 25 * 100, or 100 for a dense layer.
  const std::vector<std::pair<std::string, double>> variances{
      {"size=5", 2.0 / 200},
      {"size=5\nactivation=tanh", 1.0 / 200},
      {"size=5\ninit=he\nactivation=tanh\ninit_gain=3", 18.0 / 200},
      {"size=5\ninit=lecun", 1.0 / 200},
      {"size=5\ninit=xavier", 2.0 / (200 + 2500)},
      {"size=full\ninit=xavier", 2.0 / (200 + 100)},
      {"size=5\ninit=uniform", 1.0 / 3},
      {"size=5\ninit=normal", 1}};
  for (const auto& [keys, variance] : variances) {
    double sum = 0;
    double squares = 0;
    for (const double weight : first_weights("filters=100\n" + keys, {8, 5, 5})) {
      sum += weight;
      squares += weight * weight;
    }
    EXPECT_NEAR(sum / 20'000, 0, 0.03 * std::sqrt(variance)) << keys;
    EXPECT_NEAR(squares / 20'000, variance, 0.04 * variance) << keys;
  }
}

TEST(Initialization, OrthogonalIsSoAlongTheShorterSide) {
  constexpr int fan_in = 18;
  for (const int filters : {7, 18, 40}) {
    const auto weights = first_weights(
        fmt::format("filters={}\nsize=3\ninit=orthogonal\ninit_gain=2", filters), {2, 3, 3});
    const auto at = [&](int vector, int i) {
      return filters < fan_in ? weights[i * filters + vector] : weights[vector * filters + i];
    };
    for (int a = 0; a < std::min(filters, fan_in); ++a) {
      for (int b = 0; b <= a; ++b) {
        double product = 0;
        for (int i = 0; i < std::max(filters, fan_in); ++i) product += at(a, i) * at(b, i);
        ASSERT_NEAR(product, a == b ? 4 : 0, 1e-5);
      }
    }
  }
}

TEST(Initialization, IdentityPassesEachGroupsChannelsAndDrawsTheOtherFilters) {
  // Each group has 2 channels and 3 filters. The centre of 3x2 is tap 3, as in PyTorch.
  const auto weights =
      first_weights("filters=6\ngroups=2\nsize=3x2\ninit=identity\ninit_gain=2", {4, 3, 3});
  for (int i = 0; i < 12 * 6; ++i) {
    const int place = i % 6 % 3;
    if (place < 2) {
      EXPECT_EQ(weights[i], i / 6 == 3 * 2 + place ? 2 : 0) << i;
    } else {
      EXPECT_NE(weights[i], 0);
      EXPECT_LE(std::abs(weights[i]), 2 / std::sqrt(12));
    }
  }
}

TEST(Initialization, DoesNotDependOnTheTeam) {
  for (const std::string init : {"he", "orthogonal"}) {
    const std::string keys = "filters=60\nsize=5\ninit=" + init;
    EXPECT_EQ(first_weights(keys, {8, 5, 5}, 1), first_weights(keys, {8, 5, 5}, 3));
  }
}

}  // namespace
}  // namespace convnet
