#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <limits>
#include <numeric>

#include "convnet/core/buffer.h"
#include "convnet/core/team.h"
#include "core/allowance.h"
#include "core/random.h"
#include "core/text.h"
#include "support/paths.h"
#include "support/refusal.h"

namespace convnet::testing {
namespace {

TEST(Random, MatchesThePublishedPhiloxVector) {
  Random random(0, Purpose{0});
  for (const std::uint32_t expected : {0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U}) {
    EXPECT_EQ(random.bits(), expected);
  }
}

TEST(Random, EveryKeyChangesTheStream) {
  const std::uint32_t first = Random(1, Purpose::order, 2, 3).bits();
  EXPECT_NE(first, Random(1 + (1ULL << 32), Purpose::order, 2, 3).bits());
  EXPECT_NE(first, Random(1, Purpose::augment, 2, 3).bits());
  EXPECT_NE(first, Random(1, Purpose::order, 3, 3).bits());
  EXPECT_NE(first, Random(1, Purpose::order, 2, 4).bits());
}

TEST(Random, NormalHasTheRightMoments) {
  constexpr int count = 100000;
  Random random(1, Purpose::weights);
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < count; ++i) {
    const double value = random.normal();
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / count, 0, 0.015);
  EXPECT_NEAR(squares / count, 1, 0.02);
}

TEST(Random, ShuffleReachesEveryOrderEquallyOften) {
  std::map<std::vector<int>, int> seen;
  for (std::uint32_t epoch = 0; epoch < 6000; ++epoch) {
    std::vector items{0, 1, 2};
    Random(1, Purpose::order, epoch).shuffle(std::span(items));
    ++seen[items];
  }
  ASSERT_EQ(seen.size(), 6U);
  for (const auto& [order, count] : seen) EXPECT_NEAR(count, 1000, 120);
}

TEST(Buffer, StartsAlignedAndZeroed) {
  for (const std::size_t size : {5U, 1U << 20}) {
    const Buffer<float> buffer(size);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % 64, 0U);
    EXPECT_EQ(std::count(buffer.begin(), buffer.end(), 0.0F), std::ssize(buffer));
  }
}

TEST(Team, RunsEveryTaskOnce) {
  for (const int threads : {1, 2, 3, 8}) {
    Team team(threads, threads);
    std::vector<std::atomic<int>> calls(40);
    team.hold([&] {
      for (Index count = 0; count <= 40; ++count) {
        team.for_each(count, [&](Index task, int worker) { calls[task] += worker < threads; });
      }
    });
    for (int task = 0; task < 40; ++task) EXPECT_EQ(calls[task], 40 - task);
  }
}

TEST(Team, ThrowsTheFirstErrorAndStaysUsable) {
  Team team(3, 3);
  const auto fail_late = [](Index task, int /*worker*/) {
    if (task >= 7) throw InputError("task {}", task);
  };
  EXPECT_EQ(refusal([&] { team.for_each(30, fail_late); }), "task 7");
  std::atomic<int> calls = 0;
  team.for_each(30, [&](Index, int) { ++calls; });
  EXPECT_EQ(calls, 30);
}

TEST(Team, TasksCanDriveTeamsOfTheirOwn) {
  std::atomic<int> calls = 0;
  Team(2).for_each(4, [&](Index, int) { Team(3).for_each(5, [&](Index, int) { ++calls; }); });
  EXPECT_EQ(calls, 20);
}

TEST(Team, GivesATeamInsideATaskItsOwnThreads) {
  Team(2, 2).for_each(2, [](Index, int) {
    // Neither task can end until the other has begun.
    std::latch both(2);
    Team(2, 2).for_each(2, [&](Index, int) { both.arrive_and_wait(); });
    EXPECT_TRUE(both.try_wait());
  });
}

TEST(Team, FlushesDenormalsOnlyWhileItWorks) {
  const volatile float smallest = std::numeric_limits<float>::min();
  std::vector<float> halves(2, 1);
  Team(2).for_each(2, [&](Index task, int) { halves[task] = smallest / 2; });
  EXPECT_THAT(halves, ::testing::Each(0.0F));
  EXPECT_GT(smallest / 2, 0);
}

TEST(CpuQuota, TakesTheTightestAncestor) {
  const TempFolder root;
  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  root.write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu_quota(root.path()), 3);
}

TEST(AvailableMemory, IsTheLeastThatTheMachineAndEachGroupHaveLeft) {
  const TempFolder root;
  root.write("proc/meminfo", "MemTotal:  9000 kB\nMemFree:  10 kB\nMemAvailable:  5000 kB\n");
  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(available_memory(root.path()), 5000 * 1024);
  root.write("sys/fs/cgroup/job/memory.max", "3000000\n");
  root.write("sys/fs/cgroup/job/memory.stat", "file 1900000\nanon 1000000\nanon_thp 7\n");
  EXPECT_EQ(available_memory(root.path()), 2'000'000);

  root.write("proc/self/cgroup", "7:memory:/slurm\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("sys/fs/cgroup/memory/slurm/memory.limit_in_bytes", "900000\n");
  root.write("sys/fs/cgroup/memory/slurm/memory.stat", "rss 5\ntotal_rss 100000\n");
  EXPECT_EQ(available_memory(root.path()), 800'000);
}

TEST(Text, SpellsOutWhatCouldCommandATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\u009b\r\n\u00e9\u00a9"), "a\\x1b[2J\\x9b\\x0d\n\u00e9\u00a9");
}

TEST(CpuQuota, ReadsVersionOne) {
  const TempFolder root;
  root.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cpu_quota(root.path()), 2);
}

}  // namespace
}  // namespace convnet::testing
