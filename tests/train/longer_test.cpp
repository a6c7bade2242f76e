#include <gmock/gmock.h>

#include "convnet/train/run.h"
#include "support/fixtures.h"
#include "support/paths.h"
#include "support/refusal.h"

namespace convnet {
namespace {

using ::testing::HasSubstr;

class LongerRun : public ::testing::Test {
 protected:
  convnet::Run run_for(int epochs, const RunOptions& options = {}) {
    std::vector<std::string> all = assignments;
    all.push_back("train.epochs=" + std::to_string(epochs));
    const Config config = testing::odd_config(all);
    return train(config, testing::prepared(testing::odd_bands(32, 8), config), team, options);
  }
  std::string refusal_for(int epochs) {
    return testing::refusal(
        [&] { run_for(epochs, {.folder = folder / "new", .continues = folder / "old"}); });
  }

  /// With every kind of state.
  std::vector<std::string> assignments{
      "data.validation=8",    "train.optimizer=adam",       "train.learning_rate=0.01",
      "train.shuffle=true",   "train.schedule=exponential", "train.ema=0.5",
      "train.keep_best=true", "train.monitor=loss",         "net.batch_norm=true",
      "net.dropout=0.1",      "augment.translate=1"};
  Team team{1};
  testing::TempFolder folder;
};

TEST_F(LongerRun, HasTheBitsOfTheUnbrokenRunAndLeavesTheShorterAlone) {
  const auto unbroken = run_for(4);
  for (const int epochs : {0, 2, 4}) {
    const testing::TempFolder runs;
    run_for(epochs, {.folder = runs / "old"});
    const std::string before = testing::contents_of(runs / "old" / checkpoint_file_name);
    int rows = 0;
    const auto longer = run_for(
        4,
        {.folder = runs / "new",
         .on_epoch = [&rows](EpochRecord& row, const Model& /*model*/) { rows += row.epoch > 0; },
         .continues = runs / "old"});
    EXPECT_TRUE(longer.model == unbroken.model) << epochs;
    EXPECT_EQ(rows, 4 - epochs);
    EXPECT_EQ(longer.record.test_loss, unbroken.record.test_loss);
    EXPECT_EQ(longer.record.model_epoch, unbroken.record.model_epoch);
    EXPECT_EQ(testing::contents_of(runs / "old" / checkpoint_file_name), before);
    EXPECT_TRUE(run_for(4, {.folder = runs / "new", .resume = true}).model == unbroken.model);
  }
}

TEST_F(LongerRun, EndsWhenPatienceRanOutInTheLastEpochOfTheShorter) {
  assignments = {"data.validation=8", "train.learning_rate=0", "train.patience=2"};
  EXPECT_FALSE(run_for(3, {.folder = folder / "old"}).record.stopped_early);
  const RunRecord longer = run_for(9, {.continues = folder / "old"}).record;
  EXPECT_TRUE(longer.stopped_early);
  EXPECT_EQ(longer.steps, run_for(9).record.steps);
}

TEST_F(LongerRun, SaysWhyItWouldBeAnotherRun) {
  const auto refusal_with = [this](const char* assignment, int epochs) {
    remove_all(folder / "old");
    assignments = {assignment};
    run_for(2, {.folder = folder / "old"});
    return refusal_for(epochs);
  };
  EXPECT_THAT(refusal_with("train.schedule=cosine", 3), HasSubstr("schedule = cosine"));
  EXPECT_THAT(refusal_with("train.warmup=0.5", 3), HasSubstr("warmup = 0.5"));
  EXPECT_THAT(refusal_with("train.momentum=0.5", 1), HasSubstr("past epoch 2"));
  assignments = {"train.momentum=0.6"};
  EXPECT_THAT(refusal_for(3), HasSubstr("train.momentum was 0.5"));
  assignments = {"train.momentum=0.5"};
  remove(folder / "old" / checkpoint_file_name);
  EXPECT_THAT(refusal_for(3), HasSubstr("no checkpoint"));
  EXPECT_FALSE(exists(folder / "new"));
}

}  // namespace
}  // namespace convnet
