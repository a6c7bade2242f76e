#include <string>
#include <vector>

#include "commands/command_test.h"

namespace convnet::testing {
namespace {

class BenchCommand : public CommandTest {
 protected:
  static Words quick_bench(const Words& more) {
    Words words{"convnet-bench", "--arch", "mlp32_small", "--seconds", "0.01", "--threads", "1"};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }
};

TEST_F(BenchCommand, LabelsItsPredictions) {
  const nlohmann::json scaling = json_of(quick_bench({})).at("scaling");
  EXPECT_GT(scaling["serial_share"], 0);
  EXPECT_LE(scaling["serial_share"], 1);
  std::vector<int> sizes;
  for (const nlohmann::json& team : scaling["predicted"]) {
    sizes.push_back(team["workers"]);
    EXPECT_GT(team["speed_up"], 0);
  }
  EXPECT_THAT(sizes, ::testing::ElementsAre(8, 16, 64));
  EXPECT_THAT(run(quick_bench({"--infer", "--predict", "3"})).out,
              ::testing::ContainsRegex("predicted speed-up.*\n +3 .*Predicted, not measured"));
  EXPECT_FALSE(json_of(quick_bench({"--predict", "none"})).contains("scaling"));
  for (const char* list : {"8,", "1", "many", "2000"})
    EXPECT_THAT(refusal_of(quick_bench({"--predict", list})), ::testing::HasSubstr("8,16,64"));
}

TEST_F(BenchCommand, MeasuresOnceForEachLineWhenPaced) {
  const Outcome outcome = run(in_shell(R"(printf '\n\n' | "$@")", quick_bench({"--paced"})));
  EXPECT_THAT(outcome.out, ::testing::MatchesRegex("ready\n([0-9.e+]+\n){2}"));
}

}  // namespace
}  // namespace convnet::testing
