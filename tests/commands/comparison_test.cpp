#include <gmock/gmock.h>

#include "commands/command_test.h"
#include "core/text.h"
#include "sweep/tiny_sweep.h"

namespace convnet::testing {
namespace {

using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::HasSubstr;
using ::testing::Not;

class ComparedRuns : public CommandTest {
 protected:
  /// Returns the test accuracy.
  double train(const std::string& out, const Words& more = {}) const {
    Words words{"convnet-train", "--arch", inputs / "tiny.cfg", "--out", out};
    words.insert(words.end(), more.begin(), more.end());
    return json_of(words)["test_accuracy"];
  }
  std::string page_of(Words words) const {
    words.insert(words.begin(), "convnet-report");
    return contents_of(folder / json_of(words)["report"].get<std::string>());
  }

  TinySweepFolder inputs;
};

TEST_F(ComparedRuns, ShowWhatDiffersAndTheMeanOverSeeds) {
  const double first = train("runs/a");
  const double second = train("runs/b", {"--seed", "2"});
  train("runs/more/a", {"--set", "net.activation=gelu"});
  const std::string page = page_of({"runs/"});
  EXPECT_TRUE(exists(folder / "runs/report.html"));
  EXPECT_THAT(
      page, HasSubstr(">test accuracy<th class='text'>activation<th class='text'>seed<th>epochs"));
  EXPECT_THAT(page,
              AllOf(HasSubstr("href='more/a/report.html'>more/a<"), HasSubstr(percentage(first)),
                    HasSubstr(percentage((first + second) / 2))));
  EXPECT_THAT(page,
              Not(AnyOf(HasSubstr(inputs.path().string()), HasSubstr(folder.path().string()))));
}

TEST_F(ComparedRuns, TakeInSweepsAndOutliveADamagedRun) {
  train("runs/a");
  train("runs/broken");
  folder.write("runs/broken/run.json", "{");
  ASSERT_EQ(run({"convnet-sweep", inputs.plan("seeds = 2\n")}).status, 0);
  EXPECT_THAT(run({"convnet-report", "runs"}).err, HasSubstr("runs/broken/run.json"));
  EXPECT_THAT(page_of({"runs"}),
              AllOf(HasSubstr("<h1>1 run <span>and 1 sweep"), HasSubstr("no results yet: broken."),
                    HasSubstr("href='test/report.html'")));
}

TEST_F(ComparedRuns, SayWhenTheirDataDiffersUnderOneName) {
  train("a");
  inputs.write("pictures/train.csv", noisy_pictures_csv(240, 3));
  train("b");
  EXPECT_THAT(page_of({"a", "b", "./a"}),
              AllOf(HasSubstr("<h1>2 runs"), HasSubstr("pictures (version 2)"),
                    HasSubstr("different data")));
  EXPECT_TRUE(exists(folder / "comparison.html"));
}

TEST_F(ComparedRuns, ReplaceNoOtherPage) {
  train("runs/a");
  train("runs/b");
  folder.write("runs/report.html", "mine");
  EXPECT_THAT(refusal_of({"convnet-report", "runs"}), HasSubstr("--force"));
  EXPECT_THAT(refusal_of({"convnet-report", "runs", "--out", "runs/a/report.html", "--force"}),
              HasSubstr("inputs"));
  EXPECT_EQ(contents_of(folder / "runs/report.html"), "mine");
  EXPECT_THAT(page_of({"runs", "--out", "pages/all.html"}), HasSubstr("'../runs/b/report.html'"));
}

}  // namespace
}  // namespace convnet::testing
