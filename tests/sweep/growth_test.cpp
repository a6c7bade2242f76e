#include <filesystem>
#include <map>
#include <string>

#include <gmock/gmock.h>

#include "support/refusal.h"
#include "sweep/sweep_fixture.h"

namespace convnet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Growth : public TinySweep {
 protected:
  /// When each run's record was written.
  std::map<std::filesystem::path, std::filesystem::file_time_type> records() const {
    std::map<std::filesystem::path, std::filesystem::file_time_type> times;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "out")) {
      if (entry.path().filename() == record_file_name) times[entry] = entry.last_write_time();
    }
    return times;
  }

  /// Grows the sweep, which must leave its runs alone and come to what a fresh one does.
  Summary grow(const std::string& plan) {
    const auto before = records();
    Summary grown = finish(plan);
    const auto after = records();
    for (const auto& [file, time] : before) EXPECT_EQ(after.at(file), time) << file;
    added = after.size() - before.size();

    remove_all(folder / "fresh");
    const Summary fresh = finish(plan, "fresh");
    for (std::size_t i = 0; i < fresh.arms.size(); ++i) {
      EXPECT_EQ(grown.arms.at(i).tuned, fresh.arms[i].tuned);
      EXPECT_EQ(grown.arms[i].means.loss, fresh.arms[i].means.loss);
      EXPECT_EQ(grown.arms[i].candidates.size(), fresh.arms[0].candidates.size());
    }
    Sweep again = open(plan);
    EXPECT_EQ(again.workload().tune_left + again.workload().confirm_left, 0);
    EXPECT_EQ(again.growth(), "");
    return grown;
  }

  std::size_t added = 0;
};

TEST_F(Growth, ANewArmHasTheSameTuningAndOnlyItsRunsAreMade) {
  const auto plan = [](const char* activations) {
    return fmt::format(
        "seeds = 1\n[vary]\nnet.activation = {}\n[tune]\ntrain.learning_rate = 0.03, 0.1\n"
        "seeds = 1\nfinal_seeds = 1\nextend = 0",
        activations);
  };
  EXPECT_THAT(finish(plan("tanh")).method, Not(HasSubstr("later")));
  const std::string begun = contents_of(folder / "out/sweep.json");
  const Workload work = open(plan("gelu, tanh")).workload();
  EXPECT_EQ(work.tune_left, 4);
  EXPECT_EQ(work.confirm_left, 1);
  EXPECT_EQ(contents_of(folder / "out/sweep.json"), begun);
  EXPECT_THAT(grow(plan("gelu, tanh")).method, HasSubstr("the arm 'gelu' was added"));
  EXPECT_EQ(added, 5);
}

TEST_F(Growth, RunsAreKeptWhenANewKeyRenamesTheirArms) {
  const std::string plan = "seeds = 1\n[vary]\nnet.activation = tanh, relu\n";
  finish(plan);
  const Summary summary = grow(plan + "net.width = 1, 2");
  EXPECT_EQ(added, 2);
  EXPECT_EQ(summary.arms[0].runs[0].folder, "confirm/tanh/seed-1");
  EXPECT_THAT(summary.method, HasSubstr("'relu, width=2', 'tanh, width=2' were added"));

  EXPECT_THAT(grow("seeds = 1\n[vary]\nnet.width = 2, 1\nnet.activation = tanh").method,
              AllOf(HasSubstr("were added; then"), HasSubstr("were taken out")));
  EXPECT_EQ(added, 0);
}

TEST_F(Growth, ABetterCandidateGetsRunsOfItsOwnBesideTheEarlierChoices) {
  const std::string plan = "seeds = 1\n[tune]\nseeds = 1\nextend = 0\nfinalists = 0\n";
  finish(plan + "train.learning_rate = 0.0001, 0.001");
  const Summary summary = grow(plan + "train.learning_rate = 0.0001, 0.001, 0.1");
  EXPECT_EQ(added, 2);
  EXPECT_EQ(config_of(summary.arms[0].runs[0]).recipe.learning_rate, 0.1);
  EXPECT_THAT(summary.method, HasSubstr("was 0.0001, 0.001 and is now 0.0001, 0.001, 0.1"));
  grow(plan + "train.learning_rate = 0.0001, 0.001");
  EXPECT_EQ(added, 0);
}

TEST_F(Growth, MoreTrialsBeginWithThoseAlreadyTried) {
  const std::string plan =
      "seeds = 1\n[tune]\ntrain.learning_rate = log 0.001..1\ndrop = no\nfinalists = 0\n";
  finish(plan + "trials = 3");
  EXPECT_THAT(grow(plan + "trials = 5").method, HasSubstr("tune.trials was 3 and is now 5"));
  EXPECT_LE(added, 3);
}

TEST_F(Growth, AnArmThatChangedUnderItsNameIsRefused) {
  const std::string plan = "seeds = 1\n[vary]\narch = tiny.cfg, wide.cfg";
  finish(plan);
  folder.write("wide.cfg", contents_of(folder / "wide.cfg") + "momentum = 0.3\n");
  EXPECT_THAT(refusal([&] { open(plan); }), HasSubstr("is now 0.3 in 'wide.cfg'"));
}

}  // namespace
}  // namespace convnet::testing
