#include <cmath>
#include <set>

#include <gmock/gmock.h>

#include "core/random.h"
#include "io/file.h"
#include "report/chart/chart.h"
#include "report/run/gallery.h"
#include "report/sweep/sweep_report.h"
#include "support/paths.h"

namespace convnet::report {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> tick_labels(Ruler ruler) {
  Scale scale(std::move(ruler));
  scale.lay_out(0, 100);
  std::vector<std::string> labels;
  for (const Tick& tick : scale.ticks(5)) labels.push_back(tick.label);
  return labels;
}

TEST(Markup, EscapesTextButNotMarkup) {
  EXPECT_EQ(html("{}{}{}", "<a href='x'>&\"\x01", html("<br>"), 1.5).code,
            "&#60;a href=&#39;x&#39;&#62;&#38;&#34; <br>1.5");
}

TEST(Markup, ShortensBetweenCharacters) {
  EXPECT_EQ(shortened("あいうえお", 3), "あい…");
  EXPECT_EQ(shortened("あいう", 3), "あいう");
}

TEST(Labels, KeepWhatSetsANameApart) {
  const std::vector<std::string> names{
      "Corn_(maize)___Cercospora_leaf_spot Gray_leaf_spot", "Corn_(maize)___Common_rust_",
      "Corn_(maize)___Northern_Leaf_Blight", "Pepper,_bell___Bacterial_spot_of_the_leaf", "Apple"};
  EXPECT_THAT(told_apart(names, 26),
              ElementsAre("Corn_(mai…Cercospora_leaf…", "Corn_(mai…Common_rust_",
                          "Corn_(mai…Northern_Leaf_B…", "Pepper,_bell___Bacterial_…", "Apple"));
}

TEST(Labels, OfAnyNamesStayApartAndWhole) {
  Random random(1, Purpose::synthetic);
  const std::array pieces{"a", "_", " ", "あ", "ぃ", "leaf_spot_"};
  for (int trial = 0; trial < 300; ++trial) {
    std::set<std::string> distinct;
    for (std::string name; distinct.size() < 12; distinct.insert(name)) {
      if (random.below(4) == 0) name.clear();
      name += pieces.at(random.below(pieces.size()));
    }
    const auto labels = told_apart(std::vector(distinct.begin(), distinct.end()), 10);
    EXPECT_EQ(std::set(labels.begin(), labels.end()).size(), distinct.size());
    for (const std::string& label : labels) {
      EXPECT_EQ(decode_text(label), label);
      EXPECT_LE(character_count(label), 15);
    }
    std::string joined;
    for (const std::string& line : wrapped(*distinct.rbegin(), 40)) {
      EXPECT_LE(text_width(line), 40);
      joined += decode_text(line);
    }
    EXPECT_EQ(joined, *distinct.rbegin());
  }
}

TEST(Markup, LinksSpellAnyFileName) {
  EXPECT_EQ(link("javascript:a b/#?%'é", html("x")).code,
            "<a href='javascript%3Aa%20b/%23%3F%25%27%C3%A9'>x</a>");
}

TEST(Scale, GivesZeroAPlaceBeforeALogarithmicRange) {
  Scale scale({.logarithmic = true, .includes = {0, 1e-30, 1}});
  scale.lay_out(0, 100);
  EXPECT_LT(scale(0), scale.gap().value_or(-1));
  EXPECT_LT(scale.gap().value_or(100), scale(1e-30));
  EXPECT_THAT(tick_labels({.logarithmic = true, .includes = {0}}), ElementsAre("0"));
}

TEST(Scale, TicksAreRoundValues) {
  EXPECT_THAT(tick_labels({.percent = true, .includes = {0, 1}}),
              ElementsAre("0%", "20%", "40%", "60%", "80%", "100%"));
  EXPECT_THAT(tick_labels({.whole_numbers = true, .includes = {0, 1}}), ElementsAre("0", "1"));
  EXPECT_THAT(tick_labels({.logarithmic = true, .includes = {0, 1e-5, 0.1}}),
              ElementsAre("0", "1e-5", "1e-4", "0.001", "0.01", "0.1"));
  EXPECT_THAT(tick_labels({.includes = {0, 2e6}, .abbreviated = true}),
              ElementsAre("0", "500k", "1M", "1.5M", "2M"));
}

TEST(Scale, AnyRangeFitsAndHasAFewTicks) {
  Random random(1, Purpose::synthetic);
  for (int trial = 0; trial < 2000; ++trial) {
    const double low = std::pow(10.0, random.uniform(-40, 40));
    const double high = low * (1 + (trial % 5 == 0 ? 0 : std::pow(10.0, random.uniform(-17, 9))));
    Scale scale({.logarithmic = trial % 2 == 0, .includes = {low, high, NAN, INFINITY}});
    scale.lay_out(0, 100);
    ASSERT_TRUE(scale(low) >= 0 && scale(high) <= 100) << low << " to " << high;
    const std::size_t ticks = scale.ticks(5).size();
    ASSERT_TRUE(ticks >= 2 && ticks <= 9) << ticks << " from " << low << " to " << high;
  }
}

TEST(Gallery, TakesEachClassThenTheMostConfident) {
  const auto [mistakes, by_class] = notable_mistakes(
      {.total = 4, .mistakes = {{0, 1, 0, 0.6}, {1, 1, 0, 0.9}, {2, 0, 1, 0.5}, {3, 1, 2, 0.8}}});
  std::vector<Index> places;
  places.reserve(mistakes.size());
  for (const Mistake& mistake : mistakes) places.push_back(mistake.index);
  EXPECT_THAT(places, ElementsAre(2, 1, 3, 0));
  EXPECT_EQ(by_class, 2);
}

// Noise is the worst case for every picture, and a random classifier for the matrix and the curves.
TEST(RunReport, StaysUnderAMegabyteForManyClassesLayersAndEpochs) {
  constexpr int classes = 200;
  std::string text = "[net]\nactivation = linear\n";
  for (int i = 0; i < 20; ++i) text += "[conv]\nfilters = 16\nsize = 1\n";
  const Config config =
      ConfigText::parse(text + "[conv]\nfilters = classes\nsize = 1\nstride = 48\n").resolve();
  Random random(1, Purpose::synthetic);
  auto source = std::make_shared<Data>(Data{.train = {.shape = {3, 48, 48}}});
  for (Index i = 0; i < 8 * source->train.shape.size(); ++i)
    source->train.pixels.push_back(random.below(256));
  for (int label = 0; label < classes; ++label)
    source->classes.push_back(fmt::format("a rather long name for class {}", label));
  RunData data{.source = source, .test = {&source->train}, .normalization = {{0, 0, 0}, {1, 1, 1}}};
  std::vector<std::int32_t> labels;
  std::vector<float> scores;
  for (int i = 0; i < 2000; ++i) {
    data.test.ids.push_back(i % 8);
    labels.push_back(i % classes);
    for (int label = 0; label < classes; ++label) scores.push_back(random.uniform());
  }
  Team team;
  convnet::Run run{.record = {.status = RunStatus::done,
                              .data = {.shape = data.shape(), .class_names = source->classes}},
                   .model = initial_model(config, data, team),
                   .test = evaluate(scores, labels, source->classes, {}, team)};
  if (run.test) {
    for (Mistake& mistake : run.test->mistakes) mistake.index = data.test.ids[mistake.index];
  }
  for (int epoch = 0; epoch < 2000; ++epoch) {
    EpochRecord& row =
        run.record.epochs.emplace_back(EpochRecord{epoch, random.uniform(), random.uniform()});
    row.extra["conv1.spread"] = random.uniform();
  }
  const testing::TempFolder folder;
  write_run_report(folder.path(), config, data, run, team);
  EXPECT_LT(file_size(folder / report_file_name), 1'000'000);
  EXPECT_THAT(testing::contents_of(folder / report_file_name),
              HasSubstr("the 50 weakest of 200 classes"));
}

std::string sweep_page(const Summary& summary) {
  const testing::TempFolder folder;
  write_sweep_report(folder.path(), summary);
  return testing::contents_of(folder / report_file_name);
}

TEST(SweepReport, LeadsWithTheWinnerWhicheverWayThePairIsNamed) {
  Summary summary{.score = "test",
                  .seeds = 1,
                  .complete = true,
                  .arms = {{.name = "<a>"}, {.name = "b"}},
                  .comparisons = {{.a = "<a>", .b = "b", .verdict = Verdict::worse}}};
  summary.arms[0].n = summary.arms[1].n = 1;
  EXPECT_THAT(sweep_page(summary),
              HasSubstr("<h1 class='sentence'>b is better than &#60;a&#62;</h1>"));
  EXPECT_THAT(sweep_page(summary), Not(HasSubstr("<a>")));
}

TEST(SweepReport, SaysWhenNothingHasFinished) {
  const std::string page = sweep_page({.varied = {{"a", {"1"}}, {"b", {"2"}}},
                                       .tuned = {{"c", {"3"}}},
                                       .arms = {{.name = "only"}}});
  EXPECT_THAT(page, HasSubstr("Unfinished: 0 of 0"));
  EXPECT_THAT(page, HasSubstr("unfinished"));
}

}  // namespace
}  // namespace convnet::report
