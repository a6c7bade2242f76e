#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "convnet/model/parameters.h"
#include "engine/gradient_parts.h"
#include "engine/program.h"
#include "engine/strategy.h"

namespace convnet::engine {

/// What the nodes of one network share.
class Context {
 public:
  Context(Architecture architecture, Strategy strategy);

  // While compiling. After adding routines that use a map, keep it.

  /// New memory in the shape and layout of a map.
  FeatureMap reserve(MapId map);
  void keep(const FeatureMap& map) { pass.keep(map.region); }

  void publish(MapId map, const FeatureMap& values) { outputs_[map] = {values}; }
  /// For a map that is cheaper to make again than to keep for the whole batch. `make` adds its
  /// routines in each segment that reads it.
  void publish(MapId map, std::function<FeatureMap()> make) {
    outputs_[map] = {{}, std::move(make)};
  }
  /// The network's input, or a layer's output.
  FeatureMap read(MapId map);

  /// Where the next reader to go backward puts a map's gradient, if anything needs that.
  std::optional<GradientTarget> gradient_target(MapId map);
  /// A map's gradient, once its readers have gone backward.
  std::optional<FeatureMap> gradient_of(MapId map) const { return gradient_maps_[map]; }

  /// Adds a routine that waits for every microbatch, and runs once.
  void add_whole_batch(Routine routine);

  const Architecture architecture;
  const Strategy strategy;
  /// For each layer.
  const std::vector<LayerSlices> slices;
  Program pass;
  GradientParts gradient;

  // While running. Routines look their tensors up on each pass, so the caller may assign new
  // parameters between two.

  /// Allocates the gradient. `parameters` must outlive the context.
  void bind(Parameters& parameters);
  Parameters& parameters() const { return *parameters_; }
  std::span<float> tensor(Index layer, Slice LayerSlices::* role) const {
    return parameters()[slices[layer].*role];
  }

  /// Of the pass in progress.
  Index images = 0;
  /// The two halves of each image's key for dropout.
  std::array<Buffer<std::uint32_t>, 2> dropout_keys;

 private:
  struct Output {
    FeatureMap values;
    std::function<FeatureMap()> make;
    Index made_in_segment = -1;
  };

  std::vector<Output> outputs_;
  std::vector<std::optional<FeatureMap>> gradient_maps_;
  Parameters* parameters_ = nullptr;
};

}  // namespace convnet::engine
