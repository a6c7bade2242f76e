#include <fmt/format.h>
#include <gmock/gmock.h>

#include "convnet/train/record.h"
#include "support/process.h"

namespace convnet {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class ReportCommand : public ::testing::Test {
 protected:
  /// Trains on a copy of the sample, and checks that the page comes out the same once that is gone.
  std::string page_of_run(std::vector<std::string> words, int status = 0) const {
    copy(testing::source_folder() / "data/mnist-sample", folder / "digits");
    words.insert(words.begin(), {"convnet-train", "--arch", "fcn", "--data", "digits", "--set",
                                 "data.limit=640", "--out", "run"});
    EXPECT_EQ(testing::run(words, folder.path()).status, status);
    std::string page = testing::contents_of(folder / "run/report.html");
    remove_all(folder / "digits");
    remove(folder / "run/report.html");
    const testing::Outcome again = testing::run({"convnet-report", "run"}, folder.path());
    EXPECT_EQ(again.out, "run/report.html\n") << again.err;
    EXPECT_TRUE(testing::contents_of(folder / "run/report.html") == page);
    EXPECT_LT(page.size(), 1'000'000);
    EXPECT_THAT(page, Not(HasSubstr(folder.path().string())));
    for (const char* broken : {"nan ", "inf ", "nan%", "nan'"})
      EXPECT_THAT(page, Not(HasSubstr(broken)));
    return page;
  }

  testing::TempFolder folder;
};

TEST_F(ReportCommand, StartsWithTheResultAndNeedsOnlyTheFolder) {
  const std::string page = page_of_run({"--epochs", "2"});
  const double accuracy = read_record(folder / "run").value().test_accuracy.value();
  EXPECT_THAT(page, HasSubstr(fmt::format("<h1>{:.2f}% <span>test accuracy", 100 * accuracy)));
  EXPECT_THAT(page, Not(HasSubstr("convnet-doctor")));
}

TEST_F(ReportCommand, ShowsAnUntrainedModelWithNothingHeldOut) {
  EXPECT_THAT(page_of_run({"--epochs", "0", "--set", "data.validation=0"}),
              AllOf(HasSubstr("First-layer kernels"), HasSubstr("Nothing was held out")));
}

TEST_F(ReportCommand, PointsADivergedRunToTheDoctor) {
  const std::string page =
      page_of_run({"--set", "net.activation=relu", "--set", "train.learning_rate=1e12"}, 3);
  EXPECT_THAT(page, HasSubstr("<h1>Diverged"));
  EXPECT_THAT(page, ContainsRegex(">diverged in step [0-9]+</text>"));
  EXPECT_THAT(page, HasSubstr("convnet-doctor"));
}

TEST_F(ReportCommand, PointsARunAtChanceToTheDoctor) {
  const std::string page =
      page_of_run({"--epochs", "1", "--set", "net.activation=relu", "--set", "net.init_gain=0"});
  EXPECT_THAT(page, HasSubstr("ended at chance"));
  EXPECT_THAT(page, HasSubstr("Dead filters"));
  EXPECT_THAT(page, HasSubstr("the gradient was zero in conv1, conv2, conv3, conv4, conv5."));
  EXPECT_THAT(page, HasSubstr("<h3>Gradient norm</h3>"));
}

TEST_F(ReportCommand, DoesNotTakeFrozenLayersForDead) {
  EXPECT_THAT(page_of_run({"--epochs", "1", "--set", "train.freeze=hidden"}),
              Not(HasSubstr("gradient was zero")));
}

TEST_F(ReportCommand, RefusesOtherFolders) {
  const testing::Outcome empty = testing::run({"convnet-report", "."}, folder.path());
  EXPECT_EQ(empty.status, 2);
  EXPECT_THAT(empty.err, HasSubstr("no run and no sweep"));
  EXPECT_EQ(testing::run({"convnet-report", "absent"}, folder.path()).status, 2);
}

}  // namespace
}  // namespace convnet
