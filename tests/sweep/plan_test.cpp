#include "sweep/plan.h"

#include <gmock/gmock.h>

#include "support/refusal.h"
#include "sweep/grid.h"
#include "sweep/tiny_sweep.h"

namespace convnet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> arm_names(const Plan& plan) {
  std::vector<std::string> names;
  names.reserve(plan.arms.size());
  for (const Arm& arm : plan.arms) names.push_back(arm.name);
  return names;
}

TEST(Plan, ArmsAreEveryCombination) {
  const TinySweepFolder folder;
  const Plan plan = read_plan(folder.plan(
      "seeds = 7\nmargin = 0.25\n[set]\ntrain.epochs = 9\n"
      "[vary]\nnet.activation = tanh, relu\nconv1.filters = 3,5\ntrain.momentum = 0.5\n"));
  EXPECT_EQ(plan.seeds, 7);
  EXPECT_DOUBLE_EQ(plan.margin, 0.0025);
  EXPECT_THAT(arm_names(plan), ElementsAre("tanh, conv1.filters=3", "tanh, conv1.filters=5",
                                           "relu, conv1.filters=3", "relu, conv1.filters=5"));
  const Config config = plan.arms[1].config.resolve();
  EXPECT_EQ(config.layers[0].activation, Activation::tanh);
  EXPECT_EQ(config.layers[0].filters, 5);
  EXPECT_EQ(config.recipe.epochs, 9);
  EXPECT_EQ(config.recipe.momentum, 0.5);
}

TEST(Plan, WholeArchitecturesVaryFromEitherSection) {
  const TinySweepFolder folder;
  for (const char* section : {"sweep", "vary"}) {
    const Plan plan =
        read_plan(folder.write("a.sweep", fmt::format("[{}]\narch = tiny.cfg, wide", section)));
    EXPECT_THAT(arm_names(plan), ElementsAre("tiny.cfg", "wide"));
    EXPECT_EQ(plan.arms[1].config.resolve().layers[0].filters, 8);
  }
}

TEST(Plan, QuotesMayWrapAListOrAFileName) {
  const TinySweepFolder folder;
  folder.write("a, b.cfg", contents_of(folder / "wide.cfg"));
  const Plan plan =
      read_plan(folder.plan("[vary]\narch = 'a, b.cfg'\nnet.activation = 'tanh, relu'"));
  EXPECT_THAT(arm_names(plan), ElementsAre("tanh", "relu"));
  EXPECT_EQ(plan.arms[0].config.resolve().layers[0].filters, 8);
}

TEST(Plan, OverridesReachThePlanAndTheConfig) {
  const TinySweepFolder folder;
  const std::vector overrides{parse_assignment("sweep.seeds=40", "--set"),
                              parse_assignment("vary.net.activation=gelu, elu", "--set"),
                              parse_assignment("train.epochs=1", "--set")};
  const Plan plan =
      read_plan(folder.plan("seeds = 2\n[set]\ntrain.epochs = 9\n[vary]\nnet.activation = tanh\n"),
                overrides);
  EXPECT_EQ(plan.seeds, 40);
  EXPECT_THAT(arm_names(plan), ElementsAre("gelu", "elu"));
  EXPECT_EQ(plan.arms[0].config.resolve().recipe.epochs, 1);
}

TEST(Plan, RefusalsNameTheLineAndTheCause) {
  const TinySweepFolder folder;
  std::string many = "1";
  for (int i = 2; i <= 200; ++i) many += fmt::format(", {}", i);
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"seed = 3", "test.sweep:3: [sweep] has no key 'seed'; did you mean 'seeds'?"},
           {"seeds = 1, 2, 3", "how many seeds"},
           {"seeds = 0", "from 1 to"},
           {"reseed = weights", "choose from all, init, order, augment"},
           {"[train]\nepochs = 1", "in [set]"},
           {"[vary]\nnet.activaton = tanh, relu", "test.sweep:4"},
           {"[vary]\nnet.activation =", "expected a list"},
           {"[vary]\ntrain.l2 = 0.1, 1e-1", "listed twice"},
           {"[vary]\ntrain.l2 = 0,1, 0,2", "comma between digits"},
           {"[tune]\ntrain.l2 = 0,05", "comma between digits"},
           {"[vary]\ndata.limit = 1,000,2,500", "comma between digits"},
           {"[vary]\ntrain.seed = 1, 2", "varies train.seed itself"},
           {"reseed = init\n[vary]\ntrain.init_seed = 1, 2", "varies this key already"},
           {"[vary]\ntrain.l2 = 0, 1\n[tune]\ntrain.l2 = 2, 3", "already listed"},
           {"[set]\ntrain.l2 = 0\n[vary]\ntrain.l2 = 2, 3", "--set vary.train.l2="},
           {"[tune]\ndata.validation = 10, 20", "list this in [vary]"},
           {"metric = f1", "choose from accuracy, loss, balanced_accuracy, auc"},
           {"folds = 1", "from 2 to"},
           {"folds = 3\n[vary]\ndata.fold = 1, 2", "the sweep sets data.fold itself"},
           {"compare = net.init\n[vary]\ntrain.l2 = 0, 1", "one of pairs, first, none, train.l2;"},
           {"[vary]\ntrain.l2 = 0..1", "a range goes in [tune]"},
           {"[tune]\ntrain.l2 = 0..1", "test.sweep:4: train.l2 is a range, so [tune] must say"},
           {"[tune]\ntrain.l2 = 0, 1\ntrials = 4", "goes with a range"},
           {"[tune]\ntrials = 4\ntrain.l2 = 1..0.1", "from a lower number to a higher"},
           {"[tune]\ntrials = 4\ntrain.l2 = log 0..1", "must start above 0"},
           {"[tune]\ntrials = 4\ntrain.l2 = 0.01...1", "a range of two numbers"},
           {"[tune]\ntrials = 4\ntrain.l2 = 0,1..0,5", "a range of two numbers"},
           {"[tune]\ntrials = 4\ntrain.l2 = 1..inf", "a range of two numbers"},
           {"[tune]\ntrials = 4\ntrain.l2 = log 0.1, 1", "a range of two numbers"},
           {"[tune]\ntrials = 4\ntrain.momentum = 0..1.5", "test.sweep:5"},
           {"[tune]\ntrials = 4\nconv7.dropout = 0..0.5", "'conv7' is not a layer"},
           {"folds = 3\n[tune]\ntrain.l2 = 0, 1\nfinalists = 2", "or set score = test"},
           {"[vary]\narch = tiny.cfg, missing.cfg", "missing.cfg"},
           {"seeds = 100000\n[vary]\ntrain.l2 = 0, 1", "200000 runs, more than the limit"},
           {fmt::format("[vary]\ntrain.l2 = {0}\ntrain.clip = {0}", many), "40000 arms"}}) {
    EXPECT_THAT(refusal([&folder, &text = text] { read_plan(folder.plan(text)); }),
                HasSubstr(message))
        << text;
  }
}

TEST(Plan, ShippedPlansResolve) {
  for (const char* name : {"tanh_vs_relu", "weight_seeds", "init_vs_activation", "trainability",
                           "stride_vs_pooling"}) {
    const Plan plan = read_plan(name);
    EXPECT_GE(plan.arms.size(), 2) << name;
    for (const Arm& arm : plan.arms) EXPECT_NO_THROW(arm.config.resolve()) << name;
  }
}

TEST(Plan, PlansAboutTheReferenceNetworkKeepItsRecipe) {
  const std::string reference = to_text(ConfigText::load("fcn").resolve());
  for (const char* name : {"tanh_vs_relu", "weight_seeds"}) {
    EXPECT_EQ(to_text(read_plan(name).arms[0].config.resolve()), reference) << name;
  }
}

TEST(Grid, GrowsByItsOwnStepOrFactor) {
  const auto beyond = [](std::vector<std::string> values, const std::string& value) {
    return value_beyond({"key", std::move(values)}, value).value_or("none");
  };
  EXPECT_EQ(beyond({"0.1", "0.2", "0.4"}, "0.4"), "0.8");
  EXPECT_EQ(beyond({"0.05", "0.0125", "0.025"}, "0.0125"), "0.00625");
  EXPECT_EQ(beyond({"0.1", "0.2", "0.4"}, "0.2"), "none");
  EXPECT_EQ(beyond({"0.1", "0.2", "0.3"}, "0.3"), "0.4");
  EXPECT_EQ(beyond({"0.1", "0.2", "0.3"}, "0.1"), "0.05");
  EXPECT_EQ(beyond({"0", "1e-4", "1e-3"}, "1e-3"), "0.01");
  EXPECT_EQ(beyond({"0", "1e-4", "1e-3"}, "0"), "none");
  EXPECT_EQ(beyond({"20", "30"}, "20"), "13");
  EXPECT_EQ(beyond({"sgd", "adam"}, "sgd"), "none");
}

TEST(Grid, FolderNamesAreSafeAndDistinct) {
  EXPECT_EQ(folder_name("relu, init_gain=0.5"), "relu,init_gain=0.5");
  std::set<std::string> seen;
  for (const std::string& name :
       std::vector<std::string>{"", ".", "..", "../x", "a/b", "a_b", "a b", "a,b", "a, b", "-rf",
                                std::string(300, 'x'), std::string(301, 'x')}) {
    const std::string safe = folder_name(name);
    EXPECT_TRUE(seen.insert(safe).second) << name;
    EXPECT_THAT(safe, ::testing::MatchesRegex("[a-z_@][a-z0-9_.,@]{0,130}"));
  }
}

}  // namespace
}  // namespace convnet::testing
