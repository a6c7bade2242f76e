#include <csignal>

#include <gmock/gmock.h>

#include "convnet/train/record.h"
#include "support/process.h"
#include "sweep/tiny_sweep.h"

namespace convnet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class SweepPage : public ::testing::Test {
 protected:
  /// The last arm never ends, so the sweep is under way with three runs finished.
  Process begin() const {
    folder.plan(
        "seeds = 2\n[vary]\ntrain.epochs = 2, 1000000\nnet.activation = tanh, relu, gelu\n");
    return {{"convnet-sweep", "test.sweep", "--threads", "1", "--out", "out"}, folder.path()};
  }
  bool reaches_the_endless_run() const {
    return comes_true(
        [&] { return exists(folder / "out/confirm/epochs=1000000,tanh/seed-1/config.cfg"); });
  }
  std::string page() const { return contents_of(folder / "out/report.html"); }
  void succeed(const std::vector<std::string>& words) const {
    const Outcome outcome = run(words, folder.path());
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  TinySweepFolder folder;
};

TEST_F(SweepPage, IsKeptCurrentAndThenSaysHowToGoOn) {
  Process sweep = begin();
  ASSERT_TRUE(reaches_the_endless_run());
  EXPECT_TRUE(comes_true([&] { return page().contains("Running: 3 of 12"); }));
  succeed({"convnet-report", "out"});
  EXPECT_THAT(page(), AllOf(HasSubstr("Running: 3 of 12"), HasSubstr("location.reload")));
  sweep.signal(SIGTERM);
  EXPECT_EQ(sweep.wait().status, 128 + SIGTERM);
  EXPECT_THAT(page(), AllOf(HasSubstr("Unfinished: 3 of 12"), HasSubstr("sh convnet-resume.sh"),
                            HasSubstr(">no run has finished yet</text>"),
                            HasSubstr(">1 of 2</text>"), Not(HasSubstr("location.reload"))));

  // From anywhere, and after the folder has moved.
  rename(folder / "out", folder / "it's $moved");
  const Outcome resumed =
      run({"sh", folder / "it's $moved/convnet-resume.sh", "--set", "vary.train.epochs=2,3"}, "/");
  EXPECT_THAT(resumed.err, HasSubstr("3 already finished"));
  EXPECT_THAT(contents_of(folder / "it's $moved/summary.json"), HasSubstr("\"complete\": true"));
  EXPECT_FALSE(exists(folder / "it's $moved/convnet-resume.sh"));
}

TEST_F(SweepPage, OfAKilledSweepHasEveryFinishedRun) {
  Process sweep = begin();
  ASSERT_TRUE(reaches_the_endless_run());
  sweep.signal(SIGKILL);
  sweep.wait();
  rename(folder / "pictures", folder / "hidden");
  succeed({"convnet-report", "out"});
  const std::string from_the_folder = page();
  EXPECT_THAT(from_the_folder, HasSubstr("Unfinished: 3 of 12"));
  rename(folder / "hidden", folder / "pictures");
  succeed({"convnet-sweep", "test.sweep", "--out", "out", "--stage", "summary"});
  EXPECT_TRUE(page() == from_the_folder);
}

TEST_F(SweepPage, AndItsRunsPagesHoldNoPathThatWasVaried) {
  for (const char* place : {"a/set", "b/set"}) {
    create_directories(folder / place);
    copy(folder / "pictures", folder / place);
  }
  const std::string root = folder.path();
  folder.write("test.sweep",
               fmt::format("[sweep]\nseeds = 2\narch = {0}/tiny.cfg, {0}/wide.cfg\n"
                           "[vary]\ndata.path = {0}/a/set, {0}/b/set/, {0}/pictures\n",
                           root));
  succeed({"convnet-sweep", "test.sweep", "--out", "out"});
  EXPECT_THAT(page(), AllOf(HasSubstr("tiny.cfg, a/set"), HasSubstr("wide.cfg, pictures")));
  int pages = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "out")) {
    const std::string name = entry.path().filename();
    if (name != report_file_name && !name.starts_with("summary.")) continue;
    const std::string text = contents_of(entry.path());
    EXPECT_THAT(text, Not(HasSubstr(folder.path().filename().string()))) << entry.path();
    if (name != report_file_name || ++pages > 3) continue;
    succeed({"convnet-report", entry.path().parent_path()});
    EXPECT_TRUE(contents_of(entry.path()) == text) << entry.path();
  }
  EXPECT_EQ(pages, 13);
}

TEST_F(SweepPage, LeadsWithTheSpreadsWhenThatIsTheQuestion) {
  folder.plan("seeds = 5\n[vary]\nreseed = all, init, order\n");
  succeed({"convnet-sweep", "test.sweep", "--out", "out"});
  EXPECT_THAT(page(), HasSubstr("<h1 class='sentence'>How much the seed moves test accuracy"));
  EXPECT_EQ(page().find("<h2>"), page().find("<h2>Seed anatomy"));
}

}  // namespace
}  // namespace convnet::testing
