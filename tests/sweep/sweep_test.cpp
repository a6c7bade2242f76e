#include "sweep/sweep.h"

#include <gmock/gmock.h>

#include "convnet/train/run.h"
#include "support/refusal.h"
#include "sweep/sweep_fixture.h"

namespace convnet::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view two_activations = "seeds = 4\n[vary]\nnet.activation = tanh, relu\n";
/// Both rates are far too low, so the grid has to grow.
constexpr std::string_view low_rates = "[tune]\ntrain.learning_rate = 0.0005, 0.005\nseeds = 2\n";

TEST_F(TinySweep, MoreSeedsKeepFinishedRunsAndMatchAFreshSweep) {
  finish("seeds = 2\n[vary]\nnet.activation = tanh, relu\n");
  const auto record = folder / "out/confirm/tanh/seed-1/run.json";
  const auto written = last_write_time(record);
  EXPECT_EQ(open(two_activations).workload().confirm_left, 4);
  EXPECT_TRUE(finish(two_activations).complete);
  EXPECT_EQ(last_write_time(record), written);
  finish(two_activations, "fresh");
  EXPECT_EQ(runs_without_times(folder / "out"), runs_without_times(folder / "fresh"));
  EXPECT_THAT(read_summary(folder / "out").method, HasSubstr("the seeds went from 2 to 4"));
}

TEST_F(TinySweep, AChangedPlanConfigOrDataSetIsRefused) {
  finish(two_activations);
  const auto refused = [&](const std::string& plan) { return refusal([&] { open(plan); }); };
  const std::string same(two_activations);
  EXPECT_EQ(refused("margin = 2 # only the analysis changes\n" + same), "(accepted)");
  EXPECT_THAT(refused(same + "[set]\ntrain.epochs = 3"),
              HasSubstr("train.epochs was 2 and is now 3"));
  EXPECT_THAT(refused("[vary]\nnet.activation = gelu, elu"),
              HasSubstr("was tanh, relu and is now gelu, elu"));
  EXPECT_THAT(refused("reseed = init\n" + same), HasSubstr("sweep.reseed was all"));
  EXPECT_THAT(refused("score = validation\n" + same), HasSubstr("sweep.score was test"));
  EXPECT_THAT(refused("folds = 3\nscore = test\n" + same), HasSubstr("data.folds was 0"));

  std::filesystem::rename(folder / "pictures", folder / "moved");
  const std::string moved = same + "[set]\ndata.path = moved";
  EXPECT_EQ(refused(moved), "(accepted)");
  folder.write("moved/test.csv", noisy_pictures_csv(150, 3));
  EXPECT_THAT(refused(moved), HasSubstr("the data's checksum was"));
}

TEST_F(TinySweep, OtherFilesAreNeverOverwritten) {
  folder.write("out/runs.csv", "mine");
  EXPECT_THAT(refusal([&] { finish(two_activations); }), HasSubstr("holds no sweep"));
  EXPECT_EQ(contents_of(folder / "out/runs.csv"), "mine");
}

TEST_F(TinySweep, EveryArmIsCheckedBeforeAnythingIsWritten) {
  EXPECT_THAT(refusal([&] { finish("[vary]\nconv1.size = 2, 9"); }),
              HasSubstr("in the arm 'conv1.size=9'"));
  EXPECT_THAT(refusal([&] { finish("[tune]\ntrain.momentum = 0.5, 1.5"); }),
              HasSubstr("test.sweep:4"));
  EXPECT_THAT(refusal([&] { finish("[set]\ndata.validation = 0\n" + std::string(low_rates)); }),
              HasSubstr("[tune] needs validation data"));
  EXPECT_GT(open(two_activations).estimate_seconds(), 0);
  EXPECT_FALSE(exists(folder / "out"));
}

TEST_F(TinySweep, TuningGrowsOneGridForAllArmsAndLeavesTheTestPartAlone) {
  const Summary summary = finish(fmt::format("{}{}extend = 1", two_activations, low_rates));
  for (const ArmSummary& arm : summary.arms) {
    ASSERT_EQ(arm.candidates.size(), 3);
    EXPECT_EQ(arm.tuned, (std::vector<Setting>{{"train.learning_rate", "0.05"}}));
    EXPECT_TRUE(arm.tuned_at_edge);
    EXPECT_EQ(std::ranges::count(arm.candidates, true, &Candidate::finalist), 2);
    for (const Candidate& candidate : arm.candidates) {
      ASSERT_EQ(candidate.runs.size(), candidate.finalist ? 6 : 2);
      for (const SeedResult& run : candidate.runs) {
        EXPECT_GT(config_of(run).seed, arm.runs.back().seed);
        EXPECT_FALSE(read_evaluation(folder / "out" / run.folder));
        EXPECT_FALSE(run.test.accuracy);
      }
    }
    EXPECT_EQ(config_of(arm.runs[0]).recipe.learning_rate, 0.05);
  }
  EXPECT_THAT(summary.notes, Contains(HasSubstr("edge of its grid")));
  EXPECT_EQ(to_json_text(read_summary(folder / "out")), to_json_text(summary));
}

TEST_F(TinySweep, AGridStopsGrowingWhereValuesAreInvalid) {
  const Summary summary = finish(
      "seeds = 1\n[set]\ntrain.learning_rate = 0.003\n[tune]\ntrain.momentum = 0, 0.5, 0.9\nseeds "
      "= 2");
  EXPECT_EQ(summary.arms[0].tuned.at(0).value, "0.9");
  EXPECT_EQ(summary.arms[0].candidates.size(), 3);
}

TEST_F(TinySweep, ScoringOnValidationNeverScoresTheTestPart) {
  const Summary summary = finish(fmt::format("score = validation\n{}", two_activations));
  EXPECT_EQ(summary.arms[0].images, 60);
  double sum = 0;
  for (const SeedResult& run : summary.arms[0].runs) {
    const RunRecord record = read_record(folder / "out" / run.folder).value_or(RunRecord{});
    EXPECT_FALSE(record.test_accuracy);
    sum += record.validation_accuracy.value_or(-1);
  }
  EXPECT_DOUBLE_EQ(summary.arms[0].mean.value_or(0), sum / 4);
}

TEST_F(TinySweep, ReseedChangesOneStreamAlone) {
  const Summary summary = finish("seeds = 3\n[vary]\nreseed = all, init, order, augment");
  using Seeds = std::array<std::uint64_t, 3>;
  std::vector<Seeds> seeds;
  for (const ArmSummary& arm : summary.arms) {
    const Recipe recipe = config_of(arm.runs[2]).recipe;
    seeds.push_back({recipe.init_seed, recipe.order_seed, recipe.augment_seed});
  }
  EXPECT_EQ(seeds, (std::vector<Seeds>{{3, 3, 3}, {3, 1, 1}, {1, 3, 1}, {1, 1, 3}}));
  EXPECT_TRUE(summary.comparisons.empty());
  EXPECT_THAT(to_text(summary), HasSubstr(", augment 0.00.\n"));

  // There is no augmentation, so that arm makes the same mistakes every time.
  const ArmSummary& fixed = summary.arms[3];
  const ImageAnatomy mistakes = fixed.mistakes.value_or(ImageAnatomy{});
  EXPECT_EQ(mistakes.always_wrong, std::llround(150 * (1 - fixed.mean.value_or(0))));
  EXPECT_EQ(mistakes.seed_dependent, 0);
  EXPECT_GT(summary.arms[1].mistakes.value_or(ImageAnatomy{}).seed_dependent, 0);
  EXPECT_THAT(summary.notes, Contains(HasSubstr("changed nothing in 'reseed=augment'")));
}

TEST_F(TinySweep, ShardsInAnyOrderGiveTheWholeSweep) {
  const std::string plan = fmt::format("{}{}", two_activations, low_rates);
  finish(plan, "whole");
  EXPECT_FALSE(finish(plan, "out", {.shard = parse_shard("3/3")}).complete);
  EXPECT_FALSE(finish(plan, "out", {.shard = parse_shard("1/3")}).complete);
  EXPECT_TRUE(finish(plan, "out", {.shard = parse_shard("2/3")}).complete);
  EXPECT_EQ(runs_without_times(folder / "out"), runs_without_times(folder / "whole"));
  EXPECT_EQ(parse_shard("0/3").index, parse_shard("3/3").index);
  for (const char* bad : {"4/3", "1/0", "2", "a/b"}) {
    EXPECT_THAT(refusal([&] { parse_shard(bad); }), HasSubstr("--shard"));
  }
}

TEST_F(TinySweep, AStoppedSweepHasWholeSeedsAndResumes) {
  std::atomic<bool> stop = false;
  Team alone(1);
  Sweep sweep(read_plan(folder.plan(two_activations)), folder / "out", alone);
  sweep.run(
      {.stop = &stop, .on_progress = [&](const SweepProgress& now) { stop = now.runs_done >= 4; }});
  const Summary half = sweep.publish();
  EXPECT_EQ(half.comparisons.at(0).n, 2);
  EXPECT_THAT(to_text(half), HasSubstr("4 of 8"));

  // As after a power cut.
  folder.write("out/confirm/tanh/seed-1/run.json", "");
  finish(two_activations);
  finish(two_activations, "whole");
  EXPECT_EQ(runs_without_times(folder / "out"), runs_without_times(folder / "whole"));
}

TEST_F(TinySweep, ARunWithADamagedFileIsRepeated) {
  const std::string plan = fmt::format("{}{}extend = 0", two_activations, low_rates);
  finish(plan);
  const std::string whole = summary_without_times(folder / "out");
  const auto cut_short = [&](const std::string& file) {
    resize_file(folder / "out" / file, file_size(folder / "out" / file) / 2);
  };
  cut_short("confirm/tanh/seed-2/run.json");
  cut_short("confirm/relu/seed-3/run.json");
  cut_short("confirm/relu/seed-3/config.cfg");
  EXPECT_EQ(open(plan).publish().runs_finished(), 6);
  cut_short("tune/relu/learning_rate=0.005/seed-1000002/run.json");
  finish(plan);
  EXPECT_EQ(summary_without_times(folder / "out"), whole);
  EXPECT_TRUE(exists(folder / "out/confirm/tanh/seed-2/run.json.damaged"));

  remove_all(folder / "out");
  finish(two_activations);
  cut_short("confirm/tanh/seed-1/evaluation.json");
  EXPECT_EQ(finish(two_activations).arms[0].mistakes.value_or(ImageAnatomy{}).runs, 3);
}

TEST_F(TinySweep, AsManyRunAtOnceAsFitInMemory) {
  const std::string plan = "seeds = 4\n[vary]\nconv1.filters = 4, 2000";
  Team four(4, 4);
  Sweep sweep(read_plan(folder.plan(plan)), folder / "out", four);
  const Index need = bytes_needed(sweep.plan().arms[1].config.resolve(), *sweep.data()[0], 1);
  EXPECT_EQ(sweep.runs_at_once(100 * need), 4);
  EXPECT_EQ(sweep.runs_at_once(3 * need - 1), 2);
  EXPECT_EQ(sweep.runs_at_once(need), 1);
  EXPECT_THAT(refusal([&] { sweep.runs_at_once(need - 1); }),
              HasSubstr("in the arm 'conv1.filters=2000'"));

  Team crowded(64, 2);
  EXPECT_EQ(Sweep(read_plan(folder.plan(plan)), folder / "out", crowded).runs_at_once(100 * need),
            2);
}

TEST_F(TinySweep, FewerRunsThanWorkersShareThemAndKeepTheirBits) {
  Team four(4, 4);
  Sweep sweep(read_plan(folder.plan("seeds = 2")), folder / "out", four);
  const Summary summary = run_sweep(sweep);
  finish("seeds = 2", "narrow");
  for (const SeedResult& run : summary.arms[0].runs) {
    EXPECT_EQ(read_record(folder / "out" / run.folder).value_or(RunRecord{}).threads, 2);
    EXPECT_TRUE(contents_of(folder / "out" / run.folder / "model.safetensors") ==
                contents_of(folder / "narrow" / run.folder / "model.safetensors"));
  }
}

TEST_F(TinySweep, ManyArmsAreComparedWithTheFirst) {
  const Summary summary = finish("seeds = 1\n[vary]\nconv1.filters = 1,2,3,4,5,6,7,8,9,10,11");
  ASSERT_EQ(summary.comparisons.size(), 10);
  EXPECT_EQ(summary.comparisons.back().a, "conv1.filters=1");
}

TEST_F(TinySweep, ArmsThatAreScoredOnDifferentValidationSetsAreNotCompared) {
  folder.write("near.csv", noisy_pictures_csv(30, 3));
  folder.write("far.csv", noisy_pictures_csv(30, 4));
  const std::string arms = "seeds = 2\n[vary]\ndata.validation_path = near.csv, far.csv";
  EXPECT_EQ(finish(arms, "tested").comparisons.size(), 1);
  EXPECT_TRUE(finish("score = validation\n" + arms).comparisons.empty());
}

TEST_F(TinySweep, HyphensAndControlCharactersStayTextInAPaper) {
  Summary summary = finish("seeds = 1");
  summary.notes = {"a---b `c\r\x1b"};
  EXPECT_THAT(to_latex(summary),
              HasSubstr(R"(a-{}-{}-b \`{}c\textbackslash{}x0d\textbackslash{}x1b)"));
  EXPECT_THAT(to_markdown(summary), HasSubstr(R"(a---b \`c\\x0d\\x1b)"));
}

TEST_F(TinySweep, NamesStayTextInEveryOutput) {
  folder.write("=<b>|$x_%&.cfg", contents_of(folder / "wide.cfg"));
  finish("seeds = 2\n[vary]\narch = tiny.cfg, =<b>|$x_%&.cfg");
  EXPECT_THAT(contents_of(folder / "out/runs.csv"), HasSubstr(",'=<b>"));
  EXPECT_THAT(contents_of(folder / "out/summary.md"),
              AllOf(HasSubstr(R"(=&lt;b&gt;\|\$x\_%&amp;.cfg)"), Not(HasSubstr("<b>"))));
  EXPECT_THAT(contents_of(folder / "out/summary.tex"),
              HasSubstr(R"(=\textless{}b\textgreater{}\textbar{}\$x\_\%\&.cfg)"));
}

}  // namespace
}  // namespace convnet::testing
