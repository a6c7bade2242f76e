#include <csignal>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "commands/browser.h"
#include "commands/demo_photos.h"
#include "commands/demo_server.h"
#include "commands/oddly_named_digits.h"

namespace convnet {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// convnet-demo's page on a small phone.
class PadInBrowser : public ::testing::Test {
 protected:
  /// Across and down, as fractions of an element's size.
  using Place = std::array<double, 2>;
  using Stroke = std::vector<Place>;

  const Stroke one{{0.52, 0.15}, {0.5, 0.5}, {0.47, 0.85}};
  const Stroke seven{{0.25, 0.2}, {0.5, 0.2}, {0.75, 0.2}, {0.6, 0.5}, {0.42, 0.85}};

  void SetUp() override {
    if (testing::Browser::find().empty())
      GTEST_SKIP() << "needs chromium on PATH, or CONVNET_BROWSER";
    browser.emplace();
    browser->call("Emulation.setDeviceMetricsOverride",
                  {{"width", 375}, {"height", 553}, {"deviceScaleFactor", 1}, {"mobile", true}});
    browser->call("Emulation.setTouchEmulationEnabled", {{"enabled", true}, {"maxTouchPoints", 5}});
  }

  /// On a third of the sample, with three classes named as if they were code.
  std::filesystem::path train_on_digits() const {
    folder.write("digits.csv", testing::oddly_named_digits(3));
    const testing::Outcome outcome =
        testing::run({"convnet-train", "--arch", "fcn", "--data", "digits.csv", "--epochs", "8",
                      "--set", "train.schedule=linear", "--out", "digits"},
                     folder.path());
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return folder / "digits";
  }

  void open(const std::filesystem::path& model) {
    browser->open(demo.emplace(model).url());
    browser->value_of("void (window.$ = (selector) => document.querySelector(selector))");
  }

  /// Whether a JavaScript expression comes true, given ample time.
  bool comes_true(const std::string& expression) {
    return browser->value_of(fmt::format(R"((async () => {{
      const deadline = Date.now() + 60000;
      do await new Promise(requestAnimationFrame); while (!({0}) && Date.now() < deadline);
      return Boolean({0});
    }})())",
                                         expression));
  }
  bool comes_to_say(const std::string& words) {
    return comes_true(fmt::format("$('#status').innerText.includes('{}')", words));
  }
  /// What a reader sees of an element; empty if it is hidden or absent.
  std::string text_of(const std::string& selector) {
    return browser->value_of(
        fmt::format("$('{0}')?.checkVisibility() ? $('{0}').innerText : ''", selector));
  }
  /// The label, once there is one and no other is awaited.
  std::string answer() {
    EXPECT_TRUE(comes_true("$('output') && $('#answer').ariaBusy === 'false'"));
    return text_of("output");
  }
  bool is_in_view(const std::string& selector) {
    return browser->value_of(fmt::format(
        "(({{top, left, bottom, right, height}}) => height > 0 && top >= 0 && left >= 0 && bottom "
        "<= 553 && right <= 375)($('{}').getBoundingClientRect())",
        selector));
  }
  bool has_ink_at(Place place) {
    return browser->value_of(
        fmt::format("$('.pad').getContext('2d').getImageData({} * $('.pad').width, {} * "
                    "$('.pad').height, 1, 1).data[0] < 128",
                    place[0], place[1]));
  }

  nlohmann::json point_on(const std::string& selector, Place place) {
    return browser->value_of(
        fmt::format("((box) => ({{x: box.x + {} * box.width, y: box.y + {} * box.height}}))($('{}')"
                    ".getBoundingClientRect())",
                    place[0], place[1], selector));
  }
  void draw_by_mouse(const Stroke& stroke) {
    const auto send = [&](const char* type, Place place) {
      nlohmann::json event = point_on(".pad", place);
      event.update({{"type", type}, {"button", "left"}});
      browser->call("Input.dispatchMouseEvent", event);
    };
    send("mousePressed", stroke.front());
    for (const Place place : stroke) send("mouseMoved", place);
    send("mouseReleased", stroke.back());
  }
  /// Touches are stamped 10 ms apart, so a stroke is quick however busy the machine is.
  void touch(const char* type, int finger, Place place, const std::string& selector = ".pad") {
    nlohmann::json point = point_on(selector, place);
    point["id"] = finger;
    if (touch_time == 0) touch_time = browser->value_of("Date.now() / 1000");
    browser->call("Input.dispatchTouchEvent", {{"type", type},
                                               {"touchPoints", nlohmann::json::array({point})},
                                               {"timestamp", touch_time += 0.01}});
  }
  void draw_by_finger(const Stroke& stroke) {
    touch("touchStart", 0, stroke.front());
    for (const Place place : stroke) touch("touchMove", 0, place);
    touch("touchEnd", 0, stroke.back());
  }
  void tap(const std::string& selector) {
    for (const char* type : {"touchStart", "touchEnd"}) touch(type, 0, {0.5, 0.5}, selector);
  }
  void press_escape() {
    browser->call("Input.dispatchKeyEvent", {{"type", "keyDown"}, {"key", "Escape"}});
  }

  void choose(const std::filesystem::path& file) {
    const auto input = browser->call("Runtime.evaluate", {{"expression", "$('#file')"}});
    browser->call("DOM.setFileInputFiles",
                  {{"objectId", input["result"]["objectId"]}, {"files", {file}}});
  }
  void drop(const std::filesystem::path& file) {
    nlohmann::json event = point_on("#sheet", {0.5, 0.5});
    event["data"] = {
        {"items", nlohmann::json::array()}, {"files", {file}}, {"dragOperationsMask", 1}};
    for (const char* type : {"dragEnter", "dragOver", "drop"}) {
      event["type"] = type;
      browser->call("Input.dispatchDragEvent", event);
    }
  }

  testing::TempFolder folder;
  std::optional<testing::DemoServer> demo;
  std::optional<testing::Browser> browser;
  double touch_time = 0;
};

TEST_F(PadInBrowser, ListsItsClassesAndReadsAOneAndASevenOnOneScreen) {
  open(train_on_digits());
  EXPECT_EQ(browser->value_of("$('.classes').children.length"), 10);
  EXPECT_THAT(text_of(".classes"), HasSubstr(testing::image_tag));
  EXPECT_TRUE(is_in_view(".classes"));

  draw_by_mouse(one);
  EXPECT_EQ(answer(), "1");
  press_escape();
  draw_by_finger(seven);
  EXPECT_EQ(answer(), "7");
  for (const char* part : {".pad", "#clear", "output", ".bars"})
    EXPECT_TRUE(is_in_view(part)) << part;
  EXPECT_EQ(browser->value_of("document.querySelectorAll('#maps .layer').length"), 4);
  EXPECT_THAT(text_of(".bars"), HasSubstr(testing::image_tag));
  EXPECT_EQ(browser->value_of("document.querySelectorAll('img, figure script').length"), 0);
  EXPECT_THAT(browser->complaints(), IsEmpty());
  EXPECT_THAT(browser->requests(), ::testing::Each(::testing::StartsWith(demo->url())));
}

TEST_F(PadInBrowser, NeverShowsASlowAnswerToAClearedDrawing) {
  open(train_on_digits());
  // The real replies, whole and past aborting, but each held until the test lets it go.
  browser->value_of(R"({
    const realFetch = fetch;
    window.held = [];
    window.fetch = async (url, options) => {
      if (!options?.body) return realFetch(url);
      const response = await realFetch(url, {...options, signal: null});
      const reply = await response.json();
      if (held) await new Promise((release) => held.push(release));
      return Object.assign(response, {json: async () => reply});
    };
  })");
  draw_by_mouse(one);
  ASSERT_TRUE(comes_true("held.length === 1"));
  press_escape();
  draw_by_mouse(seven);
  ASSERT_TRUE(comes_true("held.length === 2"));
  ASSERT_TRUE(comes_true("getComputedStyle($('#hint')).opacity < 1")) << "no sign of waiting";

  browser->value_of("held[0](), new Promise(requestAnimationFrame)");
  EXPECT_EQ(text_of("output"), "");
  // This reply is to the seven's first line alone, so the page has to ask once more.
  browser->value_of("held[1](), held = null");
  EXPECT_EQ(answer(), "7");
}

TEST_F(PadInBrowser, TakesATapJustAfterAQuickStroke) {
  open(train_on_digits());
  draw_by_finger(one);
  ASSERT_TRUE(has_ink_at(one[1]));
  tap("#clear");
  EXPECT_TRUE(comes_true("$('#prompt').checkVisibility()"));
  EXPECT_FALSE(has_ink_at(one[1]));
  EXPECT_EQ(text_of("output"), "");

  browser->value_of("$('#file').onclick = () => !(window.choosing = true)");
  draw_by_finger(one);
  tap("#choose");
  EXPECT_TRUE(comes_true("window.choosing"));
}

TEST_F(PadInBrowser, GoesOnDrawingWhileAnotherFingerRests) {
  open(train_on_digits());
  const Place corner{0.9, 0.9};
  touch("touchStart", 0, seven[0]);
  touch("touchMove", 0, seven[1]);
  touch("touchStart", 1, corner);
  touch("touchMove", 0, seven[2]);
  touch("touchEnd", 1, corner);
  touch("touchMove", 0, seven[4]);
  touch("touchEnd", 0, seven[4]);
  EXPECT_EQ(answer(), "7");
  EXPECT_TRUE(has_ink_at(seven[4]));
  EXPECT_FALSE(has_ink_at(corner));

  // Now the resting finger comes first, and stays through a tap on Clear.
  touch("touchStart", 1, corner);
  tap("#clear");
  draw_by_finger(one);
  touch("touchEnd", 1, corner);
  EXPECT_EQ(answer(), "1");
  EXPECT_FALSE(has_ink_at(corner));

  press_escape();
  tap(".pad");
  EXPECT_TRUE(has_ink_at({0.5, 0.5})) << "a tap is a dot";
}

TEST_F(PadInBrowser, SaysWhenTheCommandIsSuspendedAndGoesOnWithIt) {
  open(train_on_digits());
  draw_by_mouse({seven[2], seven[4]});
  ASSERT_EQ(answer(), "1");
  demo->signal(SIGSTOP);
  draw_by_mouse({seven[0], seven[2]});
  EXPECT_TRUE(comes_to_say("suspended"));
  EXPECT_EQ(text_of("output"), "");
  demo->signal(SIGCONT);
  EXPECT_EQ(answer(), "7");
  EXPECT_EQ(text_of("#status"), "");
}

TEST_F(PadInBrowser, SaysWhenTheCommandStopsAndFollowsItToAnotherModel) {
  const std::filesystem::path other = testing::train_on_photos(folder);
  open(train_on_digits());
  draw_by_mouse(one);
  ASSERT_EQ(answer(), "1");
  const int port = demo->port();
  demo.reset();
  EXPECT_TRUE(comes_to_say(fmt::format("stopped. Start it with --port {}", port)));
  EXPECT_EQ(text_of("output"), "");

  demo.emplace(other, port);
  EXPECT_TRUE(comes_to_say("Restarted with sides"));
  EXPECT_THAT(answer(), HasSubstr("Corn"));
  EXPECT_EQ(text_of("#model"), "sides");
  EXPECT_EQ(browser->value_of("document.title"), "sides · convnet demo");
  press_escape();
  EXPECT_THAT(text_of("#hint"), HasSubstr(testing::lit_from_above));
}

TEST_F(PadInBrowser, TakesAPhotographThatIsChosenDroppedOrPasted) {
  open(testing::train_on_photos(folder));
  EXPECT_THAT(text_of("#hint"), HasSubstr("picture of one. It is stretched to 32 × 32 pixels"));

  choose(folder.write("phone.jpg", testing::sideways_photo({3000, 4000})));
  EXPECT_EQ(answer(), testing::lit_from_above);
  EXPECT_TRUE(comes_true("$('#preview').width === 600 && $('#preview').height === 800"));
  for (const char* part : {"#preview", "#clear", "output", ".bars"})
    EXPECT_TRUE(is_in_view(part)) << part;

  drop(folder.write("<img src=x> & co?.jpg", "no picture"));
  EXPECT_TRUE(comes_to_say("<img src=x> & co?.jpg should be a picture"));
  EXPECT_EQ(text_of("output"), "");
  drop(folder.write("small.jpg", testing::sideways_photo({60, 80})));
  EXPECT_EQ(answer(), testing::lit_from_above);

  browser->value_of(R"((async () => {
    const canvas = new OffscreenCanvas(40, 40);
    const painter = canvas.getContext('2d');
    for (const [colour, top] of [['#444', 0], ['#ccc', 20]]) {
      painter.fillStyle = colour;
      painter.fillRect(0, top, 40, 20);
    }
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([await canvas.convertToBlob()], 'image.png'));
    document.dispatchEvent(new ClipboardEvent('paste', {clipboardData}));
  })())");
  EXPECT_THAT(answer(), HasSubstr("lit_from_below"));
}

}  // namespace
}  // namespace convnet
