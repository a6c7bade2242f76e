#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/process.h"

namespace convnet {
namespace {

TEST(DoctorCommand, ExplainsTheRunThatPointedToItAndItsFixTrains) {
  const testing::TempFolder folder;
  const testing::Outcome failure =
      testing::run({"convnet-train", "--arch", "mlp32_small", "--data", "mnist-sample", "--set",
                    "train.learning_rate=1e30", "--out", "run"},
                   folder.path());
  EXPECT_THAT(failure.err, ::testing::HasSubstr("convnet-doctor --arch run/config.cfg"));

  const testing::Outcome outcome =
      testing::run({"convnet-doctor", "--arch", "run/config.cfg", "--json"}, folder.path());
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto diagnosis = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(diagnosis["healthy"], false);
  EXPECT_EQ(diagnosis["findings"][0]["cause"], "learning_rate_high");

  std::vector<std::string> again{"convnet-train", "--arch", "run/config.cfg", "--json"};
  for (const std::string flag : diagnosis["fix"]) again.insert(again.end(), {"--set", flag});
  EXPECT_GT(nlohmann::json::parse(testing::run(again, folder.path()).out)["test_accuracy"], 0.75);
}

}  // namespace
}  // namespace convnet
