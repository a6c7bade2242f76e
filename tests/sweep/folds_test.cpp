#include <algorithm>
#include <set>
#include <string>

#include <gmock/gmock.h>

#include "report/sweep/sweep_report.h"
#include "support/refusal.h"
#include "sweep/sweep_fixture.h"

namespace convnet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsSubsetOf;

class Folds : public TinySweep {
 protected:
  /// 90 pictures, of which those of class 0 are the first `largest`, and `flipped` have the next
  /// class's label.
  void write_pictures(int largest, const std::set<int>& flipped = {}) {
    Random random(5, Purpose::synthetic);
    std::string text = noisy_pictures_csv(0, 0);
    for (int sample = 0; sample < 90; ++sample) {
      const int kind = sample < largest ? 0 : 1 + sample % 2;
      text += fmt::to_string(flipped.contains(sample) ? (kind + 1) % 3 : kind);
      for (int pixel = 0; pixel < 16; ++pixel) {
        text += fmt::format(",{}", random.below(150) + (pixel % 3 == kind ? 105 : 0));
      }
      text += '\n';
    }
    folder.write("pictures/train.csv", text);
  }
};

TEST_F(Folds, EachFoldIsOnePairAndTheTestPartIsLeftAlone) {
  const Summary summary =
      finish("folds = 3\nmetric = loss\n[vary]\ntrain.learning_rate = 0.1, 0.01");
  const ArmSummary& arm = summary.arms[0];
  ASSERT_EQ(arm.n, 6);
  EXPECT_EQ(arm.images, 240);
  EXPECT_FALSE(arm.runs[0].test.accuracy);
  EXPECT_EQ(config_of(arm.runs[5]).data.fold, 3);
  EXPECT_EQ(config_of(arm.runs[5]).seed, 2);
  const Comparison& pair = summary.comparisons.at(0);
  EXPECT_EQ(pair.n, 3);
  EXPECT_EQ(pair.test, PairedTest::corrected_t);
  EXPECT_EQ(pair.wins, 3);
  EXPECT_NEAR(pair.difference, arm.mean.value_or(0) - summary.arms[1].mean.value_or(0), 1e-12);
  EXPECT_LT(pair.difference, 0);
  EXPECT_EQ(summary.best.at(0), arm.name);
  EXPECT_EQ(to_json_text(read_summary(folder / "out")), to_json_text(summary));
}

TEST_F(Folds, NoFoldChoosesItsOwnSetting) {
  const Summary summary = finish(
      "folds = 3\nseeds = 1\nmetric = loss\n[tune]\ntrain.learning_rate = 0.1, 0.2, 0.3\nextend = "
      "0");
  const ArmSummary& arm = summary.arms[0];
  for (int fold = 0; fold < 3; ++fold) {
    const auto best = std::ranges::min_element(arm.candidates, {}, [&](const Candidate& it) {
      return it.runs.at((fold + 1) % 3).validation.loss.value_or(0) +
             it.runs.at((fold + 2) % 3).validation.loss.value_or(0);
    });
    EXPECT_EQ(arm.tuned_by_fold.at(fold), best->settings);
    EXPECT_EQ(config_of(arm.runs.at(fold)).recipe.learning_rate,
              std::stod(best->settings[0].value));
  }
}

TEST_F(Folds, FlippedLabelsAreTheFirstSuspects) {
  write_pictures(30, {4, 41, 70});
  const Summary summary =
      finish("folds = 3\nseeds = 1\n[set]\ntrain.epochs = 5", "out", with_reports());
  std::set<Index> first;
  for (int i = 0; i < 3; ++i) first.insert(summary.out_of_fold.at(0).suspects.at(i).index);
  EXPECT_THAT(first, IsSubsetOf({4, 41, 70}));
  EXPECT_EQ(std::ranges::count(contents_of(folder / "out/suspects.csv"), '\n'), 91);
  EXPECT_THAT(to_text(summary), HasSubstr("index 41"));
  write_sweep_report(folder / "out", summary);
  EXPECT_THAT(contents_of(folder / "out/report.html"), HasSubstr("<br>index 41</small>"));
}

TEST_F(Folds, UnevenClassesBringTheBaselineAndBalancedAccuracy) {
  write_pictures(72);
  const Summary summary = finish("folds = 3\nseeds = 1");
  EXPECT_THAT(to_text(summary), AllOf(HasSubstr("an accuracy of 80.00%"), HasSubstr(" balanced ")));
  double recalls = 0;
  for (const ClassRecall& it : summary.out_of_fold.at(0).classes) recalls += it.recall;
  EXPECT_NEAR(summary.arms[0].means.balanced_accuracy.value_or(0), recalls / 3, 1e-12);

  EXPECT_THAT(refusal([&] { finish("folds = 10", "more"); }), HasSubstr("folds"));
  EXPECT_FALSE(exists(folder / "more"));
}

}  // namespace
}  // namespace convnet::testing
