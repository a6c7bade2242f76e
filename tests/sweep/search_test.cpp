#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>

#include <gmock/gmock.h>

#include "convnet/model/model_file.h"
#include "sweep/sweep_fixture.h"

namespace convnet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Search : public TinySweep {
 protected:
  std::vector<GridPoint> drawn(const std::string& keys) {
    return read_plan(folder.plan("[tune]\n" + keys)).candidates;
  }
};

TEST_F(Search, SixteenTrialsFallOneInEachCellOfAFourByFourGrid) {
  const std::string keys = "train.learning_rate = LOG 1e-4 .. 1\ntrain.momentum = 0..0.8\n";
  const std::vector<GridPoint> points = drawn(keys + "trials = 16");
  std::set<std::pair<double, double>> cells;
  for (const GridPoint& point : points) {
    cells.emplace(std::floor(std::log10(std::stod(point[0].value))),
                  std::floor(std::stod(point[1].value) / 0.2));
  }
  EXPECT_EQ(cells.size(), 16);
  EXPECT_EQ(*cells.begin(), std::pair(-4.0, 0.0));
  EXPECT_EQ(*cells.rbegin(), std::pair(-1.0, 3.0));
  EXPECT_EQ(drawn(keys + "trials = 5"), std::vector(points.begin(), points.begin() + 5));
  EXPECT_NE(drawn(keys + "trials = 16\ndraw_seed = 2"), points);
}

TEST_F(Search, TheKeySaysWhetherNumbersAreWholeAndNoPointComesTwice) {
  std::multiset<std::string> values;
  for (const GridPoint& point :
       drawn("conv1.filters = 2..4\nnet.activation = tanh, elu\ntrials = 50")) {
    values.insert(point[0].value + point[1].value);
  }
  EXPECT_THAT(values, ElementsAre("2elu", "2tanh", "3elu", "3tanh", "4elu", "4tanh"));
  EXPECT_EQ(drawn("train.l2 = 0..1\ntrials = 50").size(), 50);
  EXPECT_EQ(drawn("train.beta2 = 0.999..0.9999\ntrials = 50").size(), 50);
}

TEST_F(Search, TheWorseHalfIsDroppedTwiceInEveryArm) {
  const std::string halving =
      "seeds = 1\n[set]\ntrain.epochs = 3\ntrain.schedule = cosine\n[vary]\nnet.activation = tanh, "
      "relu\n"
      "[tune]\ntrain.learning_rate = log 1e-5..0.5\ntrials = 8\nfinal_seeds = 1";
  EXPECT_EQ(open(halving).workload().tune, 2 * (8 + 2));
  const Summary summary = finish(halving);
  for (const ArmSummary& arm : summary.arms) {
    std::multiset<int> epochs;
    double worst_kept = 1;
    double best_dropped = 0;
    for (const Candidate& candidate : arm.candidates) {
      const RunRecord record =
          read_record(folder / "out" / candidate.runs.at(0).folder).value_or(RunRecord{});
      epochs.insert(record.epochs.back().epoch);
      EXPECT_EQ(candidate.dropped_after.value_or(3), record.epochs.back().epoch);
      const double first = record.epochs.at(1).validation_accuracy.value_or(0);
      if (candidate.dropped_after == 1) best_dropped = std::max(best_dropped, first);
      if (candidate.dropped_after != 1) worst_kept = std::min(worst_kept, first);
    }
    EXPECT_THAT(epochs, ElementsAre(1, 1, 1, 1, 2, 2, 3, 3));
    EXPECT_GE(worst_kept, best_dropped);
    EXPECT_GT(arm.mean, 0.7);
  }
  EXPECT_THAT(summary.method, HasSubstr("dropped 6 of each arm's"));
  EXPECT_THAT(contents_of(folder / "out/runs.csv"), HasSubstr(",dropped,"));
  EXPECT_EQ(to_json_text(read_summary(folder / "out")), to_json_text(summary));

  const SeedResult twice_paused =
      std::ranges::find(summary.arms[0].candidates, true, &Candidate::finalist)->runs.at(0);
  const Config config = config_of(twice_paused);
  EXPECT_TRUE(std::ranges::equal(
      train(config, load_run_data(config.data, team), team).model.parameters.all(),
      load_model(folder / "out" / twice_paused.folder).parameters.all()));
}

TEST_F(Search, ShardsAndAnEarlierPlanChangeNoChoice) {
  const std::string plan =
      "seeds = 1\n[set]\ntrain.epochs = 3\n[tune]\ntrain.learning_rate = log 1e-4..0.5\n"
      "trials = 5\nfinalists = 0";
  const Summary whole = finish(plan, "whole");
  finish(plan, "out", {.shard = parse_shard("2/2")});
  finish(plan, "out", {.shard = parse_shard("1/2")});
  EXPECT_EQ(summary_without_times(folder / "out"), summary_without_times(folder / "whole"));

  // Here the trials have gone past the epochs by which they are judged.
  finish(plan + "\ndrop = false");
  const Summary grown = finish(plan);
  for (int i = 0; i < 5; ++i) {
    const Candidate& candidate = grown.arms[0].candidates.at(i);
    EXPECT_EQ(read_record(folder / "out" / candidate.runs.at(0).folder)
                  .value_or(RunRecord{})
                  .epochs.size(),
              4);
    EXPECT_EQ(candidate.validation.loss, whole.arms[0].candidates[i].validation.loss);
    EXPECT_EQ(candidate.dropped_after, whole.arms[0].candidates[i].dropped_after);
  }
}

}  // namespace
}  // namespace convnet::testing
