#include <algorithm>
#include <set>

#include <gmock/gmock.h>

#include "convnet/train/run.h"
#include "support/fixtures.h"
#include "support/paths.h"
#include "support/refusal.h"
#include "train/held_out.h"
#include "train/outcome.h"

// Folds, groups and uneven classes.
namespace convnet {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using testing::odd_config;
using testing::refusal;

/// Each run of four pictures, one of each class, is a patient's.
Data patients(Index train, Index test = 0) {
  Data data = testing::odd_bands(train, test);
  for (Index i = 0; i < train; ++i) data.train.groups.push_back(std::to_string(i / 4));
  return data;
}

std::set<std::string> groups_in(const Samples& samples) {
  std::set<std::string> names;
  for (const SampleId id : samples.ids) names.insert(samples.data->groups[id]);
  return names;
}

void expect_apart(const Samples& some, const Samples& others) {
  const std::set<std::string> theirs = groups_in(others);
  for (const std::string& name : groups_in(some)) EXPECT_FALSE(theirs.contains(name)) << name;
}

TEST(CrossValidation, HoldsOutEachPictureOnceWithItsGroupAndItsCopies) {
  Data source = patients(48);
  std::ranges::copy(source.train.image(0), &source.train.pixels[44 * source.train.shape.size()]);
  source.validation = testing::odd_bands(48, 8).test;
  std::vector<int> times(48);
  for (const char* fold : {"data.fold=1", "data.fold=2", "data.fold=3"}) {
    const RunData data =
        testing::prepared(source, odd_config({"data.folds=3", fold, "data.group=patient"}));
    EXPECT_EQ(data.validation.size(), 16);
    EXPECT_EQ(data.train.size(), 32);
    expect_apart(data.train, data.validation);
    EXPECT_EQ(groups_in(data.train).contains("0"), groups_in(data.train).contains("11"));
    for (const SampleId id : data.validation.ids) ++times[id];
  }
  EXPECT_THAT(times, Each(1));
}

TEST(CrossValidation, RefusesWhatWouldLeaveAFoldWithoutAClass) {
  const auto fault = [](const Data& source, const std::vector<std::string>& assignments) {
    return refusal([&] { testing::prepared(source, odd_config(assignments)); });
  };
  EXPECT_THAT(fault(testing::odd_bands(19, 0), {"data.folds=5"}),
              HasSubstr("class '3' of bands, which has only 4 pictures"));
  Data source = patients(24);
  for (std::string& group : source.train.groups) group = group < "3" ? "early" : "late";
  EXPECT_THAT(fault(source, {"data.folds=3", "data.group=patient"}), HasSubstr("only 2 groups"));
  EXPECT_THAT(fault(testing::odd_bands(8, 0), {"data.group=patient"}),
              HasSubstr("gives no groups"));
}

TEST(GroupedValidation, LosesTheGroupsThatAreTrainedOnWhileATestPartCountsThem) {
  Data source = patients(16, 4);
  source.test.groups = {"0", "new", "3", ""};
  source.validation = source.test;
  const RunData data =
      testing::prepared(source, odd_config({"data.validation=0.5", "data.group=patient"}));
  EXPECT_THAT(data.validation.ids, ::testing::ElementsAre(1, 3));
  EXPECT_EQ(data.test.size(), 4);
  EXPECT_EQ(describe_data(data).group_overlap, 2);
}

TEST(GroupedValidation, TakesNoGroupThatTheStartingModelHasMet) {
  Team team(1);
  for (const char* split : {"data.validation=0.25", "data.folds=4"}) {
    const Config config = odd_config({split, "data.group=patient"});
    RunData data = testing::prepared(patients(48), config);
    const std::vector<SampleId> before = data.validation.ids;
    const RunData met{data.source, {data.train.data, {before.front(), data.train.ids.front()}}};
    DataForms(data.source, {}, team)
        .make_validation_unseen(data, {{training_pictures(met, team)}}, config.data);
    expect_apart(data.validation, met.train);
    expect_apart(data.validation, data.train);
    // A fold cannot borrow from the others.
    EXPECT_EQ(data.validation.size(), config.data.folds > 0 ? 8 : 12) << split;
  }
}

TEST(UnevenClasses, AreWeightedByTheTrainingSamplesAndRecorded) {
  Data source = testing::odd_bands(64, 0);
  source.classes = {"common", "rare"};
  for (int& label : source.train.labels) label /= 3;
  const Config config = odd_config({"data.validation=16", "train.class_weights=balanced"});
  const RunData data = testing::prepared(source, config);
  EXPECT_THAT(recipe_for(config, data).class_weights, ::testing::ElementsAre(48.0 / 72, 2));
  EXPECT_THAT(data.notes, Contains(HasSubstr("4 pictures of the class 'rare'")));

  Team team(1);
  const testing::TempFolder folder;
  const auto run = train(config, data, team, {.folder = folder.path()});
  const RunRecord stored = read_record(folder.path()).value_or(RunRecord{});
  EXPECT_TRUE(stored.data.uneven);
  EXPECT_EQ(stored.data.validation_baseline, 0.75);
  const Evaluation validation = read_validation(folder.path()).value_or(Evaluation{});
  ASSERT_EQ(validation.total, 16);
  for (const Monitor figure : {Monitor::accuracy, Monitor::balanced_accuracy, Monitor::auc}) {
    EXPECT_EQ(stored.validation(figure), figure_of(validation, figure));
    EXPECT_EQ(stored.epochs.back().validation(figure), figure_of(validation, figure));
  }
  EXPECT_EQ(stored.validation_cross_entropy, validation.loss);
  EXPECT_NE(stored.validation_loss, validation.loss);
}

TEST(UnevenClasses, TheBestEpochIsThatOfTheMonitoredFigure) {
  const EpochRecord plain{.validation_loss = 1,
                          .validation_accuracy = 0.9,
                          .validation_balanced_accuracy = 0.5,
                          .validation_auc = 0.8};
  const EpochRecord weighted{.validation_loss = 2,
                             .validation_accuracy = 0.8,
                             .validation_balanced_accuracy = 0.7,
                             .validation_auc = 0.9};
  for (const Monitor monitor : every<Monitor>()) {
    const bool counts_rare = monitor == Monitor::balanced_accuracy || monitor == Monitor::auc;
    EXPECT_EQ(improves_on(weighted, plain, monitor), counts_rare);
    EXPECT_EQ(improves_on(plain, weighted, monitor), !counts_rare);
  }
  const Config config = odd_config({"data.validation=1", "train.monitor=auc", "train.patience=1"});
  EXPECT_THAT(
      refusal([&] { check_run(config, testing::prepared(testing::odd_bands(8, 0), config)); }),
      HasSubstr("needs two classes"));
}

}  // namespace
}  // namespace convnet
