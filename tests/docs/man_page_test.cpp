#include <filesystem>
#include <sstream>
#include <string>

#include <gmock/gmock.h>

#include "docs/manual.h"

namespace convnet::testing {
namespace {

using ::testing::HasSubstr;

std::string with_single_spaces(const std::string& text) {
  std::istringstream words(text);
  std::string joined;
  for (std::string word; words >> word;) joined += (joined.empty() ? "" : " ") + word;
  return joined;
}

class ManPage : public ::testing::Test {
 protected:
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "a build with sanitizers has no man pages";
#endif
    if (run({"lexgrog", "--version"}, "/").status != 0) GTEST_SKIP() << "needs man-db";
  }

  /// With only PATH to go by, as for a user.
  static Outcome man(const std::string& command, const std::filesystem::path& bin) {
    return run({"env", "-i", path_with(bin), "LC_ALL=C.UTF-8", "MANWIDTH=80", "man", "--warnings=w",
                command},
               "/");
  }
};

TEST_F(ManPage, SaysAllThatHelpDoesWithoutAWarning) {
  for (const std::string& command : command_names()) {
    const Outcome outcome = man(command, command_folder());
    EXPECT_EQ(outcome.status, 0) << command;
    EXPECT_EQ(outcome.err, "") << command;
    const std::string page = with_single_spaces(outcome.out);
    std::istringstream help(help_of(command));
    int lines = 0;
    for (std::string line; std::getline(help, line); ++lines) {
      if (line == "Options:" || line == "Examples:") continue;
      if (line.starts_with("Usage:")) line.erase(0, 6);
      if (line.starts_with("  -h [ --help ]")) line.replace(0, 15, "-h, --help");
      EXPECT_THAT(page, HasSubstr(with_single_spaces(line))) << command;
    }
    EXPECT_GT(lines, 10) << command;
  }
}

TEST_F(ManPage, IsInstalledWhereManAndWhatisFindIt) {
  const TempFolder prefix;
  install_manual(prefix.path());
  create_directory(prefix / "bin");
  for (const std::string& command : command_names()) {
    EXPECT_THAT(run({"lexgrog", "share/man/man1/" + command + ".1"}, prefix.path()).out,
                ::testing::ContainsRegex('"' + command + " - [a-z]+ [^\n]{5,80}\""));
  }
  const std::string page = with_single_spaces(man("convnet-train", prefix / "bin").out);
  EXPECT_THAT(page, HasSubstr("convnet-train - trains one network SYNOPSIS"));
  EXPECT_THAT(page, HasSubstr("convnet-sweep(1), idx2png(1)"));
}

}  // namespace
}  // namespace convnet::testing
