#include "commands/browser.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "commands/demo_server.h"
#include "convnet/data/load.h"

namespace convnet {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const char* const image_tag = "'><img src=x onerror=alert(1)>&amp;";

class InBrowser : public ::testing::Test {
 protected:
  void SetUp() override {
    if (testing::Browser::find().empty())
      GTEST_SKIP() << "needs chromium on PATH, or CONVNET_BROWSER";
    browser.emplace();
  }

  /// Every `stride`-th digit of the sample, with three classes named as if they were code.
  void write_digits(Index stride) const {
    const std::array<const char*, 10> names{"<script>", "1", "=1+1", image_tag, "4",
                                            "5",        "6", "7",    "8",       "9"};
    Team team;
    const Dataset digits = load_data({.source = "mnist-sample"}, team).train;
    std::string table = "label";
    for (Index i = 0; i < digits.shape.size(); ++i) table += fmt::format(",pixel{}", i);
    for (Index i = 0; i < digits.size(); i += stride) {
      table +=
          fmt::format("\n\"{}\",{}", names.at(digits.labels[i]), fmt::join(digits.image(i), ","));
    }
    folder.write("digits.csv", table);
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

  /// Draws through places on the pad, as fractions of its size, and returns the page's answer.
  std::string draw(bool by_touch, const std::vector<std::array<double, 2>>& stroke) {
    const auto box = browser->value_of(
        "document.getElementById('clear').click(), pad.getBoundingClientRect().toJSON()");
    for (std::size_t i = 0; i <= stroke.size(); ++i) {
      const auto [across, down] = stroke[std::min(i, stroke.size() - 1)];
      nlohmann::json event{{"x", box["x"].get<double>() + across * box["width"].get<double>()},
                           {"y", box["y"].get<double>() + down * box["height"].get<double>()}};
      const int phase = i == 0 ? 0 : i < stroke.size() ? 1 : 2;
      if (by_touch) {
        browser->call("Input.dispatchTouchEvent",
                      {{"type", std::array{"touchStart", "touchMove", "touchEnd"}.at(phase)},
                       {"touchPoints", nlohmann::json::array({event})}});
      } else {
        event.update({{"type", std::array{"mousePressed", "mouseMoved", "mouseReleased"}.at(phase)},
                      {"button", "left"}});
        browser->call("Input.dispatchMouseEvent", event);
      }
    }
    return browser->value_of(R"((async () => {
      do await new Promise(requestAnimationFrame); while (busy);
      return document.querySelector('output').textContent;
    })())");
  }

  testing::TempFolder folder;
  std::optional<testing::Browser> browser;
};

TEST_F(InBrowser, RunReportIsOfflineAndKeepsNamesAsText) {
  write_digits(11);
  succeed({"convnet-train", "--arch", "fcn", "--data", "digits.csv", "--set",
           "data.test_path=digits.csv", "--epochs", "2", "--out", "run"});
  const std::string text = read_report("run");
  for (const char* part :
       {"test accuracy", "Architecture", "Saturated outputs", "Update to weight ratio",
        "Confusion matrix", "ROC curves", "The most confident of each class", "First-layer kernels",
        "layer by layer", "convnet-train --arch config.cfg", "<script>", "=1+1", image_tag}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  // The browser can read every sheet of pictures.
  EXPECT_GE(
      browser->value_of(R"(Promise.all([...document.querySelectorAll('.tiles i')].map((tile) =>
      Object.assign(new Image(), {src: getComputedStyle(tile).backgroundImage.slice(5, -2)}).decode())).then((all) => all.length))"),
      50);

  const std::string saved = browser->value_of(R"(new Promise((resolve) => {
    URL.createObjectURL = (file) => (resolve(file.text()), '');
    HTMLAnchorElement.prototype.click = () => {};
    document.querySelector('button.save').click();
  }))");
  EXPECT_THAT(saved, ::testing::StartsWith("<svg xmlns=\"http://www.w3.org/2000/svg\""));
  EXPECT_THAT(saved, HasSubstr("<style>"));
}

TEST_F(InBrowser, SweepReportIsOfflineAndKeepsNamesAsText) {
  folder.write("<script>.sweep",
               "[sweep]\narch = mlp32_small\nseeds = 3\n[vary]\nnet.activation = tanh, "
               "relu\nnet.init_gain = 1, 1e30\n"
               "[tune]\ntrain.learning_rate = 0.03, 0.1\nseeds = 1\n");
  succeed({"convnet-sweep", "<script>.sweep", "--data", "mnist-sample", "--set", "train.epochs=1",
           "--set", "data.limit=200", "--out", "sweep"});
  const std::string text = read_report("sweep");
  for (const char* part :
       {"Sweep · <script>", "Trainability map", "×", "Every seed", "Paired differences", "Loss",
        "Tuning curves", "By parameters", "Method"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(InBrowser, PadReadsAOneAndASeven) {
  write_digits(3);
  succeed({"convnet-train", "--arch", "fcn", "--data", "digits.csv", "--epochs", "8", "--set",
           "train.schedule=linear", "--out", "run"});
  const testing::DemoServer demo(folder / "run");
  browser->open(demo.url());
  EXPECT_EQ(draw(false, {{0.52, 0.15}, {0.5, 0.5}, {0.47, 0.85}}), "1");
  EXPECT_EQ(draw(true, {{0.25, 0.2}, {0.5, 0.2}, {0.75, 0.2}, {0.6, 0.5}, {0.42, 0.85}}), "7");
  EXPECT_EQ(browser->value_of("document.querySelectorAll('#maps .layer').length"), 4);
  EXPECT_THAT(browser->value_of("document.querySelector('.bars').textContent").get<std::string>(),
              HasSubstr(image_tag));
  expect_only_our_own_markup(2);
  EXPECT_THAT(browser->requests(), ::testing::Each(::testing::StartsWith(demo.url())));
}

}  // namespace
}  // namespace convnet
