#include "convnet/train/learner.h"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include <fmt/format.h>

#include "core/random.h"
#include "engine/network.h"
#include "engine/parameter_layout.h"
#include "engine/pixels.h"
#include "engine/updates.h"
#include "eval/loss.h"
#include "eval/probabilities.h"
#include "train/optimizer.h"
#include "train/schedule.h"
#include "train/warps.h"

namespace convnet {

namespace {

void check_data(const Model& model, const Dataset& data) {
  if (data.shape != model.architecture.input()) {
    throw std::invalid_argument("the pictures do not have the model's shape");
  }
  if (std::ssize(data.labels) != data.size()) {
    throw std::invalid_argument(
        fmt::format("training needs a label for each of the {} pictures, and there are {}",
                    data.size(), data.labels.size()));
  }
}

Index planned_batch_size(const Model& model, const Recipe& recipe, const Dataset& data) {
  check_data(model, data);
  if (recipe.batch_size < 1) throw std::invalid_argument("a batch needs at least one image");
  const auto fits = [](const auto& list, Index size) {
    return list.empty() || std::ssize(list) == size;
  };
  if (!fits(recipe.class_weights, model.architecture.output().size()) ||
      !std::ranges::all_of(recipe.class_weights, [](double weight) { return weight > 0; })) {
    throw std::invalid_argument("the recipe needs a positive weight for each class, or none");
  }
  if (!fits(recipe.frozen, std::ssize(model.architecture.layers()))) {
    throw std::invalid_argument(
        "the recipe must say of every layer whether it is frozen, or of none");
  }
  return std::clamp<Index>(data.size(), 1, recipe.batch_size);
}

/// The parameters' buffer in tasks, less the frozen layers: the mean of equal numbers may round.
std::vector<Slice> averaged_chunks(const Architecture& architecture,
                                   const std::vector<bool>& frozen) {
  constexpr Index longest = 16384;
  std::vector<Slice> chunks;
  Index at = 0;
  const auto add_up_to = [&](Index end) {
    for (; at < end; at += longest) chunks.push_back({at, std::min(longest, end - at)});
  };
  const std::vector<NamedTensor> tensors = named_tensors(architecture);
  const Index size = Parameters::size_for(architecture);
  for (std::size_t i = 0; i < tensors.size() && !frozen.empty(); ++i) {
    if (!frozen[tensors[i].layer]) continue;
    add_up_to(tensors[i].slice.offset);
    at = i + 1 < tensors.size() ? tensors[i + 1].slice.offset : size;
  }
  add_up_to(size);
  return chunks;
}

}  // namespace

struct Learner::State {
  State(Model& model, const Recipe& recipe, const Dataset& data, Index steps_per_epoch, Team& team)
      : model(model),
        recipe(recipe),
        data(data),
        steps_per_epoch(std::max<Index>(steps_per_epoch, 1)),
        team(team),
        architecture(model.architecture),
        layout(architecture),
        samples(planned_batch_size(model, recipe, data)),
        network(model.architecture, model.parameters, Network::Mode::training, std::ssize(samples),
                team, recipe.precision, recipe.frozen),
        optimizer(model.architecture, model.parameters, recipe),
        readers(team.workers(), {model.architecture.input(), model.normalization}) {
    if (recipe.ema > 0) {
      average = model.parameters;
      averaged = averaged_chunks(architecture, recipe.frozen);
    }
    tensors = optimizer.state();
    if (average) tensors.push_back({"average", &*average});
  }

  /// The caller keeps the model and the data, and may have changed them since the last step.
  void check(Index step, std::span<const SampleId> batch) const {
    if (step < 0) throw std::invalid_argument("steps count from 0");
    if (batch.empty() || batch.size() > samples.size()) {
      throw std::invalid_argument(fmt::format("a batch needs 1 to {} samples, and this has {}",
                                              samples.size(), batch.size()));
    }
    if (model.architecture != architecture) {
      throw std::invalid_argument("the model's architecture has changed");
    }
    check_data(model, data);
    for (const StateTensor& tensor : tensors) layout.check(*tensor.values);
    const Index classes = architecture.output().size();
    for (const SampleId sample : batch) {
      if (sample >= data.labels.size()) {
        throw std::invalid_argument(
            fmt::format("there is no sample {} among {}", sample, data.size()));
      }
      if (data.labels[sample] < 0 || data.labels[sample] >= classes) {
        throw std::invalid_argument(
            fmt::format("sample {} has label {}, and the model has {} classes", sample,
                        data.labels[sample], classes));
      }
    }
  }

  void read(SampleId sample, Index epoch, int worker, std::span<float> pixels) {
    if (recipe.augmentation == Augmentation{}) {
      return readers[worker].read(data.image(sample), pixels);
    }
    const Warp warp =
        draw_warp(recipe.augmentation, data.shape.extent(), recipe.augment_seed, epoch, sample);
    readers[worker].read(data.image(sample), warp, pixels);
  }

  /// As PyTorch's AveragedModel with use_buffers: the first step sets the average.
  void update_average(Parameters& values, Index step) {
    const double decay = step == 0 ? 0 : recipe.ema;
    team.for_each(std::ssize(averaged), [&](Index index, int /*worker*/) {
      const Slice chunk = averaged[index];
      engine::blend(values[chunk], decay, model.parameters[chunk].data(), 1 - decay);
    });
  }

  Model& model;
  Recipe recipe;
  const Dataset& data;
  Index steps_per_epoch;
  Team& team;
  Architecture architecture;
  engine::ParameterLayout layout;
  std::vector<BatchResult> samples;
  Network network;
  Optimizer optimizer;
  std::vector<engine::PixelReader> readers;
  std::optional<Parameters> average;
  std::vector<Slice> averaged;
  std::vector<StateTensor> tensors;
};

Learner::Learner(Model& model, const Recipe& recipe, const Dataset& data, Index steps_per_epoch,
                 Team& team)
    : state_(std::make_unique<State>(model, recipe, data, steps_per_epoch, team)) {}

Learner::~Learner() = default;

Index Learner::bytes_needed(const Architecture& architecture, const Recipe& recipe, int workers) {
  const Index average = recipe.ema > 0 ? Parameters::size_for(architecture) : 0;
  const bool warps = recipe.augmentation != Augmentation{};
  return Network::bytes_needed(architecture, Network::Mode::training, recipe.batch_size, workers,
                               recipe.frozen, recipe.precision) +
         Optimizer::bytes_needed(architecture, recipe) + Index{sizeof(float)} * average +
         workers * engine::PixelReader::bytes_needed(architecture.input(), warps);
}

BatchResult Learner::step(Index step, std::span<const SampleId> batch) {
  State& state = *state_;
  state.check(step, batch);
  const auto source = [&](Index image, std::span<float> pixels, int worker) {
    state.read(batch[image], step / state.steps_per_epoch, worker, pixels);
  };
  double weight = 0;
  for (const SampleId sample : batch) {
    weight += sample_weight(state.recipe, state.data.labels[sample]);
  }
  const auto criterion = [&, factor = 1 / weight](Index image, std::span<float> scores) {
    const int label = state.data.labels[batch[image]];
    const bool correct = best_class(scores) == label;
    state.samples[image] = {differentiate_loss(state.recipe, scores, label, factor), correct};
  };
  Random dropout(state.recipe.augment_seed, Purpose::dropout, step >> 32, step);
  state.team.hold([&] {
    state.network.forward_backward(batch, source, criterion, dropout.key());
    state.optimizer.update(state.network, step,
                           rate_factor(state.recipe, step, state.steps_per_epoch));
    if (state.average) state.update_average(*state.average, step);
  });

  BatchResult result;
  for (const BatchResult& sample : std::span(state.samples).first(batch.size())) {
    result.loss += sample.loss;
    result.correct += sample.correct;
  }
  return result;
}

double Learner::learning_rate(Index step) const {
  return state_->recipe.learning_rate * rate_factor(state_->recipe, step, state_->steps_per_epoch);
}

const Parameters& Learner::result() const {
  const std::optional<Parameters>& average = state_->average;
  return average ? *average : state_->model.parameters;
}

std::vector<StateTensor> Learner::state() { return state_->tensors; }

const Parameters& Learner::gradient() { return state_->network.gradient(); }

Network& Learner::network() { return state_->network; }

}  // namespace convnet
