#include <algorithm>
#include <map>

#include "convnet/core/error.h"
#include "convnet/model/build.h"
#include "convnet/train/run.h"
#include "model/layer_table.h"
#include "train/held_out.h"
#include "train/whitening.h"

namespace convnet {
namespace {

std::string tensors_of(const Layer& layer) {
  return fmt::format("{} filters of {}x{}{}, {} bias, {} batch norm", layer.output.channels,
                     to_string(layer.kernel), layer.input.channels / layer.groups,
                     layer.groups > 1 ? fmt::format(" in {} groups", layer.groups) : "",
                     layer.bias ? "with" : "no", layer.batch_norm ? "with" : "no");
}

/// The pooling layers with batch norm that lie between a convolution and the next one.
std::vector<Index> normalized_pools_after(const Architecture& architecture, Index convolution) {
  const std::span layers = architecture.layers();
  std::vector<Index> pools;
  for (Index i = convolution + 1; i < std::ssize(layers) && layers[i].weight_count() == 0; ++i) {
    if (layers[i].batch_norm) pools.push_back(i);
  }
  return pools;
}

/// Convolutions pair up in order, whatever pooling lies between them, and so does the batch norm
/// of that pooling. With other classes, those whose filters stand for classes stay fresh.
void adopt_weights(const Config& config, const Model& source, Model& model) {
  const std::string& name = config.init_from;
  const Architecture& architecture = model.architecture;
  const std::span ours = architecture.weighted_layers();
  const std::span theirs = source.architecture.weighted_layers();
  if (ours.size() != theirs.size()) {
    throw InputError("cannot start from {}: it has {} convolutions, and the config has {}", name,
                     theirs.size(), ours.size());
  }
  std::map<Index, Index> partners;
  const auto pair_pools = [&](Index our_convolution, Index their_convolution) {
    const std::vector<Index> wanted = normalized_pools_after(architecture, our_convolution);
    const std::vector<Index> found = normalized_pools_after(source.architecture, their_convolution);
    const auto channels_in = [](const Architecture& graph) {
      return [&graph](Index layer) { return graph.layers()[layer].output.channels; };
    };
    if (!std::ranges::equal(wanted, found, {}, channels_in(architecture),
                            channels_in(source.architecture))) {
      throw InputError("cannot start from {}: the pooling after {} differs in its batch norm", name,
                       architecture.map_name(our_convolution + 1));
    }
    for (std::size_t i = 0; i < wanted.size(); ++i) partners[wanted[i]] = found[i];
  };
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const bool gives_scores =
        ours[i] == ours.back() || !config.layers[architecture.origins()[ours[i]].section].filters;
    if (gives_scores && source.classes != model.classes) continue;
    const std::string wanted = tensors_of(architecture.layers()[ours[i]]);
    const std::string found = tensors_of(source.architecture.layers()[theirs[i]]);
    if (found != wanted) {
      throw InputError("cannot start from {}: its {} has {}; the config's {} has {}", name,
                       source.architecture.name(theirs[i]), found,
                       layer_label(architecture, ours[i]), wanted);
    }
    partners[ours[i]] = theirs[i];
    pair_pools(ours[i], theirs[i]);
  }
  if (partners.empty()) {
    throw InputError("cannot start from {}: all its weights are for other classes", name);
  }
  pair_pools(-1, -1);
  for (const NamedTensor& tensor : named_tensors(architecture)) {
    const auto partner = partners.find(tensor.layer);
    if (partner == partners.end()) continue;
    std::ranges::copy(source.parameters[source.parameters.layer(partner->second).*tensor.role],
                      model.parameters[tensor.slice].begin());
  }
  model.normalization = source.normalization;
}

}  // namespace

Model initial_model(const Config& config, const RunData& data, Team& team) {
  const Architecture architecture = build_architecture(config, data.shape(), data.classes());
  Model model{architecture,       initial_parameters(config, architecture, team),
              data.normalization, data.source->classes,
              data.framing,       data.source->preparation};
  model.views = config.views;
  for (const Index layer : architecture.weighted_layers()) {
    const LayerConfig& settings = config.layers[architecture.origins()[layer].section];
    if (settings.init == Init::whiten) {
      whiten_layer(model, layer, settings.init_gain, data.train, team);
    }
  }
  if (const auto parent = parent_of(config, data, team)) {
    adopt_weights(config, parent->model, model);
  }
  return model;
}

}  // namespace convnet
