#include "train/optimizer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/updates.h"

namespace convnet {
namespace {

Recipe recipe_for_muon(Recipe recipe) {
  if (recipe.muon_normalize) recipe.l2 = recipe.weight_decay = 0;
  return recipe;
}

/// For all that Muon does not take.
Recipe recipe_for_others(Recipe recipe) {
  if (!traits_of(recipe.optimizer).hidden_kernels) return recipe;
  const bool is_sgd = recipe.aux_optimizer == AuxOptimizer::sgd;
  recipe.optimizer = is_sgd ? OptimizerKind::sgd : OptimizerKind::adam;
  recipe.learning_rate = is_sgd ? recipe.sgd_learning_rate : recipe.adam_learning_rate;
  recipe.momentum = recipe.sgd_momentum;
  return recipe;
}

Recipe recipe_for_biases(Recipe recipe) {
  recipe = recipe_for_others(recipe);
  recipe.learning_rate *= recipe.bias_rate_factor;
  recipe.l2 /= recipe.bias_rate_factor;
  recipe.weight_decay /= recipe.bias_rate_factor;
  return recipe;
}

bool learns(const NamedTensor& tensor, const Recipe& recipe) {
  return tensor.trainable && (recipe.frozen.empty() || !recipe.frozen.at(tensor.layer)) &&
         (recipe.learn_batch_norm_scale || tensor.role != &LayerSlices::scale);
}

bool goes_to_muon(const NamedTensor& tensor, const Architecture& architecture,
                  const Recipe& recipe) {
  return traits_of(recipe.optimizer).hidden_kernels && tensor.role == &LayerSlices::weight &&
         tensor.layer != architecture.weighted_layers().back();
}

std::vector<engine::Muon::Kernel> muon_kernels(const Architecture& architecture,
                                               const Recipe& recipe) {
  std::vector<engine::Muon::Kernel> kernels;
  for (const NamedTensor& tensor : named_tensors(architecture)) {
    if (!learns(tensor, recipe) || !goes_to_muon(tensor, architecture, recipe)) continue;
    const Layer& layer = architecture.layers()[tensor.layer];
    kernels.push_back({tensor.slice.offset, layer.fan_in(), layer.output.channels});
  }
  return kernels;
}

int count_moments(const Recipe& recipe) {
  const auto of = [](const Recipe& group) {
    const OptimizerTraits traits = traits_of(group.optimizer);
    return group.momentum > 0 || !traits.only_with_momentum ? traits.moments : 0;
  };
  return std::max(of(recipe), of(recipe_for_others(recipe)));
}

}  // namespace

Optimizer::Optimizer(const Architecture& architecture, Parameters& parameters, const Recipe& recipe)
    : parameters_(parameters),
      for_muon_(recipe_for_muon(recipe)),
      for_biases_(recipe_for_biases(recipe)),
      for_others_(recipe_for_others(recipe)),
      muon_(muon_kernels(architecture, recipe), recipe.muon_steps, recipe.muon_normalize) {
  for (Index kernel = 0; const NamedTensor& tensor : named_tensors(architecture)) {
    if (!learns(tensor, recipe)) continue;
    if (goes_to_muon(tensor, architecture, recipe)) {
      add_chunks(tensor.slice, for_muon_, muon_.direction(kernel++).data());
    } else {
      const bool is_bias = tensor.role == &LayerSlices::bias || tensor.role == &LayerSlices::shift;
      add_chunks(tensor.slice, is_bias ? for_biases_ : for_others_);
    }
  }
  squares_.resize(chunks_.size());

  const int moments = count_moments(recipe);
  if (moments > 0) first_.emplace(architecture);
  if (moments > 1) second_.emplace(architecture);
}

Index Optimizer::bytes_needed(const Architecture& architecture, const Recipe& recipe) {
  return Index{sizeof(float)} * count_moments(recipe) * Parameters::size_for(architecture) +
         engine::Muon::bytes_needed(muon_kernels(architecture, recipe));
}

void Optimizer::add_chunks(Slice tensor, const Recipe& recipe, float* direction) {
  constexpr Index longest = 4096;
  for (Index at = 0; at < tensor.size; at += longest) {
    chunks_.push_back({{tensor.offset + at, std::min(longest, tensor.size - at)},
                       &recipe,
                       direction == nullptr ? nullptr : direction + at});
  }
}

float Optimizer::clip_factor(Network& network) {
  network.for_each(std::ssize(chunks_), [&](Index index, int /*worker*/) {
    squares_[index] = engine::sum_of_squares(network.sum_gradient(chunks_[index].slice));
  });
  const double norm = std::sqrt(std::accumulate(squares_.begin(), squares_.end(), 0.0));
  return static_cast<float>(std::min(for_others_.clip / (norm + 1e-6), 1.0));
}

void Optimizer::update(Network& network, Index step, double rate_factor) {
  const bool clips = for_others_.clip > 0;
  const float gradient_scale = clips ? clip_factor(network) : 1;
  network.for_each(std::ssize(chunks_), [&](Index index, int /*worker*/) {
    const Chunk& chunk = chunks_[index];
    const auto part_of = [&](std::optional<Parameters>& all) {
      return all ? (*all)[chunk.slice].data() : nullptr;
    };
    engine::apply_update(
        {.weights = parameters_[chunk.slice],
         .gradient = clips ? network.gradient()[chunk.slice] : network.sum_gradient(chunk.slice),
         .step = step + 1,
         .rate = rate_factor * chunk.recipe->learning_rate,
         .gradient_scale = gradient_scale,
         .first = part_of(first_),
         .second = part_of(second_),
         .direction = chunk.direction},
        *chunk.recipe);
  });
  muon_.step(
      parameters_.all(), rate_factor * for_muon_.learning_rate,
      [&](Index count, FunctionRef<void(Index, int)> task) { network.for_each(count, task); });
}

std::vector<StateTensor> Optimizer::state() {
  std::vector<StateTensor> tensors;
  if (first_) tensors.push_back({"first_moment", &*first_});
  if (second_) tensors.push_back({"second_moment", &*second_});
  return tensors;
}

}  // namespace convnet
