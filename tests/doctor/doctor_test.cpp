#include "doctor/doctor.h"

#include <gmock/gmock.h>

#include "core/random.h"

namespace convnet {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Noise, in which each of four classes brightens its own quarter. Small, so that runs are quick.
Data bright_quarters(int count, bool true_labels) {
  Data data{.train = {.shape = {1, 6, 6}}, .classes = {"a", "b", "c", "d"}};
  Random random(1, Purpose::synthetic);
  for (int i = 0; i < count; ++i) {
    const int label = i * 4 / count;
    for (int pixel = 0; pixel < 36; ++pixel) {
      data.train.pixels.push_back(random.below(156) + (pixel / 9 == label ? 100 : 0));
    }
    data.train.labels.push_back(true_labels ? label : static_cast<int>(random.below(4)));
  }
  return data;
}

/// Two classes that are each other's mirror image.
Data bright_sides(int count) {
  Data data{.train = {.shape = {1, 6, 6}}, .classes = {"left", "right"}};
  Random random(1, Purpose::synthetic);
  for (int i = 0; i < count; ++i) {
    for (int pixel = 0; pixel < 36; ++pixel) {
      data.train.pixels.push_back(random.below(156) + (pixel % 6 / 3 == i % 2 ? 100 : 0));
    }
    data.train.labels.push_back(i % 2);
  }
  return data;
}

Diagnosis examine(const std::vector<std::string>& flags, Data data = bright_quarters(2000, true),
                  int threads = 1) {
  ConfigText text = ConfigText::parse(
      "[net]\nactivation = tanh\n[conv]\nfilters = 8\nsize = full\n"
      "[conv]\nfilters = 8\nsize = 1\n[conv]\nfilters = 8\nsize = 1\n"
      "[conv]\nfilters = classes\nsize = 1\n[train]\nepochs = 10\n");
  for (const std::string& flag : flags) text.set(flag);
  Team team(threads, threads);
  return diagnose(
      text, prepare_data(std::make_shared<Data>(std::move(data)), text.resolve().data, team), team);
}

TEST(Doctor, CallsASoundConfigHealthy) {
  for (const char* flag : {"net.activation=tanh", "net.activation=relu", "train.optimizer=muon"}) {
    const Diagnosis diagnosis = examine({flag});
    EXPECT_TRUE(diagnosis.healthy) << to_text(diagnosis);
    EXPECT_THAT(diagnosis.findings, IsEmpty());
    EXPECT_FALSE(diagnosis.after);
  }
}

TEST(Doctor, DoesNotTakeCopiesOfNoiseForLearning) {
  Data data = bright_quarters(100, false);
  const Dataset once = data.train;
  for (int copy = 1; copy < 12; ++copy) {
    std::ranges::copy(once.pixels, std::back_inserter(data.train.pixels));
    std::ranges::copy(once.labels, std::back_inserter(data.train.labels));
  }
  const std::vector<std::string> flags{"conv1.filters=64", "conv2.filters=64", "conv3.filters=64",
                                       "data.normalize=standard", "train.optimizer=muon"};
  EXPECT_LT(examine(flags, data).before.accuracy, 0.6);
}

TEST(Doctor, TrialsDoNotOutlastTheRealRun) {
  // 1,800 training pictures make 29 batches.
  EXPECT_EQ(examine({"train.epochs=2"}).trial_steps, 58);
  EXPECT_EQ(examine({"train.epochs=0"}).trial_steps, 40);
}

TEST(Doctor, NamesTheCauseAndAFixThatLeavesAHealthyConfig) {
  struct Case {
    std::vector<std::string> flags;
    std::string cause;
    std::string mended_key;
  };
  for (Case fault : std::vector<Case>{
           {{"net.init_gain=100"}, "saturation", "net.init_gain"},
           {{"net.activation=relu", "net.init_gain=0.01"}, "vanishing_signal", "net.init_gain"},
           {{"net.activation=relu", "conv2.init_gain=1e20"}, "exploding_signal", "conv2.init_gain"},
           {{"train.learning_rate=50"}, "learning_rate_high", "train.learning_rate"},
           {{"train.learning_rate=1e-6"}, "learning_rate_low", "train.learning_rate"},
           {{"net.activation=sigmoid"}, "vanishing_signal", "net.activation"},
           {{"train.weight_decay=9"}, "decay", "train.weight_decay"},
           {{"net.init_gain=0", "train.clip=1e-9"}, "clipping", "net.init_gain"},
       }) {
    const Diagnosis diagnosis = examine(fault.flags);
    SCOPED_TRACE(to_text(diagnosis));
    EXPECT_FALSE(diagnosis.healthy);
    EXPECT_THAT(diagnosis.findings, Contains(Field(&Finding::cause, fault.cause)));
    ASSERT_TRUE(diagnosis.after);
    EXPECT_THAT(diagnosis.after->settings, Contains(::testing::StartsWith(fault.mended_key + '=')));
    fault.flags.insert(fault.flags.end(), diagnosis.after->settings.begin(),
                       diagnosis.after->settings.end());
    const Diagnosis mended = examine(fault.flags);
    EXPECT_TRUE(mended.healthy);
    EXPECT_EQ(mended.before.accuracy, diagnosis.after->accuracy);
  }
}

TEST(Doctor, BlamesMirroringThatMixesTheClassesAndMemorisesWithoutIt) {
  for (const std::string key : {"augment.flip", "augment.test_flip"}) {
    const Diagnosis diagnosis =
        examine({key + "=true", "train.schedule=cosine"}, bright_sides(2000));
    SCOPED_TRACE(to_text(diagnosis));
    EXPECT_THAT(diagnosis.findings, ElementsAre(Field(&Finding::cause, "augmentation")));
    EXPECT_THAT(diagnosis.after.value_or(Attempt{}).settings, ElementsAre(key + "=false"));
    EXPECT_THAT(diagnosis.checks,
                Contains(AllOf(Field(&Check::name, "memorising"), Field(&Check::passed, true))));
  }
}

TEST(Doctor, NamesTheLayerAndChangesOnlyThat) {
  const Diagnosis diagnosis = examine({"conv3.init_gain=1000", "train.schedule=cosine"});
  ASSERT_TRUE(diagnosis.after) << to_text(diagnosis);
  EXPECT_EQ(diagnosis.findings.front().layer, "conv3");
  EXPECT_THAT(diagnosis.after->settings, ElementsAre("conv3.init_gain=1"));
}

TEST(Doctor, NamesALayerOfAGraphAndMendsItsSection) {
  const ConfigText text = ConfigText::parse(
      "[net]\nactivation = tanh\n[conv]\nfilters = 4\nsize = 1\n[pool]\ntype = average\nsize = 2\n"
      "[residual]\nfilters = 4\n[conv]\nname = dense\nfilters = 8\nsize = full\ninit_gain = 1000\n"
      "[conv]\nfilters = classes\nsize = 1\n[pool]\nsize = full\n[train]\nschedule = cosine\n");
  Team team(1);
  const auto data = std::make_shared<Data>(bright_quarters(2000, true));
  const Diagnosis diagnosis = diagnose(text, prepare_data(data, text.resolve().data, team), team);
  ASSERT_TRUE(diagnosis.after) << to_text(diagnosis);
  EXPECT_EQ(diagnosis.findings.front().layer, "conv4");
  EXPECT_THAT(diagnosis.findings.front().text, HasSubstr("conv4 (section dense)"));
  EXPECT_THAT(diagnosis.after->settings, ElementsAre("conv2.init_gain=1"));
  EXPECT_TRUE(diagnosis.layers.contains("pool2.signal"));
}

TEST(Doctor, SeesTheSignalAsBatchNormWillLeaveIt) {
  const Diagnosis diagnosis =
      examine({"net.batch_norm=true", "net.activation=linear", "net.init_gain=50"});
  EXPECT_NEAR(diagnosis.layers.at("conv3.spread"), 1, 0.05);
}

TEST(Doctor, BlamesTheDataForShuffledLabels) {
  const Diagnosis diagnosis = examine({}, bright_quarters(2000, false));
  EXPECT_FALSE(diagnosis.healthy);
  EXPECT_THAT(diagnosis.findings, ElementsAre(Field(&Finding::cause, "data")));
  EXPECT_FALSE(diagnosis.after);
}

TEST(Doctor, SaysWhenThereAreTooFewPicturesToJudge) {
  EXPECT_THAT(to_text(examine({}, bright_quarters(4, true))), HasSubstr("too few pictures"));
}

TEST(Doctor, DoesNotDependOnTheTeam) {
  EXPECT_EQ(to_json_text(examine({"train.learning_rate=50"})),
            to_json_text(examine({"train.learning_rate=50"}, bright_quarters(2000, true), 3)));
}

}  // namespace
}  // namespace convnet
