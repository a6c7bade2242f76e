#include <chrono>
#include <csignal>
#include <thread>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "commands/command_test.h"
#include "convnet/train/record.h"
#include "core/random.h"
#include "io/image.h"

namespace convnet {
namespace {

using testing::contents_of;
using ::testing::HasSubstr;
using testing::Outcome;

class TrainCommand : public testing::CommandTest {
 protected:
  std::string model_in(const std::string& name) const {
    std::string bytes = contents_of(folder / name / "model.safetensors");
    EXPECT_FALSE(bytes.empty()) << name;
    return bytes;
  }
  static void await_training(const testing::Process& process) {
    ASSERT_TRUE(testing::comes_true([&] { return process.peek().err.contains("\nepoch "); }))
        << process.peek().err;
  }
};

TEST_F(TrainCommand, LeavesAFolderThatRepeatsTheRunAndThatEvalAgreesWith) {
  const auto result = json_of(small_run({"--threads", "1", "--seed", "3"}));
  EXPECT_EQ(result["status"], "done");
  EXPECT_EQ(result["folder"], "runs/mlp32_small-001");
  EXPECT_EQ(result["data"]["train"], 1000);
  EXPECT_EQ(result["data"]["classes"], 10);
  EXPECT_GT(result["test_accuracy"], 0.8);

  const std::string first = result["folder"];
  json_of({"convnet-train", "--arch", first + "/config.cfg", "--out", "again", "--threads", "5"});
  EXPECT_TRUE(model_in("again") == model_in(first));
  EXPECT_EQ(json_of({"convnet-eval", first})["accuracy"], result["test_accuracy"]);
  EXPECT_EQ(json_of({"convnet-eval", first, "--split", "validation"})["accuracy"],
            result["validation_accuracy"]);

  const Outcome over = run(small_run({"--out", first}));
  EXPECT_EQ(over.status, 2);
  EXPECT_THAT(over.err, HasSubstr("already holds a run"));
}

TEST_F(TrainCommand, EvalScoresEnsemblesAndListsMistakes) {
  json_of(small_run({"--out", "a", "--epochs", "2"}));
  json_of(small_run({"--out", "b", "--epochs", "2", "--seed", "2"}));
  const auto both = json_of({"convnet-eval", "a", "b/model.safetensors", "--data", "mnist-sample",
                             "--mistakes", "wrong.csv"});
  EXPECT_EQ(both["total"], 1000);
  EXPECT_EQ(both["models"].size(), 2);
  EXPECT_EQ(both["per_class"][7]["name"], "7");
  EXPECT_EQ(std::ranges::count(contents_of(folder / "wrong.csv"), '\n'),
            1001 - both["correct"].get<int>());
  EXPECT_THAT(run({"convnet-eval", "a"}).out, HasSubstr("rows actual, columns predicted"));
  EXPECT_THAT(run({"convnet-eval", "a", "--split", "tset"}).err, HasSubstr("'test'?"));
}

TEST_F(TrainCommand, ExportWritesOnnxAndSparesTheModel) {
  json_of(small_run({"--out", "a", "--epochs", "0", "--set", "net.batch_norm=true"}));
  EXPECT_EQ(run({"convnet-export", "a", "--onnx", "a.onnx"}).status, 0);
  const std::string onnx = contents_of(folder / "a.onnx");
  EXPECT_THAT(onnx.size(), ::testing::Gt(784 * 32 * sizeof(float)));
  for (const char* word : {"pixels", "scores", "Conv", "conv1.bias", R"(["0","1",)"}) {
    EXPECT_NE(onnx.find(word), std::string::npos) << word;
  }
  EXPECT_EQ(run({"convnet-export", "a", "--onnx", "a/model.safetensors"}).status, 2);
}

TEST_F(TrainCommand, ADryRunDescribesAndWritesNothing) {
  const Outcome outcome =
      run({"convnet-train", "--arch", "fcn", "--data", "mnist-sample", "--dry-run"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("71,502"));
  EXPECT_THAT(outcome.err, ::testing::StartsWith("mnist-sample: 3,600 training"));
  EXPECT_TRUE(is_empty(folder.path()));
}

TEST_F(TrainCommand, BadInputIsStatusTwoAndDivergenceThree) {
  for (const Words& fault : {Words{"--set", "train.epocs=1"}, Words{"--epochs", "-1"},
                             Words{"--init-from", "nowhere"}, Words{"--resume", "nowhere"}}) {
    EXPECT_EQ(run(small_run(fault)).status, 2) << fault[1];
  }
  EXPECT_FALSE(exists(folder / "runs/mlp32_small-001"));
  const Outcome outcome = run(small_run({"--set", "train.learning_rate=1e30"}));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("convnet-doctor --arch runs/mlp32_small-001/config.cfg"));
}

TEST_F(TrainCommand, SlipsGetTheirLikelyMeaning) {
  EXPECT_THAT(run(small_run({"--epoch", "2"})).err, HasSubstr("did you mean '--epochs'?"));
  EXPECT_THAT(run(small_run({"--lr", "0.1"})).err, HasSubstr("--set train.learning_rate=VALUE"));
  EXPECT_THAT(run(small_run({"--batch-size=8"})).err, HasSubstr("--set train.batch_size=VALUE"));
  EXPECT_THAT(run({"convnet-train", "fcn"}).err, HasSubstr("after --arch"));
  EXPECT_THAT(run({"convnet-train", "--arch", "tanh_vs_relu"}).err, HasSubstr("convnet-sweep"));
  EXPECT_THAT(run({"convnet-sweep", "fcn"}).err, HasSubstr("convnet-train --arch"));
  EXPECT_THAT(run(small_run({"--epochs", "0", "--set", "train.learning_rate=0.1"})).err,
              HasSubstr("100 times adam's usual"));
}

TEST_F(TrainCommand, EvalOfARunWithoutATestPartScoresWhatItHeldOut) {
  const auto sample = testing::source_folder() / "data/mnist-sample";
  const auto trained =
      json_of({"convnet-train", "--arch", "mlp32_small", "--out", "run", "--data",
               sample / "test-images-idx3-ubyte.gz", "--set",
               "data.labels_path=" + (sample / "test-labels-idx1-ubyte.gz").string()});
  const auto scored = json_of({"convnet-eval", "run"});
  EXPECT_EQ(scored["split"], "validation");
  EXPECT_EQ(scored["accuracy"], trained["validation_accuracy"]);
  EXPECT_EQ(run({"convnet-eval", "run", "--split", "test"}).status, 2);
  EXPECT_EQ(contents_of(folder / "run/report.html").find(sample.string()), std::string::npos);
}

TEST_F(TrainCommand, ASignalStopsItWithACheckpoint) {
  for (const int number : {SIGINT, SIGTERM}) {
    const std::string out = std::to_string(number);
    testing::Process process(small_run({"--out", out, "--epochs", "1000000"}), folder.path());
    await_training(process);
    process.signal(number);
    EXPECT_EQ(process.wait().status, 128 + number);
    EXPECT_TRUE(exists(folder / out / checkpoint_file_name));
    EXPECT_THAT(run({"convnet-train", "--resume", out, "--seed", "4"}).err,
                HasSubstr("train.seed was 1 and is now 4"));
  }
}

TEST_F(TrainCommand, KillsAndAFullDiskChangeNothingInTheEnd) {
  const auto long_run = [](const char* out) {
    return small_run({"--out", out, "--epochs", "40", "--set", "augment.rotate=9"});
  };
  json_of(long_run("whole"));
  Random random(1, Purpose::synthetic);
  for (int kill = 0; kill < 4; ++kill) {
    testing::Process process(
        kill == 0 ? long_run("broken") : Words{"convnet-train", "--resume", "broken"},
        folder.path());
    if (read_record(folder / "broken").value_or(RunRecord{}).finished()) break;
    while (!holds_run(folder / "broken")) await_training(process);
    std::this_thread::sleep_for(std::chrono::milliseconds(random.below(120)));
  }
  json_of({"convnet-train", "--resume", "broken"});
  EXPECT_TRUE(model_in("broken") == model_in("whole"));

  // A limit on the size of files fails writes as a full disk does.
  const Outcome full = run(in_shell("trap '' XFSZ; ulimit -f 64; exec \"$@\"", long_run("full")));
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("--resume full"));
  json_of({"convnet-train", "--resume", "full"});
  EXPECT_TRUE(model_in("full") == model_in("whole"));
}

TEST_F(TrainCommand, WorkGoesOnWithoutStandardErrorAndALostResultIsAFailure) {
  json_of(small_run({"--out", "plain", "--epochs", "1"}));
  for (const auto& [out, script] : {std::pair{"full", "\"$@\" 2>/dev/full"},
                                    {"closed", "\"$@\" 2>&-"},
                                    {"unread", "\"$@\" 2>&1 >/dev/null | true"}}) {
    EXPECT_EQ(run(in_shell(script, small_run({"--out", out, "--epochs", "1"}))).status, 0) << out;
    EXPECT_TRUE(model_in(out) == model_in("plain")) << out;
    EXPECT_EQ(contents_of(folder / out / ".lock"), "");
  }
  EXPECT_EQ(run(in_shell("\"$@\" >/dev/full", small_run({"--epochs", "0", "--json"}))).status, 1);
  EXPECT_EQ(run(in_shell("\"$@\" 2>/dev/full", small_run({"--epochs", "-1"}))).status, 2);
}

TEST_F(TrainCommand, ARunThatCannotFitIsRefusedBeforeItMakesAFolder) {
  // Some 2 TB of maps at this batch size.
  folder.write("huge.cfg",
               "[conv]\nfilters = 100000\nsize = 1\nbatch_norm = true\n"
               "[conv]\nfilters = 1\nsize = 1\n[conv]\nfilters = classes\nsize = full\n"
               "[train]\nbatch_size = 3600\n");
  const Words huge{"convnet-train", "--arch", "huge.cfg", "--data", "mnist-sample", "--out", "run"};
  EXPECT_THAT(refusal_of(huge), HasSubstr("batch size"));
  EXPECT_FALSE(exists(folder / "run"));
  Words dry = huge;
  dry.emplace_back("--dry-run");
  EXPECT_THAT(refusal_of(dry), HasSubstr("of memory"));
  EXPECT_GT(json_of(small_run({"--dry-run"}))["memory_bytes"], 784 * 32 * sizeof(float));
}

TEST_F(TrainCommand, ResumingAFinishedRunWritesTheReportThatAFullDiskLost) {
  json_of(small_run({"--out", "run", "--epochs", "1"}));
  remove(folder / "run/report.html");
  const Words resume{"convnet-train", "--resume", "run"};
  const Outcome full = run(in_shell("trap '' XFSZ; ulimit -f 32; exec \"$@\"", resume));
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.out, HasSubstr("test accuracy"));
  EXPECT_THAT(full.err, HasSubstr("--resume run"));
  json_of(resume);
  EXPECT_THAT(contents_of(folder / "run/report.html"), HasSubstr("test accuracy"));
}

TEST_F(TrainCommand, ResumesOnAPathThatIsNotUtf8) {
  const std::string latin_1 = "caf\xe9.csv";
  copy(testing::source_folder() / "tests/released/bands.csv", folder / latin_1);
  const auto trained = json_of({"convnet-train", "--arch", "mlp32_small", "--data", latin_1,
                                "--out", "run", "--set", "data.validation=6"});
  remove(folder / "run/run.json");
  EXPECT_EQ(json_of({"convnet-train", "--resume", "run"})["data"], trained["data"]);
}

TEST_F(TrainCommand, EscapeCodesInAClassNameNeverReachTheTerminal) {
  for (const std::uint8_t level : {0, 200}) {
    folder.write(level == 0 ? "set/plain/a.png" : "set/\x1b[31mred/a.png",
                 encode_png({1, 28, 28}, std::vector<std::uint8_t>(784, level)));
  }
  json_of({"convnet-train", "--arch", "fcn", "--data", "set", "--out", "run"});
  for (const Words& command : {Words{"convnet-train", "--arch", "run", "--dry-run"},
                               Words{"convnet-eval", "run", "--split", "train"},
                               Words{"convnet-predict", "run", "set", "--scores"}}) {
    const Outcome outcome = run(command);
    EXPECT_THAT(outcome.out, HasSubstr("\\x1b[31mred")) << outcome.err;
    EXPECT_EQ((outcome.out + outcome.err).find('\x1b'), std::string::npos) << command[0];
  }
}

TEST_F(TrainCommand, TellsTwoColourPicturesApart) {
  constexpr Shape shape{3, 28, 28};
  for (const int channel : {0, 2}) {
    std::vector<std::uint8_t> pixels(shape.size());
    for (Index i = channel; i < shape.size(); i += 3) pixels[i] = 200;
    folder.write(channel == 0 ? "two/red/a.png" : "two/blue/a.png", encode_png(shape, pixels));
  }
  const Outcome outcome = run({"convnet-train", "--arch", "fcn", "--data", "two", "--out", "run"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("nothing was held out"));
  EXPECT_EQ(json_of({"convnet-eval", "run", "--data", "two", "--split", "train"})["correct"], 2);
}

}  // namespace
}  // namespace convnet
