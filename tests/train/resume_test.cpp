#include <gmock/gmock.h>

#include "convnet/model/model_file.h"
#include "convnet/train/run.h"
#include "io/file.h"
#include "io/folder_lock.h"
#include "support/fixtures.h"
#include "support/paths.h"
#include "support/refusal.h"

namespace convnet {
namespace {

using ::testing::HasSubstr;
using testing::refusal;

/// A recipe with every kind of state, on an epoch long enough to be stopped in its middle.
class Resume : public ::testing::Test {
 protected:
  /// Asks for a stop at the next report of progress.
  convnet::Run run_a_little() {
    std::atomic<bool> stop = false;
    return train(config, data, team,
                 {.folder = folder.path(),
                  .resume = true,
                  .stop = &stop,
                  .on_progress = [&stop](const RunProgress& /*now*/) { stop = true; }});
  }
  std::string refusal_of(const Config& other_config, const RunData& other_data,
                         bool resume = true) {
    return refusal([&] {
      train(other_config, other_data, team, {.folder = folder.path(), .resume = resume});
    });
  }

  const Config config = testing::odd_config(
      {"data.validation=60", "train.optimizer=muon", "train.batch_size=128", "train.shuffle=true",
       "train.schedule=cosine", "train.ema=0.5", "train.keep_best=true", "train.monitor=loss",
       "net.batch_norm=true", "net.dropout=0.1", "augment.translate=1"});
  const RunData data = testing::prepared(testing::odd_bands(1300, 40), config);
  Team team{2};
  testing::TempFolder folder;
};

TEST_F(Resume, EndsWithTheBitsAndRowsOfAnUnbrokenRun) {
  const auto unbroken = train(config, data, team);
  int stops = 0;
  while (run_a_little().record.status == RunStatus::stopped) ++stops;
  // In each epoch, once between its steps and once as it is about to be validated.
  EXPECT_EQ(stops, 4);

  // A finished run is read back.
  const auto resumed = run_a_little();
  EXPECT_TRUE(resumed.model == unbroken.model);
  const auto without_times = [](RunRecord record) {
    for (EpochRecord& row : record.epochs) row.seconds = 0;
    return metrics_csv(record);
  };
  EXPECT_EQ(without_times(resumed.record), without_times(unbroken.record));
  EXPECT_EQ(testing::contents_of(folder / metrics_file_name), metrics_csv(resumed.record));
  EXPECT_EQ(to_text(resumed.test.value_or(Evaluation{})),
            to_text(unbroken.test.value_or(Evaluation{})));
}

TEST_F(Resume, RefusesWhatIsNotTheSameRun) {
  run_a_little();
  const std::string before = testing::contents_of(folder / checkpoint_file_name);
  EXPECT_THAT(refusal_of(config, data, false), HasSubstr("already holds a run"));
  Config changed = config;
  changed.recipe.epochs = 9;
  EXPECT_THAT(refusal_of(changed, data), HasSubstr("train.epochs was 2 and is now 9"));
  EXPECT_THAT(refusal_of(config, testing::prepared(testing::odd_bands(100, 40), config)),
              HasSubstr("its data has changed"));
  const auto lock = FolderLock::try_lock(folder.path());
  EXPECT_THAT(refusal_of(config, data), HasSubstr("another process"));
  EXPECT_EQ(testing::contents_of(folder / checkpoint_file_name), before);
}

TEST_F(Resume, ARunKilledAsItBeganCanBeResumedOrStartedAgain) {
  const Model unbroken = train(config, data, team).model;
  for (const bool resume : {true, false}) {
    const testing::TempFolder begun;
    begun.write(config_file_name, to_text(config));
    EXPECT_TRUE(train(config, data, team, {.folder = begun.path(), .resume = resume}).model ==
                unbroken);
  }
  folder.write(config_file_name, "# someone's own");
  EXPECT_THAT(refusal_of(config, data, false), HasSubstr("already holds a run"));
}

TEST_F(Resume, NoticesADamagedCheckpoint) {
  run_a_little();
  std::string bytes = testing::contents_of(folder / checkpoint_file_name);
  bytes[bytes.size() / 2] ^= 1;
  write_file(folder / checkpoint_file_name, bytes);
  EXPECT_THAT(refusal_of(config, data), HasSubstr("damaged"));
}

}  // namespace
}  // namespace convnet
