// Builds a small network, trains it, saves it, and scores the saved model.

#include <exception>

#include <fmt/core.h>

#include <convnet/model/build.h>
#include <convnet/model/model_file.h>
#include <convnet/train/run.h>
#include <convnet/train/scorer.h>

int main() try {
  using namespace convnet;
  Config config;
  config.data.path = "mnist-sample";
  config.layers = {
      {.filters = 16, .size = Extent{6, 6}, .stride = {2, 2}},
      {.filters = 32, .size = Extent{4, 4}, .stride = {2, 2}},
      {.activation = Activation::linear},  // a filter for each class, over all that is left
  };
  config.recipe = {.optimizer = OptimizerKind::adam, .learning_rate = 0.01, .epochs = 2};

  Team team;
  const RunData data = load_run_data(config.data, team);
  const auto show_epoch = [](EpochRecord& row, const Model& /*model*/) {
    fmt::print("epoch {}: loss {:.3f}\n", row.epoch, row.train_loss);
  };
  const Run run = train(config, data, team, {.on_epoch = show_epoch});
  save_model("digits.safetensors", run.model);

  const Model model = load_model("digits.safetensors");
  const std::vector<float> scores = Scorer(model, team).scores(*data.test.data, data.test.ids);
  const Evaluation result = evaluate(scores, data.test.labels(), model.classes, {}, team);
  fmt::print("\n{}\n{}", layer_table(model.architecture), to_text(result));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
