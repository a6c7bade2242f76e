#include "convnet/model/config.h"

#include <cstdlib>

#include <gmock/gmock.h>

#include "config/limits.h"
#include "convnet/model/build.h"
#include "io/file.h"
#include "support/paths.h"
#include "support/refusal.h"

namespace convnet {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::refusal;

Config fcn_with(std::initializer_list<const char*> assignments) {
  ConfigText text = ConfigText::load("fcn");
  for (const char* assignment : assignments) text.set(assignment);
  return text.resolve();
}

std::string fault_in(const std::string& text) {
  return refusal([&] { ConfigText::parse(text, "my.cfg").resolve(); });
}

const std::string one_layer = "[conv]\nfilters = classes\nsize = full\n";

TEST(Config, NetHoldsDefaultsForHiddenLayersOnly) {
  const Config config =
      fcn_with({"net.batch_norm=true", "net.algorithm=direct", "conv2.activation=gelu"});
  EXPECT_EQ(config.layers[0].activation, Activation::tanh);
  EXPECT_EQ(config.layers[1].activation, Activation::gelu);
  EXPECT_TRUE(config.layers[3].batch_norm);
  EXPECT_EQ(config.layers[4].activation, Activation::linear);
  EXPECT_FALSE(config.layers[4].batch_norm);
  EXPECT_EQ(config.layers[4].algorithm, Algorithm::direct);
}

TEST(Config, DefaultsFollowTheOptimizerUnlessSet) {
  const auto recipe = [](const std::string& keys) {
    return ConfigText::parse(one_layer + "[train]\n" + keys).resolve().recipe;
  };
  EXPECT_EQ(recipe("optimizer = adam").learning_rate, 0.001);
  EXPECT_EQ(recipe("optimizer = adam").weight_decay, 0);
  EXPECT_EQ(recipe("optimizer = AdamW").weight_decay, 0.01);
  const Recipe muon = recipe("nesterov = false\noptimizer = muon");
  EXPECT_EQ(muon.learning_rate, 0.04);
  EXPECT_EQ(muon.momentum, 0.9);
  EXPECT_FALSE(muon.nesterov);
}

TEST(Config, SeedsFollowTheMainOneUnlessSet) {
  const Recipe recipe = fcn_with({"train.order_seed=3", "train.seed=7"}).recipe;
  EXPECT_EQ(recipe.init_seed, 7);
  EXPECT_EQ(recipe.order_seed, 3);
  EXPECT_EQ(recipe.augment_seed, 7);
}

TEST(Config, ResolvedTextMeansTheSame) {
  const Config config = fcn_with(
      {"data.path=a \"b\" #c", "data.size=30x20", "data.transpose=no", "conv1.padding=same",
       "conv2.init=xavier", "conv5.activation=tanh", "net.dropout=0.1", "train.optimizer=muon",
       "train.init_seed=4", "train.l2=1e-7", "augment.scale=0.1"});
  const Config again = ConfigText::parse(to_text(config)).resolve();
  EXPECT_EQ(again.data, config.data);
  EXPECT_EQ(again.recipe, config.recipe);
  EXPECT_EQ(settings(again), settings(config));
  EXPECT_EQ(again.data.path, "a \"b\" #c");
}

TEST(Config, ResolvedTextStillFollowsNetAndSeed) {
  const Config config = ConfigText::parse(to_text(fcn_with({})))
                            .set("net.activation=elu")
                            .set("train.seed=9")
                            .resolve();
  EXPECT_EQ(config.layers[2].activation, Activation::elu);
  EXPECT_EQ(config.recipe.init_seed, 9);
}

TEST(Config, DifferencesNameTheKeys) {
  EXPECT_THAT(differences(fcn_with({}), fcn_with({"conv4.filters=64", "train.learning_rate=1e-1"})),
              ElementsAre("conv4.filters was 87 and is now 64"));
}

TEST(Config, TyposGetTheirLineAndASuggestion) {
  EXPECT_THAT(fault_in("[conv]\nfliters = 3"),
              AllOf(HasSubstr("my.cfg:2"), HasSubstr("'filters'?")));
  EXPECT_THAT(fault_in(one_layer + "activation = rleu"),
              AllOf(HasSubstr("my.cfg:4"), HasSubstr("'relu'?")));
  EXPECT_THAT(fault_in(one_layer + "[trian]"), HasSubstr("'train'?"));
  EXPECT_THAT(fault_in(one_layer + "[train]\nlr = 1"), HasSubstr("'learning_rate'?"));
  EXPECT_THAT(fault_in(one_layer + "epochs = 1"), HasSubstr("belongs in [train]"));
  EXPECT_THAT(fault_in("[conv]\nfilters = many\nsize = 1"), HasSubstr("or 'classes'"));
  EXPECT_THAT(fault_in("[conv]\nfilters = 3"), HasSubstr("needs a value for 'size'"));
  EXPECT_THAT(fault_in(""), HasSubstr("no [conv]"));
  EXPECT_THAT(fault_in(one_layer + "[train]\nepochs=1\n[train]\nepochs=2"),
              HasSubstr("already set"));
}

TEST(Config, PoolingAndDenseLayersGetTheirEquivalent) {
  EXPECT_THAT(fault_in("[maxpool]\nsize = 2"), HasSubstr("[pool] with `type = max`"));
  EXPECT_THAT(fault_in("[dense]\nunits = 2"), HasSubstr("size = full"));
}

TEST(Config, BadOverridesAreRefused) {
  const auto fault = [](const char* assignment) {
    return refusal([&] { fcn_with({assignment}); });
  };
  EXPECT_THAT(fault("conv6.size=1"), HasSubstr("conv1 to conv5"));
  EXPECT_THAT(fault("conv.size=1"), HasSubstr("conv1 to conv5"));
  EXPECT_THAT(fault("epochs=1"), HasSubstr("train.epochs"));
  EXPECT_THAT(fault("train.epochs"), HasSubstr("SECTION.KEY=VALUE"));
  EXPECT_THAT(fault("train.momentum=1"), HasSubstr("below 1"));
  EXPECT_THAT(fault("data.validation=1.5"), HasSubstr("whole number"));
  EXPECT_THAT(fault("conv5.dropout=0.5"), HasSubstr("the scores"));
  EXPECT_THAT(fault("train.freeze=conv1,conv6"), HasSubstr("no layer 'conv6'"));
  EXPECT_THAT(fault("data.folds=1"), HasSubstr("2 or more"));
  EXPECT_THAT(fault("data.fold=2"), HasSubstr("set data.folds too"));
  for (const char* fold : {"data.fold=0", "data.fold=4"}) {
    EXPECT_THAT(refusal([&] { fcn_with({"data.folds=3", fold}); }), HasSubstr("from 1 to 3"));
  }
}

TEST(Config, AListOfFrozenLayersIsReadAsPeopleAndPlansWriteIt) {
  const Config plain = fcn_with({"train.freeze=conv1,conv3"});
  EXPECT_EQ(plain.freeze.size(), 2);
  for (const char* list : {"train.freeze=Conv1, conv3,", "train.freeze=\"conv1, conv3\""}) {
    EXPECT_EQ(to_text(fcn_with({list})), to_text(plain)) << list;
  }
  EXPECT_EQ(to_text(ConfigText::parse(to_text(plain)).resolve()), to_text(plain));
}

TEST(Config, OneOverrideReachesEveryResidualBlock) {
  const Config config = ConfigText::load("resnet20").set("residual.repeat=5").resolve();
  EXPECT_EQ(std::ranges::count(config.layers, 5, &LayerConfig::repeat), 3);
}

TEST(Config, HasALimitOnLayersAndBytes) {
  std::string text;
  for (int i = 0; i <= max_layers; ++i) text += one_layer;
  EXPECT_THAT(fault_in(text), HasSubstr("limit of 1000 layers"));
  const testing::TempFolder folder;
  const auto file = folder.write("big.cfg", std::string(max_config_bytes + 1, '#'));
  EXPECT_THAT(refusal([&] { ConfigText::load(file); }), HasSubstr("limit"));
}

TEST(Config, FilesAreReadAsWindowsSavesThem) {
  const testing::TempFolder folder;
  folder.write("pictures/note", "");
  const auto file = folder.write(
      "my.cfg",
      "\xEF\xBB\xBF[Data]\r\nPath=pictures\r\n[CONV]\r\n  filters=classes \r\n\tsize = Full");
  const Config config = ConfigText::load(file).resolve();
  EXPECT_EQ(config.data.path, folder / "pictures");
  EXPECT_FALSE(config.layers.at(0).size);
}

TEST(Config, AnUnknownNameGetsASuggestion) {
  EXPECT_THAT(refusal([] { ConfigText::load("mlp50"); }), HasSubstr("'mlp500'?"));
  EXPECT_THAT(refusal([] { ConfigText::load("nowhere/fcn.cfg"); }), HasSubstr("no such file"));
}

TEST(Config, EveryShippedExperimentFitsMnist) {
  int count = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(testing::source_folder() / "experiments")) {
    if (file.path().extension() != ".cfg") continue;
    const Config config = ConfigText::load(file.path()).resolve();
    EXPECT_EQ(build_architecture(config, {1, 28, 28}, 10).output(), (Shape{10, 1, 1}))
        << file.path();
    ++count;
  }
  EXPECT_GE(count, 5);
}

TEST(Config, ReferencePageIsCurrent) {
  const auto file = testing::source_folder() / "docs/config.md";
  const std::string page = read_text(file);
  const std::string current = page.substr(0, page.find("\n### [data]")) + key_reference();
  if (std::getenv("CONVNET_UPDATE_DOCS") != nullptr) return write_file(file, current);
  EXPECT_EQ(page, current) << "run this test with CONVNET_UPDATE_DOCS=1 to rewrite the page";
}

}  // namespace
}  // namespace convnet
