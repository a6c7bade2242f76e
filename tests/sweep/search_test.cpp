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

  const std::string halving =
      "seeds = 1\n[set]\ntrain.epochs = 3\ntrain.schedule = cosine\n[vary]\nnet.activation = tanh, "
      "relu\n"
      "[tune]\ntrain.learning_rate = log 1e-5..0.5\ntrials = 8\nfinal_seeds = 1";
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
  finish(halving, "whole");
  finish(halving, "out", {.shard = parse_shard("2/2")});
  finish(halving, "out", {.shard = parse_shard("1/2")});
  EXPECT_EQ(summary_without_times(folder / "out"), summary_without_times(folder / "whole"));

  // Here the trials have gone past the epochs by which they are judged.
  finish(halving + "\ndrop = false", "unbroken");
  finish(halving, "unbroken");
  const Summary grown = read_summary(folder / "unbroken");
  const Summary whole = read_summary(folder / "whole");
  for (const int arm : {0, 1}) {
    for (int i = 0; i < 8; ++i) {
      EXPECT_EQ(grown.arms[arm].candidates[i].validation.loss,
                whole.arms[arm].candidates[i].validation.loss);
    }
  }
}

}  // namespace
}  // namespace convnet::testing
