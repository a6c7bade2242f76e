#include "core/rehearsal.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "convnet/core/team.h"
#include "core/random.h"
#include "core/task_list.h"

namespace convnet {
namespace {

using ::testing::ElementsAre;
using ::testing::SizeIs;

TEST(TaskList, GivesOutEachTaskOnceWhoeverAsks) {
  Random random(3, Purpose::synthetic);
  for (const int workers : {1, 2, 7, 64, 65, 200, max_threads}) {
    TaskList list(workers);
    for (const Index count : {1, 5, 64, 333, 2, 1500}) {
      list.assign(count);
      std::vector<int> given(count);
      for (Index turn = 0; turn < count; ++turn) {
        const int worker = random.below(workers);
        std::optional<Index> task = list.take_own(worker);
        if (!task) task = list.take_other(worker);
        ASSERT_TRUE(task) << workers << " workers, " << count << " tasks";
        ++given.at(*task);
        EXPECT_EQ(list.finish(1), turn + 1 == count);
      }
      EXPECT_EQ(std::ranges::count(given, 1), count);
      EXPECT_FALSE(list.take_other(0));
    }
  }
}

double without_barriers(const std::vector<double>& tasks, int workers) {
  const Prediction prediction = replay({0, {tasks}}, workers);
  return prediction.seconds() - prediction.barriers;
}

TEST(Replay, FollowsAmdahlsLawOnEvenTasks) {
  const Timeline timeline{4, {std::vector(64, 1.0), std::vector(128, 0.25)}};
  EXPECT_DOUBLE_EQ(replay(timeline, 1).seconds(), 100);
  for (const int workers : {2, 8, 16, 64}) {
    const Prediction prediction = replay(timeline, workers);
    EXPECT_DOUBLE_EQ(prediction.waiting, 0);
    EXPECT_DOUBLE_EQ(prediction.seconds(),
                     4 + 96.0 / workers + 2 * workers * barrier_seconds_per_worker);
  }
}

TEST(Replay, WaitsForTheLastTaskOfEachList) {
  EXPECT_DOUBLE_EQ(without_barriers(std::vector(17, 1.0), 16), 2);
  EXPECT_DOUBLE_EQ(without_barriers(std::vector(16, 1.0), 64), 1);
  const Prediction prediction = replay({0, {{5, 1}, {1, 5}}}, 2);
  EXPECT_DOUBLE_EQ(prediction.working, 6);
  EXPECT_DOUBLE_EQ(prediction.waiting, 4);
}

TEST(Replay, HandsOutTasksAsTheTeamDoes) {
  // The second worker does its own three, then the first one's last two.
  EXPECT_DOUBLE_EQ(without_barriers({6, 1, 1, 1, 1, 1}, 2), 6);
  // The long task is the last of its stretch, and nobody is free to take it earlier.
  EXPECT_DOUBLE_EQ(without_barriers({1, 1, 6, 1, 1, 1}, 2), 8);
  // A helper takes from the back: 4 and not 1, which would end at 7.
  EXPECT_DOUBLE_EQ(without_barriers({3, 1, 4, 1, 1}, 2), 6);
}

TEST(Rehearsal, PlansForItsWorkersAndRecordsTheListsThatTheyWouldShare) {
  Rehearsal rehearsal(64);
  Team team(rehearsal);
  EXPECT_EQ(team.workers(), 64);
  std::vector<Index> order;
  const auto note = [&](Index task, int worker) { order.push_back(task + worker); };
  const Timeline timeline = rehearsal.record(3, [&] {
    team.for_each(team.workers(), note);
    team.for_each(1, note);
    team.for_each(2, note);
  });
  EXPECT_THAT(order, ElementsAre(0, 1, 2, 0, 0, 1));
  EXPECT_THAT(timeline.lists, ElementsAre(SizeIs(3), SizeIs(2)));
}

TEST(Rehearsal, LeavesInterruptionsOutOfTheTypicalTimeline) {
  const std::vector<Timeline> recordings{{9, {{1, 2}}}, {0, {{0}}}, {1, {{50, 3}}}, {2, {{2, 70}}}};
  const Timeline typical = typical_of(recordings);
  EXPECT_EQ(typical.serial, 2);
  EXPECT_THAT(typical.lists, ElementsAre(ElementsAre(2, 3)));
}

}  // namespace
}  // namespace convnet
