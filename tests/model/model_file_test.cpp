#include "convnet/model/model_file.h"

#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "convnet/model/build.h"
#include "convnet/train/scorer.h"
#include "core/random.h"
#include "support/fixtures.h"
#include "support/paths.h"
#include "support/refusal.h"

namespace convnet {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using testing::refusal;

Model small_model() {
  const Config config = ConfigText::parse(
                            "[conv]\nfilters=17\nsize=2x3\npadding=same\nstride=2\n"
                            "batch_norm=true\nbias=false\ndropout=0.1\n"
                            "[conv]\nfilters=classes\nsize=full")
                            .resolve();
  const Architecture architecture = build_architecture(config, {2, 4, 3}, 2);
  Team team(1);
  return {architecture,
          initial_parameters(config, architecture, team),
          {{0.1F, 0.2F}, {0.3F, 0.4F}},
          {"caf\u00E9", "\"<b>\""},
          {.background = 255, .ink_size = 0.7F}};
}

TEST(ModelFile, GivesTheModelBack) {
  const testing::TempFolder folder;
  save_model(folder / model_file_name, small_model());
  EXPECT_TRUE(load_model(folder.path()) == small_model());
}

// Release 0.1.0 trained odd_shapes.cfg with batch norm on odd_noise, and printed these scores.
TEST(ModelFile, OfVersionOneScoresAsItDid) {
  const Model model = load_model(testing::source_folder() / "tests/model/version1.safetensors");
  const Config config = testing::odd_config({"net.batch_norm=true"});
  EXPECT_EQ(model.architecture, build_architecture(config, {3, 13, 11}, 4));
  Team team(1);
  EXPECT_THAT(Scorer(model, team).scores(testing::odd_noise().train.image(0)),
              ::testing::Pointwise(::testing::FloatNear(1e-5F),
                                   {0.5323105F, -0.20500444F, -0.5203618F, -0.39230144F}));
  EXPECT_TRUE(model_from_tensors(to_tensors(model), "m") == model);
}

TEST(ModelFile, HoldsPyTorchsNamesAndOrder) {
  Model model = small_model();
  const auto weights = model.parameters[model.parameters.layer(0).weight];
  std::iota(weights.begin(), weights.end(), 0.0F);
  const auto tensors = to_tensors(model).tensors;
  EXPECT_THAT(tensors, ElementsAre(Key("bn1.bias"), Key("bn1.running_mean"), Key("bn1.running_var"),
                                   Key("bn1.weight"), Key("conv1.weight"), Key("conv2.bias"),
                                   Key("conv2.weight")));
  const Tensor& kernel = tensors.at("conv1.weight");
  EXPECT_THAT(kernel.shape, ElementsAre(17, 2, 2, 3));
  // Filter 16, channel 1, row 0, column 2.
  EXPECT_EQ(kernel.values[((16 * 2 + 1) * 2 + 0) * 3 + 2], ((0 * 3 + 2) * 2 + 1) * 17 + 16);
}

TEST(ModelFile, SaysWhatIsWrongWithIt) {
  const auto fault = [](const auto& damage) {
    TensorFile file = to_tensors(small_model());
    damage(file);
    return refusal([&] { model_from_tensors(file, "m"); });
  };
  const auto with = [&](const char* key, const std::string& text) {
    return fault([&](TensorFile& file) { file.metadata[key] = text; });
  };
  EXPECT_THAT(fault([](TensorFile& file) { file.metadata.clear(); }),
              HasSubstr("no convnet metadata"));
  EXPECT_THAT(fault([](TensorFile& file) { file.tensors.erase("bn1.bias"); }),
              HasSubstr("lacks the tensor bn1.bias"));
  EXPECT_THAT(fault([](TensorFile& file) { file.tensors["conv2.bias"].shape = {1, 2}; }),
              HasSubstr("needs [2]"));
  EXPECT_THAT(fault([](TensorFile& file) { file.tensors["conv2.bias"].values[1] = NAN; }),
              HasSubstr("NaN"));
  EXPECT_THAT(with("format_version", "3"), HasSubstr("format version 3"));
  EXPECT_THAT(with("classes", R"(["a"])"), HasSubstr("names 1 different classes"));
  EXPECT_THAT(with("normalization", R"({"mean":[0,0],"deviation":[1,0]})"),
              HasSubstr("positive deviation"));
  EXPECT_THAT(with("architecture", std::string(100'000, '[')), HasSubstr("nested"));
}

TEST(ModelFile, SurvivesRandomDamage) {
  const std::string whole = encode_safetensors(to_tensors(small_model()));
  Random random(1, Purpose::synthetic);
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = whole;
    bytes[random.below(1200)] = "0919-e[\"\xFF"[random.below(9)];
    // Any exception but an InputError fails the test.
    refused +=
        refusal([&] { model_from_tensors(decode_safetensors(bytes, "m"), "m"); }) != "(accepted)";
  }
  EXPECT_GT(refused, 200);
}

}  // namespace
}  // namespace convnet
