// These need no oneDNN, so tools/scripts/check-threads.sh can run them under ThreadSanitizer.

#include "engine/program.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>

#include "core/random.h"

namespace convnet::engine {
namespace {

TEST(Arena, KeepsLiveBlocksApartAndReusesTheRest) {
  Random random(1, Purpose::synthetic);
  Arena arena;
  std::vector<Range> live;
  for (int turn = 0; turn < 2000; ++turn) {
    if (live.size() == 6) {
      const auto block = live.begin() + random.below(live.size());
      arena.release(block->begin);
      live.erase(block);
    }
    const Index floats = 1 + random.below(1000);
    const Range block = Range{0, floats}.plus(arena.reserve(floats));
    ASSERT_EQ(block.begin % 16, 0);
    ASSERT_LE(block.end, arena.size());
    for (const Range other : live) ASSERT_TRUE(block.within(other).empty());
    live.push_back(block);
  }
  EXPECT_LT(arena.size(), 12 * 1100);
}

TEST(ArenaDeathTest, AddressSanitizerSeesAWritePastABlockOrAfterItsRelease) {
  if (!guards_arenas) GTEST_SKIP() << "this build has no AddressSanitizer";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto write_at = [](Index place, bool released) {
    Program program(1);
    const Region region = program.reserve(100);
    program.reserve(100);
    if (released) program.add({"earlier", 1, [](const Microbatch&, Range) {}});
    program.add({"write", 1, [=](const Microbatch& micro, Range) { micro[region][place] = 1; }});
    program.place_memory();
    Team team(1);
    program.run(team, 1);
  };
  write_at(99, false);
  EXPECT_DEATH(write_at(116, false), "use-after-poison");
  EXPECT_DEATH(write_at(0, true), "use-after-poison");
}

// Nothing but the team orders these plain reads and writes.
TEST(Workers, SeeWhatTheDriverAndEarlierTasksWroteAlsoAfterAFailure) {
  Team team(4, 4);
  std::vector<Index> before(37), after(37);
  const auto round = [&](Index number) {
    const Index count = std::ssize(before);
    if (number % 5 == 0) {
      const auto fail = [&](Index i, int /*worker*/) {
        after[i] = -1;
        if (i % 9 == 8) throw std::out_of_range(std::to_string(i));
      };
      EXPECT_THROW(team.for_each(count, fail), std::out_of_range);
    }
    team.for_each(count, [&](Index i, int /*worker*/) {
      Team(1).for_each(1, [&](Index, int) { after[i] = before[(i + number) % count] + 1; });
    });
    EXPECT_EQ(std::ranges::count(after, number), count);
    before.swap(after);
  };
  team.hold([&] {
    for (Index number = 1; number <= 200; ++number) round(number);
  });
  for (Index number = 201; number <= 220; ++number) round(number);
}

// Each routine reads what other pieces wrote in the one before, through every kind of memory.
TEST(Program, GivesEachRoutineTheWorkOfAllBeforeIt) {
  constexpr Index pieces = 8;
  const auto sum = [](const float* values) { return std::reduce(values, values + pieces); };
  for (const int workers : {1, 2, 3, 5}) {
    float weight = 0;
    float total = 0;
    Index microbatches = 0;
    std::vector<float> sums(17);
    std::vector<float> results(17 * pieces);
    Program program(2);
    const Region prepared = program.reserve_prepared(pieces);
    const Region temporary = program.reserve(pieces);
    const Region kept = program.reserve(pieces);
    const auto routine = [](auto body) { return Routine{"", pieces, each_piece(body)}; };
    program.add_preparation(
        routine([&](const Microbatch& micro, Index i) { micro[prepared][i] = weight; }));
    program.reserve_scratch(1);
    program.add(routine([&](const Microbatch& micro, Index i) {
      *micro.scratch() = sum(micro[prepared]);
      micro[temporary][i] = *micro.scratch() * micro.images;
    }));
    program.add(routine([&](const Microbatch& micro, Index i) {
      micro[kept][i] = sum(micro[temporary]) + micro.index;
    }));
    program.add_beside(
        {"", 1, [&](const Microbatch& micro, Range) { sums[micro.index] = micro[temporary][0]; }});
    program.keep(temporary);
    program.add_whole_batch({"", 1, [&](const Microbatch&, Range) {
                               total = std::reduce(sums.begin(), sums.begin() + microbatches);
                             }});
    program.add(routine([&](const Microbatch& micro, Index i) {
      results[micro.index * pieces + i] = sum(micro[kept]) + total;
    }));
    program.keep(kept);
    program.place_memory();

    Team team(workers, workers);
    for (Index images = 1; images <= 34; ++images) {
      weight = images;
      microbatches = ceil_div(images, 2);
      program.forget_preparation();
      program.run(team, images);
      for (Index i = 0; i < ceil_div(images, 2) * pieces; ++i) {
        const Index index = i / pieces;
        const Index own = std::min<Index>(2, images - 2 * index);
        ASSERT_EQ(results[i],
                  pieces * (pieces * pieces * images * own + index) + pieces * images * images)
            << images << " images on " << workers << " workers";
      }
    }
  }
}

}  // namespace
}  // namespace convnet::engine
