#include <algorithm>
#include <functional>
#include <sstream>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "convnet/data/load.h"
#include "convnet/model/model_file.h"
#include "data/conform.h"
#include "io/csv_reader.h"
#include "support/process.h"

namespace convnet::testing {
namespace {

using ::testing::HasSubstr;

class PictureCommands : public ::testing::Test {
 protected:
  using Rows = std::vector<std::vector<std::string>>;

  std::string succeed(const std::vector<std::string>& arguments) const {
    const Outcome outcome = run(arguments, folder.path());
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }
  Rows predict(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"convnet-predict", "run"});
    std::istringstream lines(succeed(arguments));
    Rows rows;
    for (std::string line; std::getline(lines, line);) {
      const auto fields = split_fields(line, ',');
      rows.emplace_back(fields.begin(), fields.end());
    }
    return rows;
  }
  void train(const std::string& data, const std::string& data_keys = "") const {
    folder.write(
        "small.cfg",
        "[conv]\nfilters = 8\nsize = 6\nstride = 2\n[conv]\nfilters = classes\nsize = full\n"
        "[train]\noptimizer = adam\nlearning_rate = 0.01\nepochs = 2\n[data]\n" +
            data_keys);
    remove_all(folder / "run");
    succeed({"convnet-train", "--arch", "small.cfg", "--data", data, "--out", "run"});
  }
  Outcome try_predict(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"convnet-predict", "run"});
    return run(arguments, folder.path());
  }
  Image digit(Index index) const {
    return {digits.test.shape, {digits.test.image(index).begin(), digits.test.image(index).end()}};
  }

  TempFolder folder;
  Team team{1};
  const std::string sample = source_folder() / "data/mnist-sample";
  const Data digits = load_data({.source = sample}, team);
};

TEST_F(PictureCommands, IdxSurvivesTheWayThroughPictures) {
  succeed({"idx2png", sample, "--out", "png", "--limit", "30", "--sheet", "sheet.png"});
  EXPECT_TRUE(
      std::ranges::equal(read_image(folder / "png/test/3/13.png").pixels, digits.test.image(13)));
  EXPECT_EQ(read_image(folder / "sheet.png").shape.height, 10 * 29 + 1);
  succeed({"png2idx", "png", "--out", "idx"});
  const Data packed = load_data({.source = folder / "idx"}, team);
  EXPECT_TRUE(
      std::ranges::equal(packed.train.pixels, std::span(digits.train.pixels).first(30 * 784)));
  succeed({"idx2png", "idx/t10k-images-idx3-ubyte.gz", "idx/t10k-labels-idx1-ubyte.gz", "--out",
           "two"});
  EXPECT_EQ(contents_of(folder / "two/3/13.png"), contents_of(folder / "png/test/3/13.png"));
  EXPECT_EQ(run({"idx2png", sample, "--out", "png"}, folder.path()).status, 2);
}

TEST_F(PictureCommands, DataIsFoundByName) {
  create_directories(folder / "sets/MyDigits");
  create_directory_symlink(sample, folder / "sets/MyDigits/raw");
  const std::vector<std::string> command{"idx2png", "my-digits", "--out", "png", "--limit", "1"};
  EXPECT_THAT(run(command, folder.path()).err,
              HasSubstr("no file, folder or data set named 'my-digits'"));
  EXPECT_EQ(run(command, folder.path(), {"CONVNET_DATA=nowhere:sets"}).status, 0);
  EXPECT_TRUE(exists(folder / "png/test/0/0.png"));
}

TEST_F(PictureCommands, EvalReadsBytesOnTheScaleOfTraining) {
  // Each set has the same pictures, at so many times the brightness.
  for (const int gain : {1, 5, 17}) {
    for (Index at = 0; at < 60; ++at) {
      Image picture = digit(at);
      for (std::uint8_t& value : picture.pixels) value = value / 17 * gain;
      folder.write(
          fmt::format("x{}/{}/{}/{}.png", gain, at < 40 ? "train" : "test", at / 2 % 2, at),
          encode_png(picture.shape, picture.pixels));
    }
  }
  train("x1", "range = 0,15");
  const auto loss_of = [&](std::vector<std::string> more) {
    more.insert(more.begin(), {"convnet-eval", "run", "--json"});
    return nlohmann::json::parse(succeed(more)).at("loss").get<double>();
  };
  const double recorded =
      nlohmann::json::parse(contents_of(folder / "run/evaluation.json")).at("loss");
  EXPECT_NEAR(loss_of({}), recorded, 1e-6);
  EXPECT_NEAR(loss_of({"--data", "x5", "--set", "data.range=0,75"}), recorded, 1e-6);
  EXPECT_NEAR(loss_of({"--data", "x17", "--set", "data.range=0,255"}), recorded, 1e-6);
}

TEST_F(PictureCommands, PredictTakesTheSubsetOfAFolderAndMissesNoArchive) {
  succeed({"idx2png", sample, "--out", "png", "--limit", "20"});
  train("png");
  EXPECT_EQ(predict({"png"}).size(), 1 + 40);
  const Rows rows = predict({"png", "--subset", "test"});
  ASSERT_EQ(rows.size(), 1 + 20);
  EXPECT_THAT(rows.back()[0], HasSubstr("png/test/"));

  folder.write("png/more.zip", "PK\3\4");
  const Outcome damaged = try_predict({"png"});
  EXPECT_EQ(damaged.status, 2);
  EXPECT_THAT(damaged.err, HasSubstr("--subset=-more.zip"));
  EXPECT_EQ(predict({"png", "--subset=-more.zip"}).size(), 1 + 40);
}

TEST_F(PictureCommands, PredictAgreesWithEvalAndMapsACanvas) {
  train(sample);
  const Rows rows = predict({sample + "/test-images-idx3-ubyte.gz", "--scores"});
  ASSERT_EQ(rows.size(), 1001);
  EXPECT_EQ(rows[0].back(), "score_9");
  std::vector<Index> right;
  for (Index at = 0; at < 1000; ++at) {
    if (rows[at + 1][1] == std::to_string(digits.test.labels[at])) right.push_back(at);
  }
  std::string json = succeed({"convnet-eval", "run", "--data", sample, "--json"});
  std::erase(json, ' ');
  EXPECT_THAT(json, HasSubstr("\"correct\":" + std::to_string(right.size()) + ","));

  const int corners[][2] = {{0, 0}, {5, 71}, {9, 130}, {60, 33}, {67, 100}};
  Image canvas{{1, 100, 170}, std::vector<std::uint8_t>(100 * 170)};
  for (int digit = 0; digit < 5; ++digit) {
    for (int at = 0; at < 784; ++at) {
      canvas.pixels[(corners[digit][0] + at / 28) * 170 + corners[digit][1] + at % 28] =
          digits.test.image(right[digit])[at];
    }
  }
  Image page = resize(canvas, {300, 510});
  for (std::uint8_t& value : page.pixels) value = 230 - value * 3 / 4;
  for (const Image& picture : {canvas, page}) {
    const int scale = picture.shape.height / 100;
    folder.write("canvas.png", encode_png(picture.shape, picture.pixels));
    const Rows peaks = predict({"canvas.png", "--heatmap", "maps"});
    ASSERT_EQ(peaks.size(), 6);
    for (int digit = 0; digit < 5; ++digit) {
      EXPECT_EQ(peaks[digit + 1][1], rows[right[digit] + 1][1]);
      EXPECT_NEAR(std::stod(peaks[digit + 1][3]) / scale, corners[digit][1] + 14, 1.5);
      EXPECT_NEAR(std::stod(peaks[digit + 1][4]) / scale, corners[digit][0] + 14, 1.5);
    }
    EXPECT_EQ(read_image(folder / "maps/canvas-class-7.png").shape.extent(),
              picture.shape.extent());
  }

  folder.write("in/a/x.png", contents_of(folder / "canvas.png"));
  folder.write("in/b/x.png", encode_png(digits.test.shape, digits.test.image(0)));
  EXPECT_EQ(predict({"in", "--raw", "--save-inputs", "seen"}).size(), 3);
  EXPECT_EQ(read_image(folder / "seen/x.png"), resize(page, {28, 28}));
  EXPECT_EQ(read_image(folder / "seen/b-x.png"), digit(0));
  EXPECT_EQ(run({"convnet-predict", "run", "in", "--save-inputs", "in/a"}, folder.path()).status,
            2);
  folder.write("in/broken.png", "");
  const Outcome partial = run({"convnet-predict", "run", "in"}, folder.path());
  EXPECT_EQ(partial.status, 2);
  EXPECT_THAT(partial.err, HasSubstr("broken.png"));
  EXPECT_THAT(partial.out, HasSubstr("in/b/x.png,"));
}

TEST_F(PictureCommands, PredictShowsTheNetworkWhatTrainingShowedIt) {
  const auto on_white = [](Image picture) {
    for (std::uint8_t& value : picture.pixels) value = 255 - value;
    return encode_png(picture.shape, picture.pixels);
  };
  const auto solid = [&](Index index) {
    Image picture = digit(index);
    for (int at = 6 * 28; at < 22 * 28; ++at)
      picture.pixels[at] |= at % 28 > 2 && at % 28 < 20 ? 128 : 0;
    return on_white(resize(picture, {112, 112}));
  };
  const auto wide = [&](Index index) { return on_white(resize(digit(index), {40, 70})); };
  const auto dim = [&](Index index) {
    std::string file = "P5 28 28 65535\n";
    for (const std::uint8_t value : digits.test.image(index))
      file += {1, static_cast<char>(value / 2)};
    return file;
  };
  const std::vector<std::pair<std::function<std::string(Index)>, std::string>> kinds{
      {solid, ""}, {wide, "fit = crop"}, {wide, "fit = pad"}, {dim, "range = auto"}};
  for (const auto& [file_of, keys] : kinds) {
    SCOPED_TRACE(keys);
    for (Index at = 0; at < 60; ++at) {
      folder.write(fmt::format("set/{}/{}/{}.png", at < 30 ? "train" : "test", at % 30 / 15, at),
                   file_of(at));
    }
    train("set", "size = 28\nvalidation = 0\n" + keys);
    const Outcome outcome = try_predict({"set/test", "--save-inputs", "seen"});
    EXPECT_EQ(outcome.err, "");
    const Model model = load_model(folder / "run");
    const Dataset test =
        load_data({.source = folder / "set", .size = Extent{28, 28}, .fit = model.preparation.fit},
                  team)
            .test;
    for (Index at = 0; at < 30; ++at) {
      ASSERT_THAT(read_image(folder / fmt::format("seen/{}.png", 30 + at)).pixels,
                  ::testing::ElementsAreArray(test.image(at)));
    }
  }
}

TEST_F(PictureCommands, FittingSaysSoAndNoOutputReplacesAnotherFile) {
  train(sample);
  Image drawing = resize(digit(7), {100, 100});
  for (std::uint8_t& value : drawing.pixels) value = 255 - value;
  const std::string file = encode_png(drawing.shape, drawing.pixels);
  folder.write("mine.png", file);
  const Outcome fitted = try_predict({"mine.png"});
  EXPECT_THAT(fitted.err, HasSubstr("fitted mine.png as handwriting"));
  EXPECT_EQ(std::ranges::count(fitted.err, '\n'), 1);
  EXPECT_EQ(try_predict({"mine.png", "--fit"}).out, fitted.out);
  EXPECT_NE(try_predict({"mine.png", "--raw"}).out, fitted.out);
  EXPECT_EQ(try_predict({"mine.png", "--raw", "--fit"}).status, 2);

  for (const auto& [option, taken] :
       {std::pair{"--save-inputs", "out/mine.png"}, {"--heatmap", "out/peaks.csv"}}) {
    folder.write(taken, file);
    EXPECT_EQ(try_predict({"mine.png", option, "out"}).status, 2);
    EXPECT_EQ(contents_of(folder / taken), file);
    predict({"mine.png", option, "out", "--force"});
    predict({"mine.png", option, "out"});
  }
  EXPECT_THAT(try_predict({"out", "--heatmap", "out", "--force"}).err,
              HasSubstr("one of this command's inputs"));
}

}  // namespace
}  // namespace convnet::testing
