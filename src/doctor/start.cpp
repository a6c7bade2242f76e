#include "doctor/start.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "convnet/train/learner.h"
#include "convnet/train/run.h"
#include "model/layer_table.h"

namespace convnet::doctor {
namespace {

constexpr Index start_pictures = 64;
/// The share of a layer that may be saturated or dead.
constexpr double most_stuck = 0.5;
/// How many times weaker or stronger than a usual input's the signal may be.
constexpr double widest_swing = 30;
/// The deviation between pictures of pixels from 0 to 1, to within a factor of about two.
constexpr double usual_signal = 0.3;

/// The loss of one training pass. Batch norm's running statistics are left as that pass found the
/// maps, so that scoring shows what training would see.
double first_loss(Model& model, Recipe recipe, const Samples& samples, Team& team) {
  Model scratch = model;
  std::vector<NamedTensor> running = named_tensors(model.architecture);
  std::erase_if(running, [&](const NamedTensor& tensor) {
    return tensor.trainable || (!recipe.frozen.empty() && recipe.frozen[tensor.layer]);
  });
  for (const NamedTensor& tensor : running) {
    std::ranges::fill(scratch.parameters[tensor.slice], 0.0F);
  }
  recipe.batch_size = static_cast<int>(samples.size());
  recipe.epochs = 1;
  recipe.class_weights.clear();
  const double loss = Learner(scratch, recipe, *samples.data, 1, team).step(0, samples.ids).loss;
  for (const NamedTensor& tensor : running) {
    const auto momentum =
        static_cast<float>(model.architecture.layers()[tensor.layer].batch_norm_momentum);
    std::ranges::transform(scratch.parameters[tensor.slice], model.parameters[tensor.slice].begin(),
                           [momentum](float value) { return value / momentum; });
  }
  return loss / samples.size();
}

Check loss_check(double loss, Loss kind, int classes) {
  // Both are the loss of scores that are all zero.
  const bool mse = kind == Loss::mse;
  const double expected = mse ? 1.0 / classes : std::log(classes);
  return {
      "initial loss", loss < expected + (mse ? 1 : 2),
      fmt::format("{:.3g}, against {} = {:.3g} for a network with no opinion", loss,
                  mse ? fmt::format("1/{}", classes) : fmt::format("ln({})", classes), expected)};
}

std::string weights_are(const char* size, const LayerConfig& layer) {
  return fmt::format("The initial weights are too {} (init = {}, init_gain = {}).", size,
                     to_string(layer.init), layer.init_gain);
}

std::optional<Finding> symptom_at(const Config& config, const Architecture& architecture,
                                  Index index, const LayerStatistics& statistics) {
  const LayerConfig& layer = config.layers[architecture.origins()[index].section];
  const std::string& name = architecture.name(index);
  const std::string label = layer_label(architecture, index);
  const std::string_view activation = to_string(layer.activation);
  const auto signal = find_statistic(statistics, name, Statistic::signal);
  const double saturated = find_statistic(statistics, name, Statistic::saturated).value_or(0);
  const double dead = find_statistic(statistics, name, Statistic::dead).value_or(0);
  if (saturated > most_stuck) {
    return Finding{"saturation", name,
                   fmt::format("{:.0f}% of the {} outputs of {} are saturated before training, so "
                               "little gradient gets through. {}",
                               100 * saturated, activation, label, weights_are("large", layer))};
  }
  if (!signal || *signal > usual_signal * widest_swing) {
    return Finding{"exploding_signal", name,
                   fmt::format("The signal explodes at {}, to {:.2g}. {}", label,
                               signal.value_or(INFINITY), weights_are("large", layer))};
  }
  if (*signal < usual_signal / widest_swing) {
    const bool squashed = layer.activation == Activation::sigmoid && layer.init_gain >= 1;
    return Finding{
        "vanishing_signal", name,
        fmt::format("The signal vanishes at {}: its outputs differ by only {:.2g} from picture "
                    "to picture. {}",
                    label, *signal,
                    squashed ? "The slope of sigmoid is at most 1/4, so each such layer passes on "
                               "at most a quarter of the signal, and of the gradient."
                             : weights_are("small", layer))};
  }
  if (dead > most_stuck) {
    return Finding{"dead_filters", name,
                   fmt::format("{:.0f}% of the {} filters of {} are dead before training: no "
                               "picture makes them positive.",
                               100 * dead, activation, label)};
  }
  return std::nullopt;
}

}  // namespace

StartExam examine_start(const Config& config, const RunData& data, Team& team) {
  Model model = initial_model(config, data, team);
  const Samples samples = data.train.spread(start_pictures);
  StartExam exam{.loss = loss_check(first_loss(model, recipe_for(config, data), samples, team),
                                    config.recipe.loss, data.classes())};
  Scorer scorer(model, team, samples.size());
  exam.layers = activation_statistics(scorer, model.architecture, samples, start_pictures);
  exam.signal = {"signal", true, "it reaches the scores, and no layer is saturated or dead"};
  // Pooling is passed over: averaging rightly narrows the differences between pictures.
  for (const Index layer : model.architecture.weighted_layers()) {
    exam.symptom = symptom_at(config, model.architecture, layer, exam.layers);
    if (!exam.symptom) continue;
    exam.signal = {"signal", false, "it goes wrong at " + model.architecture.name(layer)};
    break;
  }
  return exam;
}

}  // namespace convnet::doctor
