#include <algorithm>
#include <string>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "report/sweep/sweep_report.h"
#include "sweep/sweep_fixture.h"

namespace convnet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Verdicts : public TinySweep {
 protected:
  /// Gives a finished run another outcome, which no choice of seed would on every processor.
  void rewrite(const std::string& run, const nlohmann::json& changes) {
    auto json = nlohmann::json::parse(contents_of(folder / "out" / run / "run.json"));
    json.update(changes);
    folder.write("out/" + run + "/run.json", json.dump());
  }
  void rewrite_seeds(const std::string& arm, int seeds, double validation, double test) {
    for (int seed = 1; seed <= seeds; ++seed) {
      rewrite(fmt::format("confirm/{}/seed-{}", arm, seed),
              {{"validation_accuracy", validation}, {"test_accuracy", test + seed * 1e-4}});
    }
  }
  /// tanh leads relu by one of `leads` at each width from 1, give or take a little.
  Summary with_leads(const std::vector<double>& leads) {
    finish(cells);
    for (int cell = 0; cell < 3; ++cell) {
      for (int seed = 1; seed <= 4; ++seed) {
        const double noise = 1e-3 * ((seed * (cell + 2)) % 5 - 2);
        for (const auto& [arm, accuracy] :
             {std::pair("tanh", 0.8 + leads[cell] + noise), {"relu", 0.8}}) {
          rewrite(fmt::format("confirm/{},width={}/seed-{}", arm, cell + 1, seed),
                  {{"test_accuracy", accuracy}});
        }
      }
    }
    return finish(cells);
  }
  const std::string cells =
      "seeds = 4\ncompare = net.activation\n[set]\ntrain.epochs = 1\n[vary]\nnet.activation = "
      "tanh, relu\nnet.width = 1, 2, 3";

  void collapse(const std::string& run, bool tested = true) {
    rewrite(run, {{"status", "collapsed"},
                  {"at_chance", true},
                  {"validation_accuracy", 1.0 / 3},
                  {"test_accuracy", tested ? nlohmann::json(1.0 / 3) : nlohmann::json()}});
  }
  void expect_in_every_form(const std::string& words) {
    for (const char* file : {"summary.json", "summary.md", "summary.tex"}) {
      EXPECT_THAT(contents_of(folder / "out" / file), HasSubstr(words)) << file;
    }
  }
};

TEST_F(Verdicts, AFewRunsAtChanceAreNamedAndCannotTurnTheLead) {
  const std::string plan = "seeds = 12\n[vary]\nnet.activation = tanh, relu";
  finish(plan);
  rewrite_seeds("tanh", 12, 0.9, 0.90);
  rewrite_seeds("relu", 12, 0.9, 0.87);
  collapse("confirm/tanh/seed-3");
  collapse("confirm/tanh/seed-7");
  const Summary summary = finish(plan);
  EXPECT_LT(summary.arms[0].mean, summary.arms[1].mean);
  EXPECT_EQ(summary.arms[0].failed, 2);
  const Comparison& comparison = summary.comparisons.at(0);
  EXPECT_EQ(comparison.test, PairedTest::sign);
  EXPECT_EQ(comparison.verdict, Verdict::better);
  EXPECT_NEAR(comparison.difference, 0.03, 1e-12);
  EXPECT_NEAR(comparison.p.value_or(1), 2.0 * (1 + 12 + 66) / 4096, 1e-12);
  expect_in_every_form("'tanh' failed to train in 2 of 12 runs");
}

TEST_F(Verdicts, AKeyIsComparedWithinEachCellAndPooledBySeed) {
  const Summary summary = with_leads({0.02, 0.02, 0.02});
  ASSERT_EQ(summary.comparisons.size(), 3);
  EXPECT_EQ(summary.comparisons[1].b, "relu, width=2");
  EXPECT_EQ(summary.comparisons[1].cell, "width=2");
  ASSERT_EQ(summary.effects.size(), 1);
  const Effect& effect = summary.effects[0];
  EXPECT_EQ(effect.n, 4);
  EXPECT_NEAR(effect.difference, 0.0205, 1e-12);
  EXPECT_EQ(effect.verdict, Verdict::better);
  EXPECT_FALSE(effect.cells_disagree);
  expect_in_every_form("'tanh' leads in 3 of 3 cells.");
  // By hand: 4 x 2 x 2 + 4 and 3 x 4 x 3 x 3 + 3; 9 places x 16, and 108.
  EXPECT_EQ(summary.arms[0].parameters, 131);
  EXPECT_EQ(summary.arms[0].multiply_adds, 252);
  EXPECT_EQ(summary.arms[1].multiply_adds, 504);
  EXPECT_GT(summary.arms[0].seconds, 0);
  write_sweep_report(folder / "out", team);
  EXPECT_THAT(contents_of(folder / "out/report.html"),
              AllOf(HasSubstr("All cells, pooled"), HasSubstr("against parameters"),
                    HasSubstr("against multiply-adds"), HasSubstr("against seconds")));

  EXPECT_THAT(with_leads({0.02, 0.1, 0.02}).effects.at(0).conclusion,
              AllOf(HasSubstr("depends on the cell"), Not(HasSubstr("disagree"))));
  const Effect opposed = with_leads({0.05, -0.0515, 0}).effects.at(0);
  EXPECT_TRUE(opposed.cells_disagree);
  EXPECT_EQ(opposed.verdict, Verdict::inconclusive);
  expect_in_every_form("but 'relu' leads by 5.10 points in 'width=2'");
}

TEST_F(Verdicts, ACellThatFailedIsLeftOutOfTheEffectAndNamed) {
  with_leads({0.02, 0.02, 0.02});
  const auto fail = [&](int width) {
    for (int seed = 1; seed <= 3; ++seed)
      collapse(fmt::format("confirm/tanh,width={}/seed-{}", width, seed));
    return finish(cells).effects.at(0);
  };
  const Effect effect = fail(3);
  EXPECT_EQ(effect.cells, 2);
  EXPECT_NEAR(effect.difference, 0.0205, 1e-12);
  EXPECT_THAT(effect.conclusion, HasSubstr("leaves out 1 cell"));
  EXPECT_EQ(fail(2).verdict, Verdict::failed);
}

TEST_F(Verdicts, ASmallDifferenceReadsAsABoundAndTheRestWaitsToBeAskedFor) {
  const std::string plan = "seeds = 5\nmargin = 0.05\n[vary]\nnet.activation = tanh, relu";
  finish(plan);
  rewrite_seeds("tanh", 5, 0.9, 0.9);
  rewrite_seeds("relu", 5, 0.9, 0.9);
  rewrite("confirm/relu/seed-1", {{"test_accuracy", 0.89}});
  rewrite("confirm/relu/seed-2", {{"test_accuracy", 0.91}});
  const Summary summary = finish(plan);
  EXPECT_GT(summary.comparisons.at(0).seeds_needed, 1000);
  EXPECT_THAT(to_text(summary), AllOf(HasSubstr("differ by at most 0.88 points"),
                                      Not(HasSubstr("would take")), Not(HasSubstr("By epoch"))));
  EXPECT_THAT(to_text(summary, true), AllOf(HasSubstr("By epoch"), Not(HasSubstr("always wrong"))));
  EXPECT_THAT(to_text(finish("anatomy = true\n" + plan)), HasSubstr("always wrong"));
  write_sweep_report(folder / "out", team);
  EXPECT_THAT(contents_of(folder / "out/report.html"), HasSubstr("Seed anatomy"));
}

TEST_F(Verdicts, AnArmThatMostlyFailsIsNotBeatenButFailed) {
  const Summary summary = finish("seeds = 6\n[vary]\ntrain.learning_rate = 0.1, 1e30");
  const ArmSummary& wild = summary.arms[1];
  EXPECT_EQ(wild.diverged, 6);
  EXPECT_EQ(wild.failed, 6);
  EXPECT_DOUBLE_EQ(wild.mean.value_or(0), 1.0 / 3);
  EXPECT_EQ(summary.comparisons.at(0).verdict, Verdict::failed);
  EXPECT_THAT(to_text(summary), Not(HasSubstr("better")));
  EXPECT_THAT(contents_of(folder / "out/runs.csv"), HasSubstr("1e30,1,diverged,0.333"));
  expect_in_every_form("is too high for sgd");
}

TEST_F(Verdicts, AnInheritedRateIsNamedAsTheCause) {
  const std::string plan =
      "seeds = 3\n[set]\ntrain.learning_rate = 0.1\n[vary]\ntrain.optimizer = sgd, adam";
  finish(plan);
  collapse("confirm/adam/seed-1");
  collapse("confirm/adam/seed-2");
  const Comparison comparison = finish(plan).comparisons.at(0);
  EXPECT_EQ(comparison.verdict, Verdict::failed);
  EXPECT_THAT(
      comparison.conclusion,
      AllOf(HasSubstr("0.1 is too high for adam, whose default is 0.001"), HasSubstr("in [tune]")));
}

TEST_F(Verdicts, ArmsThatAllFailAreNotEquivalent) {
  for (const auto& [setting, cause] : {std::pair("train.learning_rate = 1e30", "too high"),
                                       {"net.init_gain = 0", "initial weights too small"}}) {
    const Summary summary =
        finish(fmt::format("seeds = 6\n[set]\n{}\n[vary]\ntrain.l2 = 0, 1e-6", setting), cause);
    EXPECT_EQ(summary.comparisons.at(0).verdict, Verdict::failed);
    EXPECT_THAT(summary.comparisons.at(0).conclusion, HasSubstr(cause));
    EXPECT_TRUE(summary.best.empty());
  }
}

TEST_F(Verdicts, OneRunRepeatedGivesNone) {
  int nth = 0;
  for (const auto& [rest, independent] : {std::pair("reseed = augment", false),
                                          {"reseed = order\n[set]\ntrain.shuffle = false", false},
                                          {"reseed = order\n[set]\ntrain.batch_size = "
                                           "1000\ntrain.learning_rate = 0.5\ntrain.epochs = 6",
                                           false},
                                          {"reseed = augment\n[set]\nconv1.dropout = 0.1", true},
                                          {"reseed = order", true}}) {
    const Summary summary =
        finish(fmt::format("seeds = 3\n{}\n[vary]\nnet.activation = tanh, elu", rest),
               std::to_string(++nth));
    const Comparison& comparison = summary.comparisons.at(0);
    EXPECT_EQ(comparison.verdict != Verdict::none, independent) << rest;
    EXPECT_EQ(comparison.p.has_value(), independent) << rest;
    EXPECT_EQ(summary.arms[0].ci95.has_value(), independent) << rest;
  }
}

TEST_F(Verdicts, TheBestArmIsChosenOnValidationWithinItsDataSet) {
  folder.write("other/train.csv", noisy_pictures_csv(240, 3));
  folder.write("other/test.csv", noisy_pictures_csv(150, 4));
  const std::string plan =
      "seeds = 1\n[vary]\ndata.path = pictures, other\nnet.activation = tanh, relu";
  finish(plan);
  rewrite_seeds("pictures,tanh", 1, 0.80, 0.70);
  rewrite_seeds("pictures,relu", 1, 0.75, 0.85);
  rewrite_seeds("other,tanh", 1, 0.90, 0.99);
  rewrite_seeds("other,relu", 1, 0.95, 0.92);
  EXPECT_THAT(finish(plan).best, ElementsAre("pictures, tanh", "other, relu"));
  EXPECT_THAT(
      contents_of(folder / "out/summary.md"),
      HasSubstr("'pictures, tanh' is best on validation. It has a mean test accuracy of 70.01%"));

  const std::string blind =
      "seeds = 1\n[set]\ndata.validation = 0\n[vary]\nconv1.filters = 2, 3, 4";
  EXPECT_TRUE(finish(blind, "blind").best.empty());
}

TEST_F(Verdicts, AnUnfinishedSweepGivesNoVerdictAndTellsOnlyOfRunsMade) {
  const std::string arms = "\n[set]\ndata.limit = 150\n[vary]\nnet.activation = tanh, relu";
  finish("seeds = 6" + arms);
  rewrite_seeds("tanh", 6, 0.9, 0.90);
  rewrite_seeds("relu", 6, 0.9, 0.80);
  EXPECT_EQ(finish("seeds = 6" + arms).comparisons.at(0).verdict, Verdict::better);

  const Summary part = open("seeds = 20" + arms).publish();
  EXPECT_EQ(part.comparisons.at(0).verdict, Verdict::inconclusive);
  EXPECT_THAT(to_text(part), AllOf(HasSubstr("No verdict yet"), Not(HasSubstr("better"))));
  EXPECT_THAT(part.method, AllOf(HasSubstr("with 6 seeds"), Not(HasSubstr("20 seeds")),
                                 HasSubstr("of tiny.cfg"), HasSubstr("data.limit = 150")));
}

TEST_F(Verdicts, TheLeadByEpochIsThatOfTheRunsRecords) {
  const Summary summary =
      finish("seeds = 3\n[set]\ntrain.epochs = 19\n[vary]\nnet.activation = tanh, relu");
  const std::vector<EpochLead>& leads = summary.comparisons.at(0).by_epoch;
  ASSERT_EQ(leads.size(), 10);
  for (int nth = 0; nth < 10; ++nth) {
    const auto total = [&](const ArmSummary& arm) {
      double sum = 0;
      for (const SeedResult& run : arm.runs) {
        const RunRecord record = read_record(folder / "out" / run.folder).value_or(RunRecord{});
        sum += record.epochs.at(1 + 2 * nth).validation_accuracy.value_or(0);
      }
      return sum;
    };
    EXPECT_EQ(leads[nth].epoch, 1 + 2 * nth);
    EXPECT_NEAR(leads[nth].difference, (total(summary.arms[0]) - total(summary.arms[1])) / 3,
                1e-12);
  }
}

TEST_F(Verdicts, TuningPassesOverASettingThatFailsWithMoreSeeds) {
  const std::string plan =
      "seeds = 1\n[tune]\ntrain.learning_rate = 0.05, 0.1, 0.2\nseeds = 1\nfinal_seeds = 9\nextend "
      "= 0";
  const auto run_of = [](const char* rate, int seed) {
    return fmt::format("tune/tiny/learning_rate={}/seed-{}", rate, 1'000'000 + seed);
  };
  const auto tune = [&] { return finish(plan, "out", {.last_stage = Stage::tune}).arms[0]; };
  tune();
  for (const auto& [rate, accuracy] : {std::pair("0.05", 0.5), {"0.1", 0.6}, {"0.2", 0.99}}) {
    rewrite(run_of(rate, 1), {{"validation_accuracy", accuracy}});
  }
  tune();
  for (int seed = 2; seed <= 10; ++seed)
    rewrite(run_of("0.2", seed), {{"validation_accuracy", 0.99}});
  EXPECT_EQ(tune().tuned.at(0).value, "0.2");

  collapse(run_of("0.2", 7), false);
  ArmSummary arm = tune();
  EXPECT_GT(arm.candidates[2].validation.accuracy, arm.candidates[1].validation.accuracy);
  EXPECT_EQ(arm.tuned.at(0).value, "0.1");
  EXPECT_EQ(arm.candidates[0].runs.size(), 1);

  collapse(run_of("0.1", 4), false);
  arm = tune();
  EXPECT_EQ(arm.tuned.at(0).value, "0.05");
  EXPECT_EQ(arm.candidates[0].runs.size(), 10);
}

TEST_F(Verdicts, TestPicturesThatWereTrainedOnAreShownApart) {
  const std::string seen = noisy_pictures_csv(90, 1);
  folder.write("pictures/test.csv", noisy_pictures_csv(60, 2) + seen.substr(seen.find('\n') + 1));
  const Summary summary = finish("seeds = 1\n[set]\ndata.validation = 0");
  const ArmSummary& arm = summary.arms[0];
  EXPECT_EQ(arm.overlap, 90);
  const auto test = read_evaluation(folder / "out" / arm.runs[0].folder).value_or(Evaluation{});
  const auto wrong =
      std::ranges::count_if(test.mistakes, [](const Mistake& it) { return it.index < 60; });
  EXPECT_NEAR(arm.mean_unseen.value_or(0), 1 - static_cast<double>(wrong) / 60, 1e-12);
  EXPECT_THAT(to_text(summary), HasSubstr("on unseen"));
}

}  // namespace
}  // namespace convnet::testing
