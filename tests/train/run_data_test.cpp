#include "convnet/train/run_data.h"

#include <set>

#include <gmock/gmock.h>

#include "data/statistics.h"
#include "support/fixtures.h"
#include "support/refusal.h"

namespace convnet {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::HasSubstr;

std::vector<Index> counts_in(const Samples& samples) {
  return class_counts(*samples.data, samples.ids, 4);
}

TEST(RunData, ALimitCountsTrainingSamplesAndValidationComesOnTop) {
  const RunData data = testing::prepared(
      testing::odd_bands(200, 8), testing::odd_config({"data.limit=40", "data.validation=12"}));
  EXPECT_THAT(counts_in(data.train), Each(10));
  EXPECT_THAT(counts_in(data.validation), Each(3));
  std::set<SampleId> all(data.train.ids.begin(), data.train.ids.end());
  all.insert(data.validation.ids.begin(), data.validation.ids.end());
  EXPECT_EQ(all.size(), 52);
}

TEST(RunData, ASuppliedValidationPartIsUsed) {
  Data source = testing::odd_bands(40, 8);
  source.validation = source.test;
  const RunData data = testing::prepared(source, testing::odd_config({"data.validation=0.5"}));
  EXPECT_EQ(data.train.size(), 40);
  EXPECT_EQ(data.validation.data, &data.source->validation);
  EXPECT_TRUE(testing::prepared(source, testing::odd_config()).validation.empty());
}

TEST(RunData, ASuppliedValidationPartLosesWhatIsTrainedOn) {
  Data source = testing::odd_bands(40, 8);
  source.validation = source.test;
  std::copy_n(source.train.pixels.begin(), 3 * source.train.shape.size(),
              source.validation.pixels.begin());
  const Config config = testing::odd_config({"data.validation=0.5"});
  EXPECT_THAT(testing::prepared(source, config).validation.ids, ElementsAre(3, 4, 5, 6, 7));
  source.validation = source.train;
  EXPECT_THAT(testing::refusal([&] { testing::prepared(source, config); }),
              HasSubstr("all validation pictures"));
}

TEST(RunData, CopiesStayOnOneSideOfTheSplit) {
  Data source = testing::odd_bands(40, 0);
  const Dataset once = source.train;
  for (int copy = 1; copy < 3; ++copy) {
    std::ranges::copy(once.pixels, std::back_inserter(source.train.pixels));
    // A copy under another label is a copy all the same.
    for (const int label : once.labels) source.train.labels.push_back((label + copy / 2) % 4);
  }
  for (const char* seed : {"data.split_seed=1", "data.split_seed=2"}) {
    const RunData data =
        testing::prepared(source, testing::odd_config({"data.validation=0.2", seed}));
    EXPECT_EQ(data.validation.size(), 24);
    EXPECT_EQ(data.train.size(), 96);
    std::set<SampleId> held_out;
    for (const SampleId id : data.validation.ids) held_out.insert(id % 40);
    for (const SampleId id : data.train.ids) EXPECT_FALSE(held_out.contains(id % 40)) << id;
  }
}

TEST(RunData, TooFewToSplitAreAllTrainedOn) {
  const RunData data =
      testing::prepared(testing::odd_bands(4, 0), testing::odd_config({"data.validation=0.5"}));
  EXPECT_EQ(data.train.size(), 4);
  EXPECT_THAT(data.notes, Contains(HasSubstr("nothing was held out")));
  EXPECT_THAT(testing::refusal([] {
                testing::prepared(testing::odd_bands(4, 0),
                                  testing::odd_config({"data.validation=4"}));
              }),
              HasSubstr("nothing to train on"));
}

TEST(RunData, CountsTestPicturesThatAreAlsoTrainedOn) {
  Data source = testing::odd_bands(40, 8);
  std::copy_n(source.train.pixels.begin(), 3 * source.train.shape.size(),
              source.test.pixels.begin());
  EXPECT_EQ(testing::prepared(source, testing::odd_config()).overlap, 3);
}

TEST(RunData, ASpreadMeetsEveryClassEvenWhenTheyTakeTurns) {
  const RunData data = testing::prepared(testing::odd_bands(400, 0), testing::odd_config());
  EXPECT_THAT(counts_in(data.train.spread(100)), Each(Gt(10)));
}

TEST(DataCache, LoadsEachSourceOnce) {
  Team team(1);
  DataCache cache;
  const RunData& first = cache.get({.path = "mnist-sample"}, team);
  EXPECT_EQ(&cache.get({.path = "mnist-sample"}, team), &first);
  const RunData& limited = cache.get({.path = "mnist-sample", .limit = 50}, team);
  EXPECT_EQ(limited.source, first.source);
  EXPECT_EQ(limited.train.size(), 50);
}

}  // namespace
}  // namespace convnet
