#include "convnet/model/parameters.h"

#include <functional>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "model/tensors.h"

namespace convnet {
namespace {

Index end_of(const std::vector<NamedTensor>& tensors) {
  constexpr Index floats_per_cache_line = 16;
  if (tensors.empty()) return 0;
  return round_up(tensors.back().slice.offset + tensors.back().slice.size, floats_per_cache_line);
}

}  // namespace

std::vector<NamedTensor> named_tensors(const Architecture& architecture) {
  std::vector<NamedTensor> tensors;
  int convolutions = 0;
  for (Index index = 0; index < std::ssize(architecture.layers()); ++index) {
    const Layer& layer = architecture.layers()[index];
    const auto add = [&](std::string key, std::vector<Index> shape, Slice LayerSlices::* role,
                         bool trainable = true) {
      const Slice slice{end_of(tensors),
                        std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies())};
      tensors.push_back({std::move(key), std::move(shape), index, role, trainable, slice});
    };
    const std::vector<Index> filters{layer.output.channels};
    const std::string& name = architecture.name(index);
    const bool has_weights = layer.weight_count() > 0;
    const std::string norm = has_weights ? fmt::format("bn{}", ++convolutions) : "bn_" + name;
    if (has_weights) add(name + ".weight", filter_order_shape(layer), &LayerSlices::weight);
    if (layer.bias) add(name + ".bias", filters, &LayerSlices::bias);
    if (!layer.batch_norm) continue;
    add(norm + ".weight", filters, &LayerSlices::scale);
    add(norm + ".bias", filters, &LayerSlices::shift);
    add(norm + ".running_mean", filters, &LayerSlices::running_mean, false);
    add(norm + ".running_var", filters, &LayerSlices::running_variance, false);
  }
  return tensors;
}

Parameters::Parameters(const Architecture& architecture) : layers_(architecture.layers().size()) {
  const std::vector<NamedTensor> tensors = named_tensors(architecture);
  for (const NamedTensor& tensor : tensors) layers_[tensor.layer].*tensor.role = tensor.slice;
  values_.resize(end_of(tensors));
}

Index Parameters::size_for(const Architecture& architecture) {
  return end_of(named_tensors(architecture));
}

}  // namespace convnet
