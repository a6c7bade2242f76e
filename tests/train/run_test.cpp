#include "convnet/train/run.h"

#include <gmock/gmock.h>

#include "convnet/model/model_file.h"
#include "support/fixtures.h"
#include "support/paths.h"
#include "support/refusal.h"
#include "train/outcome.h"
#include "train/schedule.h"

namespace convnet {
namespace {

using ::testing::HasSubstr;
using testing::odd_config;

convnet::Run run_on_bands(const std::vector<std::string>& assignments,
                          const RunOptions& options = {}, int threads = 1) {
  const Config config = odd_config(assignments);
  Team team(threads);
  return train(config, testing::prepared(testing::odd_bands(120, 40), config), team, options);
}

TEST(Training, LearnsAndRecordsEachEpoch) {
  const auto run = run_on_bands({"data.validation=0.25", "train.epochs=3"});
  EXPECT_EQ(run.record.status, RunStatus::done);
  EXPECT_GT(run.record.test_accuracy, 0.95);
  EXPECT_FALSE(run.record.at_chance);
  ASSERT_EQ(run.record.epochs.size(), 4);
  EXPECT_NEAR(run.record.epochs[0].train_loss, std::log(4), 0.3);
  EXPECT_EQ(run.record.validation_accuracy, run.record.epochs[3].validation_accuracy);
  EXPECT_EQ(run.record.data.majority_baseline, 0.25);
  EXPECT_FALSE(run_on_bands({}, {.score_test = false}).record.test_accuracy);
}

TEST(Training, EveryOptimizerLearnsAtItsOwnDefaults) {
  for (const std::string_view optimizer : names_of<OptimizerKind>) {
    ConfigText text =
        ConfigText::parse("[conv]\nfilters = 8\nsize = 3\n[conv]\nfilters = classes\nsize = full");
    const Config config =
        text.set("train.batch_size=8").set(fmt::format("train.optimizer={}", optimizer)).resolve();
    Team team(1);
    const auto run = train(config, testing::prepared(testing::odd_bands(120, 40), config), team);
    EXPECT_GT(run.record.test_accuracy, 0.95) << optimizer;
  }
}

TEST(Training, EveryScheduleWarmsUpAndStaysWithinThePeak) {
  for (const Schedule schedule : every<Schedule>()) {
    const Recipe recipe{.schedule = schedule, .warmup = 0.1, .step_epochs = 2, .epochs = 4};
    EXPECT_DOUBLE_EQ(rate_factor(recipe, 0, 10), 0.25) << to_string(schedule);
    for (Index step = 0; step < 40; ++step) {
      EXPECT_GT(rate_factor(recipe, step, 10), 0) << to_string(schedule);
      EXPECT_LE(rate_factor(recipe, step, 10), 1) << to_string(schedule);
    }
  }
}

TEST(Training, EverySampleCountsOnceWhateverTheBatch) {
  // At rate 0, an epoch's mean loss is that of the initial model, which epoch 0 has too.
  for (const std::string batch : {"1", "17", "119", "5000"}) {
    const auto epochs =
        run_on_bands({"train.learning_rate=0", "train.shuffle=true", "train.batch_size=" + batch})
            .record.epochs;
    EXPECT_NEAR(epochs[2].train_loss, epochs[0].train_loss, 1e-5) << batch;
    EXPECT_EQ(epochs[2].train_accuracy, epochs[0].train_accuracy) << batch;
  }
}

TEST(Training, EveryRecipeGivesTheSameBitsOnAnyTeam) {
  for (const std::string_view name : names_of<OptimizerKind>) {
    const std::string optimizer(name);
    const std::vector<std::string> keys{"train.optimizer=" + optimizer,
                                        "train.batch_size=50",
                                        "train.shuffle=true",
                                        "train.clip=1",
                                        "train.ema=0.9",
                                        "net.batch_norm=true",
                                        "net.dropout=0.2",
                                        "augment.rotate=10",
                                        "augment.cutout=3"};
    const auto alone = run_on_bands(keys, {.layer_statistics = false});
    const auto together = run_on_bands(keys, {}, 3);
    EXPECT_TRUE(alone.model == together.model) << optimizer;
    EXPECT_EQ(alone.record.epochs.back().train_loss, together.record.epochs.back().train_loss);
  }
}

TEST(Training, EachSeedChangesOnlyItsOwnStream) {
  const auto differs = [](std::vector<std::string> keys, const std::string& seed) {
    const Model before = run_on_bands(keys).model;
    keys.push_back("train." + seed + "=2");
    return before != run_on_bands(keys).model;
  };
  EXPECT_TRUE(differs({"train.epochs=0"}, "init_seed"));
  EXPECT_FALSE(differs({"augment.translate=1"}, "order_seed"));
  EXPECT_TRUE(differs({"train.shuffle=true"}, "order_seed"));
  EXPECT_FALSE(differs({"train.shuffle=true"}, "augment_seed"));
  EXPECT_TRUE(differs({"augment.translate=1"}, "augment_seed"));
}

TEST(Training, StopsEarlyAndKeepsTheBestEpoch) {
  const auto run = run_on_bands(
      {"data.validation=0.25", "train.epochs=30", "train.patience=2", "train.keep_best=true"});
  const int best = run.record.model_epoch;
  EXPECT_TRUE(run.record.stopped_early);
  EXPECT_EQ(run.record.epochs.back().epoch, best + 2);
  EXPECT_TRUE(run.model ==
              run_on_bands({"data.validation=0.25", "train.epochs=" + std::to_string(best)}).model);
  EXPECT_THAT(testing::refusal([] { run_on_bands({"train.patience=2"}); }),
              HasSubstr("needs validation"));
}

TEST(Training, DivergenceIsAResultAndKeepsAGoodCheckpoint) {
  const testing::TempFolder folder;
  const auto run =
      run_on_bands({"net.activation=linear", "train.loss=mse", "train.learning_rate=1000"},
                   {.folder = folder.path()});
  EXPECT_EQ(run.record.status, RunStatus::diverged);
  EXPECT_FALSE(run.record.test_accuracy);
  EXPECT_FALSE(exists(folder / model_file_name));
  EXPECT_TRUE(all_finite(load_model(folder / checkpoint_file_name).parameters.all()));
  EXPECT_EQ(run_on_bands({"net.activation=relu", "net.init_gain=1e30"}).record.status,
            RunStatus::diverged);
}

TEST(Training, ACollapseIsToldFromNeverStarting) {
  EXPECT_EQ(run_on_bands({"train.learning_rate=1e4"}).record.status, RunStatus::collapsed);
  const RunRecord idle = run_on_bands({"net.init_gain=0"}).record;
  EXPECT_EQ(idle.status, RunStatus::done);
  EXPECT_TRUE(idle.at_chance);
}

TEST(Training, ASmallGainOverOneLargeClassIsNoCollapse) {
  Data data = testing::odd_bands(100, 0);
  std::fill_n(data.train.labels.begin(), 80, 0);
  const RunData prepared = testing::prepared(data, odd_config());
  const Samples& judged = prepared.train;
  RunRecord record{.steps = 1, .epochs = {{.train_loss = 1}, {.validation_accuracy = 0.99}}};
  judge_run(0.88, 0.3, judged, record);
  EXPECT_EQ(record.status, RunStatus::done);
  judge_run(0.85, 0.25, judged, record);
  EXPECT_EQ(record.status, RunStatus::collapsed);
  // Class weights trade the large class for the rare ones.
  judge_run(0.7, 0.7, judged, record);
  EXPECT_EQ(record.status, RunStatus::done);
  EXPECT_FALSE(record.at_chance);
}

TEST(Training, StartsFromAModelWithAFreshLastLayerForOtherClasses) {
  const testing::TempFolder folder;
  const Model source = run_on_bands({"data.normalize=standard"}, {.folder = folder.path()}).model;
  const std::string from = "train.init_from=" + folder.path().string();
  EXPECT_TRUE(run_on_bands({from, "train.epochs=0"}).model == source);
  EXPECT_THAT(testing::refusal([&] { run_on_bands({from, "conv2.filters=9"}); }),
              HasSubstr("its conv2 has 7 filters"));

  Data other = testing::odd_bands(40, 0);
  other.classes.emplace_back("4");
  Team team(1);
  const RunData data = testing::prepared(other, odd_config());
  const auto adapted = to_tensors(initial_model(odd_config({from}), data, team)).tensors;
  EXPECT_EQ(adapted.at("conv3.weight"), to_tensors(source).tensors.at("conv3.weight"));
  EXPECT_EQ(adapted.at("conv4.weight"),
            to_tensors(initial_model(odd_config(), data, team)).tensors.at("conv4.weight"));
}

TEST(MemoryNeed, ARefusalNamesABatchSizeThatFits) {
  const auto with_batch = [](const std::string& size) {
    return testing::odd_config({"net.batch_norm=true", "train.batch_size=" + size});
  };
  const Config config = with_batch("2000");
  const RunData data = testing::prepared(testing::odd_bands(2000, 0), config);
  const Index available = bytes_needed(config, data, 1) / 2;
  const std::string message = testing::refusal([&] { check_memory(config, data, 1, available); });
  ASSERT_THAT(message, ::testing::HasSubstr("--set train.batch_size="));
  const Config advised = with_batch(message.substr(message.rfind('=') + 1));
  EXPECT_GE(advised.recipe.batch_size, 128);
  EXPECT_NO_THROW(check_memory(advised, data, 1, available));
  EXPECT_THAT(testing::refusal([&] { check_memory(config, data, 1, 1000); }),
              ::testing::HasSubstr("no batch size"));
}

}  // namespace
}  // namespace convnet
