#include <csignal>

#include <gmock/gmock.h>

#include "support/process.h"
#include "sweep/tiny_sweep.h"

namespace convnet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class SweepCommand : public ::testing::Test {
 protected:
  SweepCommand() {
    folder.plan(
        "seeds = 8\n[vary]\nnet.activation = tanh, relu\n"
        "[tune]\ntrain.learning_rate = 0.005, 0.05\nseeds = 2\nextend = 1\n");
  }

  static std::vector<std::string> call(const std::string& out, std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"convnet-sweep", "test.sweep", "--out", out});
    return more;
  }

  void expect_same_as_undisturbed(const std::string& out,
                                  const std::vector<std::string>& more = {}) {
    ASSERT_EQ(run(call("undisturbed", more), folder.path()).status, 0);
    EXPECT_EQ(runs_without_times(folder / out), runs_without_times(folder / "undisturbed"));
    EXPECT_EQ(summary_without_times(folder / out), summary_without_times(folder / "undisturbed"));
  }

  /// A PATH with an sbatch that logs its arguments, then runs `script`.
  std::string path_with_sbatch(const std::string& script) {
    const auto file =
        folder.write("bin/sbatch", "#!/bin/sh\nprintf '%s\\n' \"$@\" >>sbatch.log\n" + script);
    permissions(file, std::filesystem::perms::owner_all);
    return fmt::format("PATH={}:/usr/bin:/bin", file.parent_path().string());
  }

  TinySweepFolder folder;
};

TEST_F(SweepCommand, EachRunHasTheBitsOfConvnetTrain) {
  folder.plan("seeds = 2\n[vary]\nnet.activation = tanh, relu\n");
  const Outcome sweep = run({"convnet-sweep", "test.sweep", "--json"}, folder.path());
  ASSERT_EQ(sweep.status, 0) << sweep.err;
  EXPECT_EQ(sweep.out, contents_of(folder / "runs/test/summary.json"));
  EXPECT_THAT(contents_of(folder / "runs/test/report.html"), HasSubstr("relu"));
  ASSERT_EQ(run({"convnet-train", "--arch", "tiny.cfg", "--set", "net.activation=tanh", "--seed",
                 "2", "--out", "lone"},
                folder.path())
                .status,
            0);
  EXPECT_EQ(contents_of(folder / "runs/test/confirm/tanh/seed-2/model.safetensors"),
            contents_of(folder / "lone/model.safetensors"));
}

TEST_F(SweepCommand, ADryRunCountsAndWritesNothing) {
  const Outcome outcome = run(call("out", {"--dry-run"}), folder.path());
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("40 runs (24 to tune, then 2 arms x 8 seeds)"),
                                 HasSubstr("Estimated time")));
  EXPECT_FALSE(exists(folder / "out"));
}

TEST_F(SweepCommand, BadUsageIsStatusTwo) {
  for (const auto& more : std::vector<std::vector<std::string>>{{"extra"},
                                                                {"--shard", "3/2"},
                                                                {"--stage", "all"},
                                                                {"--tasks", "2"},
                                                                {"--set", "net.activation=elu"}}) {
    EXPECT_EQ(run(call("out", more), folder.path()).status, 2) << more[0];
  }
  EXPECT_FALSE(exists(folder / "out"));
}

TEST_F(SweepCommand, AKilledOrStoppedSweepResumesToTheSameResult) {
  const std::vector<std::string> longer{"--set", "train.epochs=10"};
  for (const auto& [signal, sign] : {std::pair(SIGKILL, "out/tune/relu"),
                                     {SIGTERM, "out/confirm"},
                                     {SIGKILL, "out/confirm/relu/seed-4"}}) {
    Process process(call("out", longer), folder.path());
    const std::filesystem::path awaited = folder / sign;
    ASSERT_TRUE(comes_true([&] { return exists(awaited); }));
    process.signal(signal);
    // On a busy machine it may have finished first.
    EXPECT_THAT(process.wait().status,
                ::testing::AnyOf(0, signal == SIGKILL ? -signal : 128 + signal));
  }
  ASSERT_EQ(run(call("out", longer), folder.path()).status, 0);
  expect_same_as_undisturbed("out", longer);
}

TEST_F(SweepCommand, TwoSweepsShareAFolder) {
  Process first(call("out", {"--json"}), folder.path());
  Process second(call("out", {"--json"}), folder.path());
  const Outcome one = first.wait();
  const Outcome other = second.wait();
  EXPECT_EQ(one.status, 0) << one.err;
  EXPECT_EQ(other.status, 0) << other.err;
  EXPECT_EQ(one.out, other.out);
  expect_same_as_undisturbed("out");
}

TEST_F(SweepCommand, SlurmJobsChainAndKeepPathsAsText) {
  // Runs each task at once, from another folder, as a node would.
  const std::string path = path_with_sbatch(R"sh(
tasks=1
for word; do case $word in --array=1-*) tasks=${word#*1-};; esac; done
for task in $(seq "$tasks"); do (cd / && SLURM_ARRAY_TASK_ID=$task sh "$word") >&2 || exit; done
echo "10$(grep -c parsable sbatch.log);cluster"
)sh");
  const std::string out = "it's 100% $(touch harm) `touch harm`\n#SBATCH";
  const Outcome outcome =
      run(call(out, {"--set", "train.epochs=1", "--slurm", "--tasks", "2", "--", "--comment=a b"}),
          folder.path(), {path});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(
      contents_of(folder / "sbatch.log"),
      AllOf(HasSubstr("--comment=a b\n--array=1-2\n--dependency=afterok:101\n"),
            HasSubstr("--dependency=afterany:102\n--kill-on-invalid-dep=yes\n--clusters=cluster\n"),
            HasSubstr("it's 100%% $(touch")));
  EXPECT_FALSE(exists(folder / "harm"));
  expect_same_as_undisturbed(out, {"--set", "train.epochs=1"});
}

TEST_F(SweepCommand, SlurmTasksUseTheirWholeNodeAndQuietIsNoFailure) {
  folder.plan("seeds = 1\n");
  // As under --exclusive; and sbatch --quiet prints no number.
  const std::string path = path_with_sbatch(R"sh(
for word; do :; done
env -u SLURM_CPUS_PER_TASK SLURM_CPUS_ON_NODE=3 SLURM_ARRAY_TASK_ID=1 sh "$word" >&2
grep -qx -e --quiet -e -Q sbatch.log || echo 5
)sh");
  const Outcome outcome =
      run(call("out", {"--slurm", "--", "--exclusive", "--quiet", "-Q"}), folder.path(), {path});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(contents_of(folder / "out/confirm/tiny/seed-1/run.json"),
              HasSubstr("\"threads\": 3"));
}

TEST_F(SweepCommand, MissingReportsAreWrittenWithoutTraining) {
  folder.plan("seeds = 2\n");
  ASSERT_EQ(run(call("out"), folder.path()).status, 0);
  const auto seed = folder / "out/confirm/tiny/seed-2";
  const std::string page = contents_of(seed / "report.html");
  const auto trained = last_write_time(seed / "run.json");
  for (const auto& more : std::vector<std::vector<std::string>>{{}, {"--stage", "summary"}}) {
    remove(seed / "report.html");
    ASSERT_EQ(run(call("out", more), folder.path()).status, 0);
    EXPECT_TRUE(contents_of(seed / "report.html") == page);
  }
  EXPECT_EQ(last_write_time(seed / "run.json"), trained);
}

TEST_F(SweepCommand, AFailedSubmissionNamesTheJobsAlreadyQueued) {
  const std::string path =
      path_with_sbatch("grep -q dependency sbatch.log && exit 1\necho '77;far'\n");
  const Outcome outcome = run(call("out", {"--slurm"}), folder.path(), {path});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("scancel --clusters=far 77"));
}

}  // namespace
}  // namespace convnet::testing
