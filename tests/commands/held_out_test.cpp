#include <fmt/format.h>

#include "commands/command_test.h"
#include "convnet/model/model_file.h"
#include "core/random.h"
#include "io/image.h"

namespace convnet {
namespace {

using testing::contents_of;
using ::testing::HasSubstr;
using ::testing::Not;

/// Pictures of pure noise, which a network learns by heart: it is right on all that it has seen,
/// and on about a third of any others.
class HeldOutFigures : public testing::CommandTest {
 protected:
  HeldOutFigures() {
    folder.write("net.cfg",
                 "[data]\nvalidation = 0.25\nnormalize = symmetric\n"
                 "[conv]\nfilters = 32\nsize = 6\nstride = 6\n"
                 "[conv]\nfilters = classes\nsize = 2\n"
                 "[train]\noptimizer = adam\nlearning_rate = 0.02\nepochs = 40\n");
    add_pictures("photos", 0, 120);
  }

  void add_pictures(const std::string& where, int first, int count, const char* suffix = "") const {
    for (int number = first; number < first + count; ++number) {
      Random random(number, Purpose::synthetic);
      std::vector<std::uint8_t> pixels(144);
      for (std::uint8_t& pixel : pixels) pixel = random.below(256);
      folder.write(fmt::format("{}/{}/{}{}.png", where, "abc"[number % 3], number, suffix),
                   encode_png({1, 12, 12}, pixels));
    }
  }
  static Words training(const std::string& out, const Words& more = {}) {
    Words words{"convnet-train", "--arch", "net.cfg", "--data", "photos", "--out", out};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  static constexpr double above_chance = 0.7;
};

TEST_F(HeldOutFigures, LeaveOutTheTrainingPicturesOfAFolderByContent) {
  const auto trained = json_of(training("run"));
  EXPECT_GT(json_of({"convnet-eval", "run", "--split", "train"})["accuracy"], 0.75);
  add_pictures("renamed", 0, 120, "-copy");
  copy(folder / "run/model.safetensors", folder / "bare.safetensors");
  for (const auto& [model, data] : {std::pair{"run", "photos"}, {"bare.safetensors", "renamed"}}) {
    const auto scored = json_of({"convnet-eval", model, "--data", data});
    EXPECT_EQ(scored["total"], 30);
    EXPECT_EQ(scored["overlap"], 90);
    EXPECT_EQ(scored["accuracy"], trained["validation_accuracy"]);
    EXPECT_EQ(scored["accuracy_unseen"], scored["accuracy"]);
  }
  EXPECT_THAT(run({"convnet-eval", "run", "--data", "photos"}).out, Not(HasSubstr("test part")));

  add_pictures("photos", 120, 24);
  const auto grown = json_of({"convnet-eval", "run"});
  EXPECT_EQ(grown["total"], 36);
  EXPECT_LT(grown["accuracy"], above_chance);
}

TEST_F(HeldOutFigures, AreRefusedWhenNothingIsUnseen) {
  json_of(training("run", {"--set", "data.validation=0", "--epochs", "1"}));
  EXPECT_THAT(refusal_of({"convnet-eval", "run", "--data", "photos"}), HasSubstr("no unseen"));
  EXPECT_THAT(refusal_of(training("next", {"--init-from", "run"})), HasSubstr("none is left"));
  // The doctor asks only whether it learns.
  json_of({"convnet-doctor", "--arch", "run", "--set", "train.init_from=run"});
  // Nor does another size hide them.
  EXPECT_THAT(refusal_of(training("next", {"--init-from", "run", "--set", "data.size=13"})),
              HasSubstr("none is left"));
  EXPECT_FALSE(exists(folder / "next"));
}

TEST_F(HeldOutFigures, OfAnEnsembleLeaveOutWhatAnyMemberSaw) {
  json_of(training("a", {"--set", "data.validation=0.5"}));
  json_of(training("b", {"--set", "data.validation=0.5", "--set", "data.split_seed=1"}));
  const auto both = json_of({"convnet-eval", "a", "b"});
  EXPECT_LT(both["total"], 45);
  EXPECT_EQ(both["total"].get<int>() + both["overlap"].get<int>(), 60);
  for (const auto& member : both["models"]) EXPECT_LT(member["accuracy"], above_chance);
}

TEST_F(HeldOutFigures, LeaveOutWhatAnyAncestorSaw) {
  json_of(training("first"));
  add_pictures("photos", 120, 24);
  const auto second = json_of(training("second", {"--init-from", "first"}));
  EXPECT_EQ(second["data"]["validation"], 36);
  EXPECT_LT(second["validation_accuracy"], above_chance);
  EXPECT_EQ(json_of({"convnet-eval", "second"})["accuracy"], second["validation_accuracy"]);

  // The record travels in the model, and a resumed run finds its own split again.
  rename(folder / "second/model.safetensors", folder / "second.safetensors");
  remove_all(folder / "first");
  const Words third{"--init-from", "second.safetensors", "--set", "data.split_seed=7"};
  const auto unbroken = json_of(training("third", third));
  EXPECT_LT(unbroken["epochs"][0]["validation_accuracy"], above_chance);
  remove(folder / "second.safetensors");
  remove(folder / "third/run.json");
  const auto resumed = json_of({"convnet-train", "--resume", "third"});
  EXPECT_EQ(resumed["data"], unbroken["data"]);
  EXPECT_EQ(json_of({"convnet-eval", "third", "--data", "photos"})["total"], 36);
}

TEST_F(HeldOutFigures, AreNotRaisedByCopies) {
  for (const char* suffix : {" (2)", " (3)"}) add_pictures("photos", 0, 120, suffix);
  const auto trained = json_of(training("run"));
  EXPECT_EQ(trained["data"]["validation"], 90);
  EXPECT_LT(trained["validation_accuracy"], above_chance);
}

TEST_F(HeldOutFigures, StandBesideThoseOfASuppliedTestPartWhichIsScoredWhole) {
  add_pictures("both", 60, 90);
  add_pictures("fresh", 120, 30);
  const Words supplied{"--set", "data.test_path=both", "--set", "data.validation=0"};
  const auto trained = json_of(training("run", supplied));
  const auto fresh = json_of({"convnet-eval", "run", "--data", "fresh"});
  EXPECT_EQ(trained["data"]["overlap"], 60);
  EXPECT_EQ(trained["test_accuracy_unseen"], fresh["accuracy"]);
  const auto scored = json_of({"convnet-eval", "run"});
  EXPECT_EQ(scored["total"], 90);
  EXPECT_EQ(scored["overlap"], 60);
  EXPECT_EQ(scored["accuracy"], trained["test_accuracy"]);
  EXPECT_EQ(scored["accuracy_unseen"], fresh["accuracy"]);
  EXPECT_THAT(contents_of(folder / "run/report.html"), HasSubstr("on the other 30"));
}

TEST_F(HeldOutFigures, OfAFoldNameTheirMistakesAndAllowForUnevenClasses) {
  for (const char* extra : {"b", "c"}) remove_all(folder / "photos" / extra);
  add_pictures("more", 300, 24);
  rename(folder / "more/b", folder / "photos/<b>");
  const auto trained =
      run(training("run", {"--epochs", "2", "--set", "data.folds=4", "--set", "data.fold=2",
                           "--set", "train.class_weights=balanced"}));
  EXPECT_THAT(trained.out, HasSubstr("of 12 pictures, fold 2 of 4"));
  EXPECT_THAT(trained.out, HasSubstr("majority-class baseline 83.33%"));
  EXPECT_THAT(trained.out, HasSubstr("validation balanced accuracy"));

  const auto scored = json_of({"convnet-eval", "run", "--mistakes", "wrong.csv"});
  EXPECT_EQ(scored["mistakes"],
            nlohmann::json::parse(contents_of(folder / "run/validation.json"))["mistakes"]);
  ASSERT_FALSE(scored["mistakes"]["file"].empty());
  const std::string page = contents_of(folder / "run/report.html");
  EXPECT_THAT(page, Not(HasSubstr(folder.path().string())));
  for (std::size_t i = 0; const std::string file : scored["mistakes"]["file"]) {
    EXPECT_TRUE(exists(folder / "photos" / file)) << file;
    EXPECT_TRUE(file.starts_with(scored["mistakes"]["actual"][i++] == 0 ? "<b>/" : "a/")) << file;
    EXPECT_THAT(contents_of(folder / "wrong.csv"), HasSubstr(file));
    EXPECT_THAT(page, HasSubstr(file.starts_with('a') ? file : "&#60;b&#62;" + file.substr(3)));
  }
  json_of({"convnet-report", "run"});
  EXPECT_EQ(contents_of(folder / "run/report.html"), page);
}

/// See tests/released/README.md.
class ReleasedRuns : public testing::CommandTest {
 protected:
  ReleasedRuns() {
    copy(testing::source_folder() / "tests/released", folder.path(),
         std::filesystem::copy_options::recursive);
  }

  /// Version 0.1.0 held out 18 rows, of which these have no copy among the rest.
  static constexpr int unseen_rows = 12;
};

TEST_F(ReleasedRuns, OpenInEveryCommand) {
  EXPECT_NEAR(json_of({"convnet-eval", "finished", "--split", "train"})["loss"], 0.259539, 1e-5);
  EXPECT_EQ(json_of({"convnet-train", "--resume", "finished"})["status"], "done");
  for (const char* name : {"finished", "stopped"}) json_of({"convnet-report", name});
  EXPECT_EQ(run({"convnet-export", "finished", "--onnx", "a.onnx"}).status, 0);
}

TEST_F(ReleasedRuns, GoOnAsLongerRunsInNewFolders) {
  EXPECT_THAT(refusal_of({"convnet-train", "--resume", "finished", "--epochs", "6"}),
              HasSubstr("add --out"));
  json_of({"convnet-train", "--resume", "finished", "--epochs", "5", "--out", "five"});
  json_of({"convnet-train", "--resume", "five", "--epochs", "6", "--out", "twice"});
  const auto once =
      json_of({"convnet-train", "--resume", "finished", "--epochs", "6", "--out", "once"});
  EXPECT_EQ(once["model_epoch"], 6);
  EXPECT_EQ(once["data"]["validation"], unseen_rows);
  EXPECT_TRUE(load_model(folder / "once") == load_model(folder / "twice"));
}

TEST_F(ReleasedRuns, ResumeToTheWeightsOfTheUnbrokenRun) {
  const auto resumed = json_of({"convnet-train", "--resume", "stopped"});
  EXPECT_EQ(resumed["data"]["validation"], unseen_rows);
  const Model ours = load_model(folder / "stopped");
  const Model theirs = load_model(folder / "finished");
  // Not to the bit, since another kind of processor may have trained those.
  EXPECT_THAT(ours.parameters.all(),
              ::testing::Pointwise(
                  ::testing::FloatNear(1e-4F),
                  std::vector(theirs.parameters.all().begin(), theirs.parameters.all().end())));
  EXPECT_TRUE(ours.seen.complete);
}

TEST_F(ReleasedRuns, AreKnownToHaveSeenWhatTheirUnchangedDataHolds) {
  EXPECT_EQ(json_of({"convnet-eval", "finished"})["total"], unseen_rows);
  rename(folder / "bands.csv", folder / "moved.csv");
  const auto moved = json_of({"convnet-eval", "finished", "--data", "moved.csv"});
  EXPECT_EQ(moved["total"], unseen_rows);
  EXPECT_EQ(moved["overlap_known"], true);

  std::string rows = contents_of(folder / "moved.csv");
  folder.write("bands.csv", rows.erase(rows.rfind('\n', rows.size() - 2) + 1));
  EXPECT_THAT(refusal_of({"convnet-eval", "finished"}), HasSubstr("has changed"));

  copy(folder / "finished/model.safetensors", folder / "bare.safetensors");
  const Words bare{"convnet-eval", "bare.safetensors", "--data", "bands.csv"};
  EXPECT_EQ(json_of(bare)["overlap_known"], false);
  EXPECT_EQ(json_of(bare)["accuracy_unseen"], nullptr);
  EXPECT_THAT(run(bare).out, HasSubstr("may not be held out"));
}

}  // namespace
}  // namespace convnet
