#include "sweep/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/random.h"

// Recorded values come from the scipy.stats call named beside each. tools/scripts/check_sweep.py
// makes the same calls on a whole sweep.
namespace convnet::testing {
namespace {

constexpr double recorded = 1e-12;

std::vector<double> six_accuracies() { return {.9859, .9871, .9832, .9866, .9880, .9846}; }
std::vector<double> six_differences() { return {-.0012, .0004, -.0031, -.0002, .0009, -.0025}; }

void expect_interval(std::optional<Interval> found, double low, double high) {
  EXPECT_NEAR(found.value_or(Interval{}).low, low, recorded);
  EXPECT_NEAR(found.value_or(Interval{}).high, high, recorded);
}

Comparison compare_one(const PairedScores& pair, double margin = 0.001) {
  return compare_pairs({&pair, 1}, margin).at(0);
}

/// Accuracies on 10,000 images, in whole images.
std::vector<double> simulated_arm(Random& random, Index seeds, double mean, double sd) {
  std::vector<double> scores(seeds);
  for (double& score : scores) score = std::round(10'000 * (mean + sd * random.normal())) / 10'000;
  return scores;
}

PairedScores paired(std::vector<double> a, const std::vector<double>& b, bool failed = false) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return {std::move(a), failed};
}

bool says_different(const Comparison& it) {
  return it.verdict == Verdict::better || it.verdict == Verdict::worse;
}

TEST(Statistics, SpreadMatchesSciPy) {
  const Spread spread = spread_of(six_accuracies());
  EXPECT_NEAR(spread.mean.value_or(0), 0.9859, recorded);
  EXPECT_NEAR(spread.sd.value_or(0), 0.001750428518963289, recorded);
  EXPECT_NEAR(spread.median.value_or(0), 0.98625, recorded);
  expect_interval(spread.ci95, 0.9840630379271096, 0.9877369620728904);     // t.interval
  EXPECT_NEAR(spread.sd_ci95.value_or(Interval{}).high, 0.00429313, 1e-8);  // chi2.ppf
  EXPECT_NEAR(correlation_of(six_accuracies(), six_differences()).value_or(0), 0.9853935551924509,
              recorded);  // pearsonr
  EXPECT_FALSE(spread_of(std::vector{0.5}).sd);
  EXPECT_FALSE(spread_of({}).mean);
}

TEST(Statistics, PairedTestsMatchSciPy) {
  const Comparison t = compare_one({six_differences()});
  EXPECT_NEAR(t.p.value_or(1), 0.20700867986190882, recorded);  // ttest_1samp
  expect_interval(t.ci95, -0.0026353165291808428, 0.0007353165291808429);
  EXPECT_EQ(t.verdict, Verdict::inconclusive);
  EXPECT_EQ(compare_one({six_differences()}, 0.003).verdict, Verdict::equivalent);

  // One failed run makes the mean negative, and must not turn the verdict.
  const Comparison sign =
      compare_one({{.002, .004, -.88, .001, .003, 0, .005, .002, .006, .001, .007, .003}, true});
  EXPECT_NEAR(sign.p.value_or(1), 0.01171875, recorded);  // binomtest(10, 11)
  expect_interval(sign.ci95, 0.001, 0.005);               // quantile_test
  EXPECT_NEAR(sign.difference, 0.0025, recorded);
  EXPECT_EQ(sign.verdict, Verdict::better);
}

TEST(Statistics, IntervalsStayWithinWhatIsPossible) {
  const Spread spread = spread_within(std::vector{0.99, 0.95}, {0, 1});
  expect_interval(spread.ci95, 0.715875905276506, 1);  // 0.97 -+ 0.02 tan(0.475 pi)
  EXPECT_EQ(spread.sd_ci95.value_or(Interval{}).high, 0.5);
  expect_interval(compare_one({{0.9, 0.1}}).ci95, -1, 1);
}

TEST(Statistics, ArmsThatFailAtTimesAreNotEquivalent) {
  std::vector<double> differences(20, 0.0);
  EXPECT_EQ(compare_one({differences}).verdict, Verdict::equivalent);
  differences[0] = differences[1] = -0.88;
  EXPECT_EQ(compare_one({differences, true}).verdict, Verdict::inconclusive);
}

TEST(Statistics, RepeatedRunsAreNeitherTestedNorCountedByHolm) {
  const std::vector<PairedScores> family{{std::vector(8, 0.01), false, false}, {six_differences()}};
  const auto results = compare_pairs(family, 0.001);
  EXPECT_EQ(results[0].verdict, Verdict::none);
  EXPECT_FALSE(results[0].p);
  EXPECT_NEAR(results[1].p_holm.value_or(1), 0.20700867986190882, recorded);
}

TEST(Statistics, HolmStepsDownAndNeverFalls) {
  EXPECT_THAT(holm_adjusted(std::vector{0.04, 0.01, 0.03, 0.6}),
              ::testing::Pointwise(::testing::DoubleEq(), std::vector{0.09, 0.04, 0.09, 0.6}));
}

TEST(Statistics, TwoEqualDifferencesProveNothing) {
  const Comparison same = compare_one({{0.98 - 0.97, 0.57 - 0.56}});
  EXPECT_EQ(same.p, 0.5);
  EXPECT_EQ(same.verdict, Verdict::inconclusive);
  EXPECT_EQ(same.seeds_needed, 6);
  EXPECT_EQ(compare_one({{0.3}}).verdict, Verdict::inconclusive);
  EXPECT_EQ(compare_one({std::vector(6, 0.0)}).verdict, Verdict::equivalent);
}

TEST(Statistics, IdenticalArmsAreCalledDifferentOneTimeInTwenty) {
  constexpr int sweeps = 2000;
  Random random(1, Purpose::synthetic);
  int alone = 0;
  int among_four = 0;
  int by_signs = 0;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    std::vector<std::vector<double>> arms(4);
    for (auto& arm : arms) arm = simulated_arm(random, 20, 0.986, 0.0015);
    std::vector<PairedScores> family;
    for (int a = 0; a < 4; ++a) {
      for (int b = a + 1; b < 4; ++b) family.push_back(paired(arms[a], arms[b]));
    }
    // A wide margin spares the search for seeds_needed, and has no say in these verdicts.
    alone += says_different(compare_one(family[0], 1)) ? 1 : 0;
    among_four += std::ranges::any_of(compare_pairs(family, 1), says_different) ? 1 : 0;
    by_signs += says_different(compare_one(paired(arms[2], arms[3], true), 1)) ? 1 : 0;
  }
  fmt::print("Called different, of {}: {} of two arms, {} among four, {} by the sign test\n",
             sweeps, alone, among_four, by_signs);
  // Three standard errors are 30 sweeps. The other two tests are somewhat cautious by nature.
  EXPECT_NEAR(alone, 100, 30);
  EXPECT_NEAR(among_four, 90, 40);
  EXPECT_NEAR(by_signs, 80, 50);
}

TEST(Statistics, TheTestOverFoldsMatchesSciPy) {
  const PairedScores pair{six_differences()};
  const Comparison folds = compare_pairs({&pair, 1}, 0.001, {}, 6).at(0);
  EXPECT_EQ(folds.test, PairedTest::corrected_t);
  // t.sf and t.interval, with the variance times 1/6 + 1/5.
  EXPECT_NEAR(folds.p.value_or(1), 0.3734719439949786, recorded);
  expect_interval(folds.ci95, -0.0034497283787976564, 0.0015497283787976567);
  EXPECT_FALSE(folds.seeds_needed);
}

TEST(Statistics, ALowerLossIsBetter) {
  const PairedScores pair{{-2.5, -2.0, -2.2, -2.4}};
  const Comparison loss = compare_pairs({&pair, 1}, 0.001, {Monitor::loss}).at(0);
  EXPECT_EQ(loss.verdict, Verdict::better);
  EXPECT_EQ(loss.wins, 4);
  EXPECT_LT(loss.ci95.value_or(Interval{}).high, -1);
}

TEST(Statistics, EqualArmsPooledOverCellsAreCalledDifferentOneTimeInTwenty) {
  constexpr int sweeps = 1000;
  Random random(3, Purpose::synthetic);
  int by_seed = 0;
  int by_run = 0;
  int disagreeing = 0;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    // A seed's luck carries over from cell to cell, and some cells are far noisier than others.
    const std::vector<double> luck = simulated_arm(random, 6, 0, 0.002);
    std::vector<PairedScores> cells;
    PairedScores runs;
    for (const double sd : {0.001, 0.001, 0.002, 0.002, 0.002, 0.006}) {
      const auto& cell =
          cells.emplace_back(paired(luck, simulated_arm(random, 6, 0, sd))).differences;
      runs.differences.insert(runs.differences.end(), cell.begin(), cell.end());
    }
    by_seed += says_different(compare_one(pooled(cells), 1)) ? 1 : 0;
    by_run += says_different(compare_one(runs, 1)) ? 1 : 0;
    disagreeing += interaction_p(cells) < significance ? 1 : 0;
  }
  fmt::print("Of {}: {} different by seed, {} by run, {} with cells that differ\n", sweeps, by_seed,
             by_run, disagreeing);
  // Three standard errors are 21 sweeps.
  EXPECT_NEAR(by_seed, 50, 21);
  EXPECT_NEAR(disagreeing, 40, 30);
  EXPECT_GT(by_run, 150);
}

/// a - b on each fold of fresh data, for two nearest-mean classifiers. Each sees two of four
/// features that tell the classes apart equally well.
PairedScores cross_validate_equals(Random& random, int folds) {
  constexpr int pictures = 60;
  std::array<std::array<double, 4>, pictures> data{};
  const auto side = [](int picture) { return picture % 2 == 0 ? 1 : -1; };
  for (int i = 0; i < pictures; ++i) {
    for (double& feature : data.at(i)) feature = 0.2 * side(i) + random.normal();
  }
  PairedScores pair;
  for (int fold = 0; fold < folds; ++fold) {
    const auto held_out = [&](int picture) { return picture / 2 % folds == fold; };
    std::array<double, 4> weights{};
    for (int i = 0; i < pictures; ++i) {
      for (int k = 0; k < 4 && !held_out(i); ++k) weights.at(k) += side(i) * data.at(i).at(k);
    }
    int lead = 0;
    for (int i = 0; i < pictures; ++i) {
      const auto right = [&](int k) {
        const double score =
            weights.at(k) * data.at(i).at(k) + weights.at(k + 1) * data.at(i).at(k + 1);
        return held_out(i) && side(i) * score > 0 ? 1 : 0;
      };
      lead += right(0) - right(2);
    }
    pair.differences.push_back(static_cast<double>(lead * folds) / pictures);
  }
  return pair;
}

TEST(Statistics, EqualLearnersOverFoldsAreCalledDifferentAtMostOneTimeInTwenty) {
  constexpr int sweeps = 600;
  Random random(4, Purpose::synthetic);
  for (const int folds : {5, 10}) {
    int corrected = 0;
    int plain = 0;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      const PairedScores pair = cross_validate_equals(random, folds);
      corrected += says_different(compare_pairs({&pair, 1}, 2, {}, folds).at(0)) ? 1 : 0;
      plain += says_different(compare_one(pair, 2)) ? 1 : 0;
    }
    fmt::print("Called different, of {} with {} folds: {} corrected, {} by the plain t test\n",
               sweeps, folds, corrected, plain);
    EXPECT_LE(corrected, 30);
    EXPECT_GT(plain, 45);
  }
}

TEST(Statistics, TheSeedsNeededGiveAVerdictFourTimesInFive) {
  const Spread seen = spread_of(six_differences());
  const Index needed = compare_one({six_differences()}).seeds_needed.value_or(2);
  Random random(2, Purpose::synthetic);
  int verdicts = 0;
  for (int sweep = 0; sweep < 500; ++sweep) {
    const auto differences =
        simulated_arm(random, needed, seen.mean.value_or(0), seen.sd.value_or(0));
    verdicts += says_different(compare_one({differences}, 1)) ? 1 : 0;
  }
  EXPECT_NEAR(verdicts, 400, 35);
}

}  // namespace
}  // namespace convnet::testing
