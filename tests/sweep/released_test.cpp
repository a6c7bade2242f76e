#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "report/sweep/sweep_report.h"
#include "support/paths.h"
#include "support/refusal.h"
#include "sweep/sweep.h"

namespace convnet::testing {
namespace {

using ::testing::HasSubstr;

class ReleasedSweep : public ::testing::Test {
 protected:
  ReleasedSweep() {
    copy(source_folder() / "tests/sweep/released", folder.path(),
         std::filesystem::copy_options::recursive);
  }
  Sweep open(const std::string& name, const std::string& change = "sweep.margin=0.1") {
    const std::vector overrides{parse_assignment(change, "--set")};
    return {read_plan(folder / (name + ".sweep"), overrides), folder / name, team};
  }

  TempFolder folder;
  Team team{1};
};

TEST_F(ReleasedSweep, ItsReportIsWrittenFromTheFolderAlone) {
  const Summary summary = read_summary(folder / "finished");
  EXPECT_NEAR(summary.arms.at(0).mean.value_or(0), 52.0 / 60, 1e-12);
  EXPECT_EQ(summary.comparisons.at(0).verdict, Verdict::failed);
  write_sweep_report(folder / "finished", team);
  EXPECT_THAT(contents_of(folder / "finished/report.html"), HasSubstr("l2=1000 failed to train"));
  EXPECT_EQ(read_summary(folder / "stopped").runs_finished(), 1);
}

TEST_F(ReleasedSweep, ItsReportHoldsNoPathThatWasVaried) {
  auto json = nlohmann::json::parse(contents_of(folder / "finished/summary.json"));
  const std::vector<std::string> paths{"/home/someone/a.safetensors",
                                       "/home/someone/b.safetensors"};
  json["varied"][0] = {{"key", "train.init_from"}, {"values", paths}};
  json["comparisons"][0].update({{"a", paths[0]}, {"b", paths[1]}});
  for (std::size_t arm = 0; arm < paths.size(); ++arm) {
    json["arms"][arm].update(
        {{"name", paths[arm]}, {"settings", {{"train.init_from", paths[arm]}}}});
  }
  json["arms"][0]["runs"][0]["folder"] = "confirm/_home_someone_a.safetensors@1/seed-1";
  folder.write("finished/confirm/_home_someone_a.safetensors@1/seed-1/report.html", "");
  folder.write("finished/summary.json", json.dump());
  write_sweep_report(folder / "finished", team);
  const std::string page = contents_of(folder / "finished/report.html");
  EXPECT_THAT(page, HasSubstr("b.safetensors failed to train"));
  EXPECT_THAT(page, ::testing::Not(HasSubstr("someone")));
}

TEST_F(ReleasedSweep, AFinishedOneKeepsItsRunsAndTakesMoreSeeds) {
  EXPECT_EQ(open("finished").workload().confirm_left, 0);
  Sweep longer = open("finished", "sweep.seeds=3");
  longer.run();
  const Summary summary = longer.publish();
  EXPECT_TRUE(summary.complete);
  EXPECT_EQ(summary.arms[0].runs[0].test.accuracy,
            read_summary(source_folder() / "tests/sweep/released/finished")
                .arms[0]
                .runs[0]
                .test.accuracy);
}

TEST_F(ReleasedSweep, AStoppedOneResumesWithTheSettingsThatItChose) {
  const Summary before = read_summary(folder / "stopped");
  Sweep sweep = open("stopped");
  EXPECT_EQ(sweep.workload().tune_left, 0);
  EXPECT_EQ(sweep.workload().confirm_left, 3);
  sweep.run({.on_note = [](const std::string& note) { ADD_FAILURE() << note; }});
  const Summary after = sweep.publish();
  EXPECT_TRUE(after.complete);
  for (const int arm : {0, 1}) EXPECT_EQ(after.arms[arm].tuned, before.arms[arm].tuned);
}

TEST_F(ReleasedSweep, ItTakesAnotherArmWithTheSameTuning) {
  const std::string more = "vary.train.momentum=0, 0.5, 0.7";
  Sweep sweep = open("stopped", more);
  EXPECT_EQ(sweep.workload().tune_left, 2);
  EXPECT_EQ(sweep.workload().confirm_left, 5);
  const Summary summary = run_sweep(sweep);
  EXPECT_TRUE(summary.complete);
  EXPECT_THAT(summary.method, HasSubstr("the arm 'momentum=0.7' was added."));
  // Its sweep.json is now of this version, and it still has no finals.
  EXPECT_EQ(open("stopped", more).workload().tune, 6);
  EXPECT_EQ(open("stopped", more).growth(), "");
}

TEST_F(ReleasedSweep, ItsRunsAreJudgedByAMetricThatItDidNotRecord) {
  Sweep sweep = open("finished", "sweep.metric=auc");
  EXPECT_EQ(sweep.workload().confirm_left, 0);
  const ArmSummary arm = sweep.publish().arms.at(0);
  const auto stored = read_evaluation(folder / "finished" / arm.runs.at(0).folder);
  EXPECT_EQ(arm.runs[0].test.auc, stored.value_or(Evaluation{}).macro_auc);
  EXPECT_GT(arm.validation_mean, arm.runs[0].validation.accuracy);
  EXPECT_GT(arm.parameters, 0);
}

TEST_F(ReleasedSweep, AChangeIsStillRefused) {
  for (const auto& [change, message] : {std::pair("train.epochs=4", "train.epochs was 3"),
                                        {"conv1.filters=5", "conv1.filters was 4"},
                                        {"data.fit=pad", "data.fit was"}}) {
    EXPECT_THAT(refusal([this, change = change] { open("stopped", change); }), HasSubstr(message));
  }
}

}  // namespace
}  // namespace convnet::testing
