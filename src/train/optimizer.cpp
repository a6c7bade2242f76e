#include "train/optimizer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "convnet/engine/updates.h"

namespace convnet {

Optimizer::Optimizer(const Architecture& architecture, Parameters& parameters, const Recipe& recipe,
                     Team& team)
    : parameters_(parameters), recipe_(recipe), team_(team), workspaces_(team.workers()) {
  const Rule usual = recipe.optimizer == OptimizerKind::sgd ? Rule::momentum : Rule::adam;
  const std::span layers = architecture.layers();
  for (Index index = 0; index < std::ssize(layers); ++index) {
    const LayerSlices& slices = parameters.layer(index);
    const bool by_muon = recipe.optimizer == OptimizerKind::muon && index + 1 < std::ssize(layers);
    add_chunks(slices.weight, by_muon ? Rule::muon : usual, layers[index].output.channels);
    for (const Slice tensor : {slices.bias, slices.scale, slices.shift})
      add_chunks(tensor, usual, 0);
  }
  squares_.resize(chunks_.size());
  if (usual == Rule::adam || recipe.momentum > 0) first_.emplace(architecture);
  if (usual == Rule::adam) second_.emplace(architecture);
}

void Optimizer::add_chunks(Slice tensor, Rule rule, Index filters) {
  const Index longest = rule == Rule::muon ? tensor.size : 4096;
  for (Index at = 0; at < tensor.size; at += longest) {
    chunks_.push_back({{tensor.offset + at, std::min(longest, tensor.size - at)}, rule, filters});
  }
}

void Optimizer::for_chunks(const Network& network, FunctionRef<void(Index, int)> body) {
  if (!network.used_one_worker()) return team_.for_each(std::ssize(chunks_), body);
  for (Index index = 0; index < std::ssize(chunks_); ++index) body(index, 0);
}

float Optimizer::clip_factor(Network& network) {
  for_chunks(network, [&](Index index, int /*worker*/) {
    squares_[index] = engine::sum_of_squares(network.sum_gradient(chunks_[index].slice));
  });
  const double norm = std::sqrt(std::accumulate(squares_.begin(), squares_.end(), 0.0));
  return static_cast<float>(std::min(recipe_.clip / (norm + 1e-6), 1.0));
}

void Optimizer::update(Network& network, Index step, double rate_factor) {
  const bool clips = recipe_.clip > 0;
  const float gradient_scale = clips ? clip_factor(network) : 1;
  for_chunks(network, [&](Index index, int worker) {
    const auto [slice, rule, filters] = chunks_[index];
    const bool beside_muon = recipe_.optimizer == OptimizerKind::muon && rule == Rule::adam;
    const double rate =
        rate_factor * (beside_muon ? recipe_.adam_learning_rate : recipe_.learning_rate);
    const engine::Descent descent{parameters_[slice],
                                  clips ? network.gradient()[slice] : network.sum_gradient(slice),
                                  static_cast<float>(rate),
                                  gradient_scale,
                                  static_cast<float>(recipe_.l2),
                                  static_cast<float>(1 - rate * recipe_.weight_decay)};
    const auto part_of = [&, slice = slice](std::optional<Parameters>& all) {
      return all ? (*all)[slice].data() : nullptr;
    };
    const engine::Momentum momentum{part_of(first_), static_cast<float>(recipe_.momentum),
                                    recipe_.nesterov};
    switch (rule) {
      case Rule::momentum:
        return engine::descend(descent, momentum);
      case Rule::adam:
        return engine::descend(descent, {part_of(first_), part_of(second_), recipe_.beta1,
                                         recipe_.beta2, recipe_.epsilon, step + 1});
      case Rule::muon: {
        auto& [direction, products] = workspaces_[worker];
        direction.resize(std::max(std::ssize(direction), slice.size));
        const Index fan_in = slice.size / filters;
        engine::descend(descent, momentum, direction.data());
        engine::orthogonalize(direction.data(), fan_in, filters, products);
        const double gain = std::sqrt(std::max(1.0, static_cast<double>(filters) / fan_in));
        return engine::blend(descent.weights, 1, direction.data(), -rate * gain);
      }
    }
  });
}

std::vector<StateTensor> Optimizer::state() {
  std::vector<StateTensor> tensors;
  if (first_) tensors.push_back({"first_moment", &*first_});
  if (second_) tensors.push_back({"second_moment", &*second_});
  return tensors;
}

}  // namespace convnet
