#include "model/fold.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace convnet {

Architecture fold_batch_norm(const Architecture& architecture) {
  std::vector<Layer> layers(architecture.layers().begin(), architecture.layers().end());
  for (Layer& layer : layers) {
    layer.dropout = 0;
    if (layer.weight_count() == 0) continue;
    layer.bias |= layer.batch_norm;
    layer.batch_norm = false;
  }
  return Architecture(std::move(layers));
}

Model fold_batch_norm(const Model& model) {
  Model folded = model;
  folded.architecture = fold_batch_norm(model.architecture);
  folded.parameters = Parameters(folded.architecture);
  fold_batch_norm(model.parameters, folded.parameters);
  return folded;
}

void fold_batch_norm(const Parameters& source, Parameters& folded) {
  for (Index index = 0; index < source.layer_count(); ++index) {
    const LayerSlices& from = source.layer(index);
    const LayerSlices& to = folded.layer(index);
    if (from.weight.size == 0) {
      for (const auto role : {&LayerSlices::scale, &LayerSlices::shift, &LayerSlices::running_mean,
                              &LayerSlices::running_variance}) {
        std::ranges::copy(source[from.*role], folded[to.*role].begin());
      }
      continue;
    }
    const std::span weights = folded[to.weight];
    const std::span biases = folded[to.bias];
    std::ranges::copy(source[from.weight], weights.begin());
    std::ranges::fill(biases, 0.0F);
    std::ranges::copy(source[from.bias], biases.begin());
    std::vector<double> gains(from.scale.size);
    for (std::size_t f = 0; f < gains.size(); ++f) {
      gains[f] = source[from.scale][f] /
                 std::sqrt(double{source[from.running_variance][f]} + batch_norm_epsilon);
      biases[f] =
          (double{biases[f]} - source[from.running_mean][f]) * gains[f] + source[from.shift][f];
    }
    for (std::size_t row = 0; !gains.empty() && row < weights.size(); row += gains.size()) {
      for (std::size_t f = 0; f < gains.size(); ++f) weights[row + f] *= gains[f];
    }
  }
}

}  // namespace convnet
