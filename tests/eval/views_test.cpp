#include <gmock/gmock.h>

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "convnet/model/model_file.h"
#include "convnet/train/run.h"
#include "convnet/train/scorer.h"
#include "support/fixtures.h"
#include "support/refusal.h"

namespace convnet::testing {
namespace {

Model model_with_views(const std::vector<std::string>& assignments) {
  const Config config = odd_config(assignments);
  Team team(1);
  return initial_model(config, prepared(odd_noise(), config), team);
}

/// A crop of the pictures padded by reflection, then perhaps mirrored.
std::vector<std::uint8_t> view_of(const Dataset& data, int shift, bool mirrored) {
  const auto [channels, height, width] = data.shape;
  const auto reflected = [](int at, int size) {
    return size - 1 - std::abs(size - 1 - std::abs(at));
  };
  std::vector<std::uint8_t> pixels;
  for (Index i = 0; i < std::ssize(data.pixels); ++i) {
    const int x = static_cast<int>(i / channels % width);
    const int y = static_cast<int>(i / channels / width % height);
    const int from = reflected(y + shift, height) * width +
                     reflected((mirrored ? width - 1 - x : x) + shift, width);
    pixels.push_back(data.image(i / data.shape.size())[Index{from} * channels + i % channels]);
  }
  return pixels;
}

TEST(Views, ScoresAreTheWeightedMeanOverThem) {
  const Dataset data = odd_bands(5, 0).train;
  Team team(2, 2);
  Scorer scorer(model_with_views({"augment.test_flip=true", "augment.test_translate=2"}), team);
  const std::vector<float> found = scorer.scores(data.pixels);
  scorer.set_views({});
  std::vector<float> expected(found.size());
  for (const int shift : {-2, 0, 2}) {
    for (const bool mirrored : {false, true}) {
      const std::vector<float> scores = scorer.scores(view_of(data, shift, mirrored));
      for (std::size_t i = 0; i < scores.size(); ++i)
        expected[i] += scores[i] / (shift == 0 ? 4 : 8);
    }
  }
  EXPECT_THAT(found, ::testing::Pointwise(::testing::FloatNear(1e-5F), expected));
}

TEST(Views, StayWithTheModelFile) {
  const Model model = model_with_views({"augment.test_translate=3"});
  TensorFile file = to_tensors(model);
  EXPECT_EQ(model_from_tensors(file, "m").views, (Views{false, 3}));
  file.metadata["views"] = R"({"flip":true,"translate":-1})";
  EXPECT_THAT(refusal([&] { model_from_tensors(file, "m"); }), ::testing::HasSubstr("translate"));
}

TEST(Views, OneMapIsTheSameAsAmongAllAndIgnoresThem) {
  const Dataset data = odd_bands(3, 0).train;
  Team team(1);
  Scorer scorer(model_with_views({"augment.test_flip=true"}), team);
  const auto all = scorer.maps(data.pixels);
  for (MapId map = 1; map <= 4; ++map) EXPECT_EQ(scorer.map(data.pixels, map), all[map - 1]);
  EXPECT_FLOAT_EQ(scorer.map(data.pixels, 0).back(), data.pixels.back() / 255.0F);
  EXPECT_THROW(scorer.map(data.pixels, 5), std::invalid_argument);
  scorer.set_views({});
  EXPECT_EQ(scorer.scores(data.pixels), all.back());
}

}  // namespace
}  // namespace convnet::testing
