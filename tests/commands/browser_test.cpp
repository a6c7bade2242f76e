#include "commands/browser.h"

#include <csignal>
#include <map>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "commands/oddly_named_digits.h"
#include "core/random.h"
#include "io/image.h"
#include "support/process.h"

namespace convnet {
namespace {

using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class InBrowser : public ::testing::Test {
 protected:
  void SetUp() override {
    if (testing::Browser::find().empty()) {
      GTEST_SKIP() << "needs chromium on PATH, or CONVNET_BROWSER";
    }
    browser.emplace();
  }

  void succeed(const std::vector<std::string>& words) const {
    const testing::Outcome outcome = testing::run(words, folder.path());
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  void expect_only_our_own_markup(int scripts) {
    EXPECT_THAT(browser->complaints(), IsEmpty());
    EXPECT_EQ(browser->value_of("document.scripts.length"), scripts);
    EXPECT_EQ(browser->value_of("document.images.length"), 0);
  }

  /// Opens a report, checks what holds for all of them, and returns its text.
  std::string read_report(const std::string& name) {
    const std::string url = "file://" + (folder / name / "report.html").string();
    browser->call("Emulation.setDeviceMetricsOverride",
                  {{"width", 360}, {"height", 700}, {"deviceScaleFactor", 1}, {"mobile", false}});
    browser->open(url);
    EXPECT_LE(browser->value_of("document.documentElement.scrollWidth"), 360)
        << "too wide for a phone";
    EXPECT_EQ(browser->value_of(R"([...document.querySelectorAll('.chart')].filter((chart) =>
        new DOMParser().parseFromString(standalone(chart), 'image/svg+xml').querySelector('parsererror, script, img')).length)"),
              0);
    expect_only_our_own_markup(1);
    EXPECT_THAT(browser->requests(), ElementsAre(url));
    return browser->value_of("document.querySelector('main').textContent");
  }

  /// Clicks each Save SVG on show, and returns the files by their names.
  std::multimap<std::string, std::string> save_every_chart() {
    const nlohmann::json saved = browser->value_of(R"((() => {
      const saved = [];
      let file;
      URL.createObjectURL = (blob) => ((file = blob), '');
      HTMLAnchorElement.prototype.click = function () {
        saved.push(file.text().then((text) => [this.download, text]));
      };
      for (const button of document.querySelectorAll('button.save')) {
        if (button.textContent === 'Save SVG' && button.checkVisibility()) button.click();
      }
      return Promise.all(saved);
    })())");
    std::multimap<std::string, std::string> files;
    for (const auto& one : saved) files.emplace(one[0], one[1]);
    return files;
  }

  /// How many pixels of each colour an SVG has, as librsvg draws it.
  std::map<std::uint32_t, Index> colours_in(const std::string& drawing) const {
    folder.write("chart.svg", drawing);
    succeed({"rsvg-convert", "--zoom=3", "--output=chart.png", "chart.svg"});
    const Image image = read_image(folder / "chart.png");
    std::map<std::uint32_t, Index> counts;
    for (Index at = 0; at < image.shape.size(); at += image.shape.channels) {
      ++counts[image.pixels[at] << 16 | image.pixels[at + 1] << 8 | image.pixels[at + 2]];
    }
    return counts;
  }

  /// With the mouse, on the middle of the first element that the expression gives.
  void click(const std::string& element) {
    const auto box = browser->value_of(fmt::format(
        "(({0}).scrollIntoView({{block: 'center'}}), ({0}).getBoundingClientRect().toJSON())",
        element));
    for (const char* type : {"mousePressed", "mouseReleased"}) {
      browser->call("Input.dispatchMouseEvent",
                    {{"type", type},
                     {"button", "left"},
                     {"clickCount", 1},
                     {"x", box["x"].get<double>() + box["width"].get<double>() / 2},
                     {"y", box["y"].get<double>() + box["height"].get<double>() / 2}});
    }
  }

  bool has(const std::string& program) const {
    return testing::run({"sh", "-c", "command -v " + program}, "/").status == 0;
  }

  void small_sweep() const {
    folder.write("<script>.sweep",
                 "[sweep]\narch = mlp32_small\nseeds = 3\n[vary]\nnet.activation = tanh, relu\n"
                 "net.init_gain = 1, 1e30\n[tune]\ntrain.learning_rate = 0.03, 0.1\nseeds = 1\n");
    succeed({"convnet-sweep", "<script>.sweep", "--data", "mnist-sample", "--set", "train.epochs=1",
             "--set", "data.limit=200", "--out", "sweep"});
  }

  testing::TempFolder folder;
  std::optional<testing::Browser> browser;
};

TEST_F(InBrowser, RunReportIsOfflineAndKeepsNamesAsText) {
  folder.write("digits.csv", testing::oddly_named_digits(11));
  succeed({"convnet-train", "--arch", "fcn", "--data", "digits.csv", "--set",
           "data.test_path=digits.csv", "--epochs", "2", "--out", "run"});
  const std::string text = read_report("run");
  for (const char* part :
       {"test accuracy", "Architecture", "Saturated outputs", "Update to weight ratio",
        "Confusion matrix", "ROC curves", "The most confident of each class", "First-layer kernels",
        "layer by layer", "convnet-train --arch config.cfg", "<script>", "=1+1",
        testing::image_tag}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  // The browser can read every sheet of pictures.
  EXPECT_GE(
      browser->value_of(R"(Promise.all([...document.querySelectorAll('.tiles i')].map((tile) =>
      Object.assign(new Image(), {src: getComputedStyle(tile).backgroundImage.slice(5, -2)}).decode())).then((all) => all.length))"),
      50);
}

TEST_F(InBrowser, SweepReportIsOfflineAndKeepsNamesAsText) {
  small_sweep();
  const std::string text = read_report("sweep");
  for (const char* part :
       {"Sweep · <script>", "Trainability map", "×", "Every seed", "Paired differences", "Loss",
        "Tuning curves", "By parameters", "Method"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(InBrowser, SavedChartsStandAloneOutsideABrowser) {
  if (!has("rsvg-convert")) GTEST_SKIP() << "needs rsvg-convert";
  small_sweep();
  browser->call("Emulation.setEmulatedMedia",
                {{"features", {{{"name", "prefers-color-scheme"}, {"value", "dark"}}}}});
  read_report("sweep");
  const auto files = save_every_chart();
  for (const auto& [name, drawing] : files) {
    EXPECT_EQ(files.count(name), 1) << name;
    EXPECT_THAT(drawing, Not(AnyOf(HasSubstr("var("), HasSubstr("class="), HasSubstr("href"))));
  }
  ASSERT_EQ(files.count("script-error.svg") + files.count("script-all-arms.svg"), 2);
  auto curves = colours_in(files.find("script-error.svg")->second);
  EXPECT_GT(curves[0x0072b2], 300) << "the first arm's blue";
  EXPECT_GT(curves[0xffffff], 500'000) << "a white sheet, in dark mode too";
  EXPECT_EQ(curves[0x000000], 0);

  EXPECT_THAT(files.find("script-by-parameters.svg")->second,
              ContainsRegex("<circle[^>]*fill=\"#d55e00\""))
      << "a dot that is a link keeps its arm's colour";

  const std::string map = files.find("script-all-arms.svg")->second;
  EXPECT_THAT(map, AllOf(HasSubstr(">All arms</text>"), HasSubstr("Mean test accuracy"),
                         HasSubstr("every run failed")));
  auto heats = colours_in(map);
  for (const std::uint32_t viridis : {0x440154, 0x277f8e, 0xfde725})
    EXPECT_GT(heats[viridis], 1000);
}

TEST_F(InBrowser, ASweepsDotsAndArmsLeadToTheirRunsAndBack) {
  small_sweep();
  read_report("sweep");
  const std::string heading = "document.querySelector('.name').textContent";
  const std::string cross = "document.querySelector('.narrow a:has(.target):last-of-type')";
  const std::string tooltip = browser->value_of(cross + ".textContent");
  EXPECT_THAT(tooltip, ContainsRegex("init_gain=1e30, seed 3: (diverged|failed)"));
  browser->await_load([&] { click(cross); });
  // Failed runs lie on one another, so any of the arm's may be on top.
  EXPECT_THAT(browser->value_of(heading).get<std::string>(),
              ContainsRegex("^Sweep <script> · (tanh|relu), init_gain=1e30, seed [123]$"));
  browser->await_load([&] { click("document.querySelector('.name a')"); });
  EXPECT_EQ(browser->value_of(heading), "Sweep · <script>");
  browser->await_load([&] { click("document.querySelector('.narrow a text')"); });
  EXPECT_EQ(browser->value_of("document.title"), "tanh, init_gain=1, seed 1 · convnet run");
}

class ManyClassesInBrowser : public InBrowser {
 protected:
  /// 47 classes with long names that differ late, and 234 pictures of the last.
  void train() const {
    Random random(1, Purpose::synthetic);
    std::string table = "label";
    for (int i = 0; i < 49; ++i) table += fmt::format(",pixel{}", i);
    for (int row = 0; row < 47 * 10 + 224; ++row) {
      const int label = std::min(row / 10, 46);
      table += fmt::format("\nCorn_(maize)___Northern_Leaf_Blight_kind{:02}", label);
      for (int i = 0; i < 49; ++i) table += fmt::format(",{}", i == label ? 255 : random.below(30));
    }
    folder.write("corn.csv", table);
    folder.write("dense.cfg",
                 "[conv]\nfilters = classes\nsize = full\n[train]\noptimizer = adam\n"
                 "learning_rate = 0.1\nbatch_size = 16\n");
    succeed({"convnet-train", "--arch", "dense.cfg", "--data", "corn.csv", "--set",
             "data.test_path=corn.csv", "--epochs", "3", "--out", "run"});
  }
};

TEST_F(ManyClassesInBrowser, PrintHasEveryColumnAndWhatIsFolded) {
  if (!has("pdftotext")) GTEST_SKIP() << "needs pdftotext";
  train();
  read_report("run");
  const auto pdf = browser->call("Page.printToPDF", {{"paperWidth", 8.27}, {"paperHeight", 11.69}});
  folder.write("page.base64", pdf["data"].get<std::string>());
  const std::string text =
      testing::run({"sh", "-c", "base64 -d page.base64 | pdftotext -layout - -"}, folder.path())
          .out;
  EXPECT_THAT(text, ContainsRegex("kind46 +234\n")) << "the matrix's last cell";
  EXPECT_THAT(text, ContainsRegex("kind46 +234 +100.0% +100.0% +100.0% +1.0000")) << "the AUC";
  EXPECT_THAT(text, HasSubstr("learning_rate = 0.1")) << "the folded settings";
  EXPECT_THAT(text, Not(HasSubstr("Save SVG")));
}

TEST_F(ManyClassesInBrowser, APhoneKeepsRowLabelsInViewAndApart) {
  train();
  read_report("run");
  const auto matrix = browser->value_of(R"((async () => {
    const box = document.querySelector('.scroll');
    const fadedAtFirst = box.classList.contains('more');
    box.scrollLeft = box.scrollWidth;
    for (let frame = 0; frame < 3; ++frame) await new Promise(requestAnimationFrame);
    const labels = [...box.querySelectorAll('.pinned text.end')];
    const inView = (it) => it.getBoundingClientRect().left >= box.getBoundingClientRect().left &&
                           it.getBoundingClientRect().right <= box.getBoundingClientRect().right;
    const last = [...box.querySelectorAll('.cell text')].at(-1);
    return [fadedAtFirst, new Set(labels.map((it) => it.firstChild.data)).size, labels.every(inView),
            last.textContent, inView(last), last.getBBox().width < last.previousSibling.getBBox().width];
  })())");
  EXPECT_EQ(matrix, nlohmann::json::parse(R"([true, 47, true, "234", true, true])"));
}

TEST_F(InBrowser, TheComparisonSortsByNumberAndHidesCurves) {
  for (const std::string size : {"8", "100", "16"}) {
    succeed({"convnet-train", "--arch", "mlp32_small", "--data", "mnist-sample", "--epochs", "1",
             "--set", "train.batch_size=" + size, "--out", "runs/<b>#" + size});
  }
  succeed({"convnet-report", "runs"});
  read_report("runs");
  const std::string sizes =
      "[...document.querySelector('tbody').rows].map((row) => row.cells[4].textContent).join()";
  click("document.querySelectorAll('th button')[4]");
  EXPECT_EQ(browser->value_of(sizes), "8,16,100");
  click("document.querySelectorAll('th button')[4]");
  EXPECT_EQ(browser->value_of(sizes), "100,16,8");
  const std::string curves =
      "[...document.querySelectorAll('g[data-series]')].filter((it) => "
      "it.getClientRects().length).length";
  EXPECT_EQ(browser->value_of(curves), 12);
  click("document.querySelector('tbody input')");
  EXPECT_EQ(browser->value_of(curves), 8);
  browser->await_load([&] { click("document.querySelector('tbody a')"); });
  EXPECT_EQ(browser->value_of("document.title"), "<b>#100 · convnet run");
}

TEST_F(InBrowser, ARunningPageReloadsItselfUntilTheRunEnds) {
  testing::Process training({"convnet-train", "--arch", "fcn", "--data", "mnist-sample", "--epochs",
                             "100000", "--threads", "1", "--out", "run"},
                            folder.path());
  ASSERT_TRUE(testing::comes_true([&] { return exists(folder / "run/report.html"); }));
  browser->open("file://" + (folder / "run/report.html").string());
  const auto headline = [&]() -> std::string {
    return browser->value_of("document.querySelector('h1').textContent");
  };
  EXPECT_THAT(headline(), ContainsRegex("^Running .* of 100,000 epochs"));
  training.signal(SIGTERM);
  EXPECT_EQ(training.wait().status, 128 + SIGTERM);
  EXPECT_TRUE(testing::comes_true([&] {
    try {
      return browser->value_of(
                 "document.readyState == 'complete' && !document.getElementById('live')") == true;
    } catch (const std::runtime_error&) {
      return false;  // It is between two pages.
    }
  }));
  EXPECT_THAT(headline(), HasSubstr("Unfinished"));
  EXPECT_EQ(browser->value_of("document.scripts.length"), 1);
}

}  // namespace
}  // namespace convnet
