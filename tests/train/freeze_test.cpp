#include <algorithm>
#include <set>

#include <gmock/gmock.h>

#include "convnet/train/run.h"
#include "support/fixtures.h"
#include "support/paths.h"
#include "support/refusal.h"

namespace convnet {
namespace {

using ::testing::HasSubstr;
using testing::odd_config;
using testing::refusal;

TEST(Freezing, KeepsEveryBitOfALayerUnderEveryOptimizer) {
  Team team(1);
  const testing::TempFolder folder;
  const std::vector<std::string> base{"net.batch_norm=true", "conv2.name=middle", "train.epochs=1"};
  const RunData data = testing::prepared(testing::odd_bands(24, 0), odd_config());
  // Trained first, so that the running statistics are not 0 and 1.
  const Model start = train(odd_config(base), data, team, {.folder = folder.path()}).model;
  const std::vector<std::pair<std::string, std::set<Index>>> lists{
      {"hidden", {0, 1, 2}}, {"middle", {1}}, {"conv1,conv4", {0, 3}}};
  for (const std::string_view optimizer : names_of<OptimizerKind>) {
    for (const auto& [list, layers] : lists) {
      std::vector<std::string> assignments = base;
      assignments.insert(
          assignments.end(),
          {"train.optimizer=" + std::string(optimizer), "train.freeze=" + list,
           "train.init_from=" + folder.path().string(), "train.weight_decay=0.1", "train.l2=0.01",
           "train.clip=0.1", "train.ema=0.7", "train.muon_normalize=true"});
      const Model end =
          train(odd_config(assignments), data, team, {.layer_statistics = false}).model;
      for (const NamedTensor& tensor : named_tensors(end.architecture)) {
        // Batch norm takes out a bias, which therefore has no gradient.
        if (tensor.role == &LayerSlices::bias && !layers.contains(tensor.layer)) continue;
        EXPECT_EQ(std::ranges::equal(end.parameters[tensor.slice], start.parameters[tensor.slice]),
                  layers.contains(tensor.layer))
            << optimizer << ' ' << list << ' ' << tensor.name;
      }
    }
  }
  EXPECT_THAT(refusal([&] { check_run(odd_config({"train.freeze=hidden,conv4"}), data); }),
              HasSubstr("no layer to train"));
}

}  // namespace
}  // namespace convnet
