#include <sys/stat.h>

#include <filesystem>
#include <set>
#include <sstream>
#include <string>

#include <gmock/gmock.h>

#include "convnet/model/config.h"
#include "docs/manual.h"

namespace convnet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

class Completion : public ::testing::Test {
 protected:
  Completion() {
    for (const char* file : {"my net.cfg", "my notes.txt", "my plan.sweep", "it's here/a b.cfg",
                             "runs/one/model.safetensors", "runs/one/metrics.csv", "runs.txt",
                             "x:y.cfg", "été.cfg", "$(touch ran).cfg", ".hidden.cfg"}) {
      home.write(file, "");
    }
  }

  /// Types `keys` and then @ into a real bash, and gives the arguments that the command would get,
  /// between bars. So a word that was finished with a space ends in "|@".
  std::string typing(const std::string& keys) const {
    const TempFolder input;
    // Ctrl-A goes to the start of the line.
    const auto file = input.write("keys", setup + '\n' + keys + "@\001printf '%s|' \n");
    const Outcome outcome =
        run({"env", "-i", path_with(command_folder()), "HOME=" + home.path().string(), "TERM=dumb",
             "LC_ALL=C.UTF-8", "INPUTRC=/dev/null", "HISTFILE=", "setsid", "--wait", "sh", "-c",
             "exec bash --norc -i <\"$0\"", file},
            home.path());
    const std::size_t start = outcome.out.find('|') + 1;
    return start == 0 ? outcome.err : outcome.out.substr(start, outcome.out.size() - start - 1);
  }

  /// The whole words that the command offers for the end of `line`.
  std::set<std::string> offered(const std::string& line) const {
    const Outcome outcome =
        run({line.substr(0, line.find(' ')), "--complete", line, line.substr(line.rfind(' ') + 1)},
            home.path());
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    std::istringstream answer(outcome.out.substr(outcome.out.find('\0') + 1));
    std::set<std::string> words;
    for (std::string word; std::getline(answer, word, '\0');) words.insert(word);
    return words;
  }

  TempFolder home;
  std::string setup = "set -u; source '" + command_folder().string() + "/../completion.bash'";
};

TEST_F(Completion, OffersEachCommandsOptions) {
  for (const std::string& command : command_names()) {
    std::set<std::string> in_help{"--help"};
    std::istringstream help(help_of(command));
    for (std::string line; std::getline(help, line);) {
      if (line.starts_with("  --")) in_help.insert(line.substr(2, line.find(' ', 2) - 2));
    }
    EXPECT_EQ(offered(command + " -"), in_help);
    EXPECT_EQ(typing(command + " --vers\t"), "--version|@") << command;
  }
  EXPECT_EQ(typing("convnet-train \t"), "--@");
  EXPECT_EQ(typing("convnet-export runs/one \t"), "runs/one|--@");
}

TEST_F(Completion, OffersShippedConfigsPlansAndData) {
  EXPECT_EQ(typing("convnet-train --arch len\t"), "--arch|lenet5|@");
  EXPECT_EQ(typing("convnet-train --arch=len\t"), "--arch=lenet5|@");
  EXPECT_EQ(typing("convnet-sweep --dry-run --threads 1 tanh\t"),
            "--dry-run|--threads|1|tanh_vs_relu|@");
  EXPECT_THAT(offered("convnet-train --arch tanh"), IsEmpty());
  EXPECT_THAT(offered("convnet-sweep len"), IsEmpty());
  EXPECT_EQ(typing("idx2png mnist-\t"), "mnist-sample|@");

  std::istringstream sources(contents_of(source_folder() / "tools/scripts/data-sources.txt"));
  std::set<std::string> downloads;
  for (std::string line; std::getline(sources, line);) {
    if (!line.empty() && line[0] != '#') downloads.insert(line.substr(0, line.find(' ')));
  }
  EXPECT_THAT(offered("convnet-train --data "), IsSupersetOf(downloads));
}

TEST_F(Completion, OffersTheFilesThatSuitTheValue) {
  EXPECT_EQ(typing("convnet-sweep my\t"), "my plan.sweep|@");
  EXPECT_EQ(typing("convnet-train --resume ru\t\t"), "--resume|runs/one/@");
  EXPECT_EQ(typing("convnet-train --out=ru\t"), "--out=runs/@");
  EXPECT_EQ(typing("convnet-eval a runs/one/m\t"), "a|runs/one/model.safetensors|@");
  EXPECT_EQ(typing("convnet-predict a b runs/one/me\t"), "a|b|runs/one/metrics.csv|@");
  EXPECT_EQ(typing("convnet-train --threads my\t"), "--threads|my@");
  EXPECT_EQ(typing("convnet-train --arch my\\ no\t"), "--arch|my notes.txt|@");
  EXPECT_EQ(typing("convnet-sweep a -- --output=runs.\t"), "a|--|--output=runs.txt|@");
  EXPECT_EQ(typing("convnet-train --json < runs.\t"), "--json|@");
  EXPECT_FALSE(offered("convnet-train --arch ").contains(".hidden.cfg"));
  EXPECT_EQ(typing("convnet-train --arch .h\t"), "--arch|.hidden.cfg|@");
}

TEST_F(Completion, KeepsOddNamesWhole) {
  for (const char* start : {"my", "my\\ n", "'my n", "\"my n"}) {
    EXPECT_EQ(typing(std::string("convnet-train --arch ") + start + '\t'), "--arch|my net.cfg|@");
  }
  EXPECT_EQ(typing("convnet-train --arch it\t\t"), "--arch|it's here/a b.cfg|@");
  EXPECT_EQ(typing("convnet-train --arch x:\t"), "--arch|x:y.cfg|@");
  EXPECT_EQ(typing("convnet-train --out é --arch ét\t"), "--out|é|--arch|été.cfg|@");
  EXPECT_EQ(typing("convnet-train --arch \\$\t"), "--arch|$(touch ran).cfg|@");
  EXPECT_FALSE(exists(home / "ran"));
  EXPECT_EQ(typing("convnet-sweep ~/my\t"), (home / "my plan.sweep").string() + "|@");
  EXPECT_EQ(typing("convnet-sweep $HOME/runs.\t"), (home / "runs.txt").string() + "|@");
}

TEST_F(Completion, WorksInTheMiddleOfALine) {
  // Ctrl-B goes back, and Ctrl-E to the end.
  EXPECT_EQ(typing("convnet-train --arch len -h\002\002\002\t\005"), "--arch|lenet5|-h@");
}

TEST_F(Completion, SpellsOutASettingPartByPart) {
  EXPECT_EQ(typing("convnet-train --set t\topt\tm\t"), "--set|train.optimizer=muon|@");
  EXPECT_EQ(typing("convnet-train --set=n\tac\tg\t"), "--set=net.activation=gelu|@");
  EXPECT_EQ(typing("convnet-train --set data.test_path=it\t"), "--set|data.test_path=it's here/@");
  EXPECT_EQ(typing("convnet-eval a --set \tsub\t"), "a|--set|data.subset=@");
  EXPECT_EQ(typing("convnet-sweep a --set v\tn\tac\trelu,g\t"),
            "a|--set|vary.net.activation=relu,gelu|@");
  EXPECT_THAT(offered("convnet-train --set augment.flip="),
              ElementsAre("augment.flip=alternate", "augment.flip=false", "augment.flip=true"));
  EXPECT_THAT(offered("convnet-train --set data.subset="), IsEmpty());
}

TEST_F(Completion, KnowsTheLayersOfTheConfig) {
  EXPECT_EQ(typing("convnet-train --arch lenet5 --set c3\tfi\tc\t"),
            "--arch|lenet5|--set|c3.filters=classes|@");
  EXPECT_THAT(offered("convnet-bench --arch=resnet20 --set r"),
              ElementsAre("residual.", "residual1.", "residual2.", "residual3."));
  ASSERT_EQ(mkfifo((home / "pipe").c_str(), 0600), 0);
  for (const std::string unreadable : {"nowhere", "x:y.cfg", "pipe"}) {
    EXPECT_THAT(offered("convnet-train --arch " + unreadable + " --set "),
                ElementsAre("augment.", "data.", "net.", "train."));
  }
}

TEST_F(Completion, OffersEverySettingOfAConfigAndOnlyValuesThatItTakes) {
  const std::string line = "convnet-train --arch resnet20 --set ";
  std::set<std::string> keys;
  for (const std::string& section : offered(line)) keys.merge(offered(line + section));
  const ConfigText config = ConfigText::load("resnet20");
  for (const Setting& setting : settings(config.resolve())) {
    EXPECT_TRUE(keys.contains(setting.key + '=')) << setting.key;
  }
  for (const char* key : {"data.size=", "data.group=", "net.init=", "net.precision=",
                          "conv1.padding=", "pool1.type=", "train.freeze=", "train.init_seed="}) {
    const std::set<std::string> assignments = offered(line + key);
    EXPECT_THAT(assignments, ::testing::Not(IsEmpty())) << key;
    for (const std::string& assignment : assignments) {
      EXPECT_NO_THROW(ConfigText(config).set(assignment).resolve()) << assignment;
    }
  }
}

TEST_F(Completion, OffersTheChoicesOfAnOption) {
  EXPECT_THAT(offered("convnet-eval --split "), ElementsAre("test", "train", "validation"));
  EXPECT_THAT(offered("idx2png --transpose "), ElementsAre("false", "true"));
  EXPECT_THAT(offered("convnet-sweep --stage "), ElementsAre("confirm", "summary", "tune"));
  EXPECT_THAT(run({"convnet-sweep", "a", "--stage", "?"}, home.path()).err,
              ::testing::HasSubstr("tune, confirm, summary\n"));
}

TEST_F(Completion, IsInstalledWhereBashCompletionFindsIt) {
  const std::string package = "/usr/share/bash-completion/bash_completion";
  if (!std::filesystem::exists(package)) GTEST_SKIP() << "needs bash-completion";
  install_manual(home / ".local");
  setup = "source " + package;
  EXPECT_EQ(typing("convnet-doctor --arch len\t"), "--arch|lenet5|@");
  EXPECT_EQ(typing("png2idx it\t"), "it's here/@");
}

}  // namespace
}  // namespace convnet::testing
