#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "convnet/config/activation.h"
#include "convnet/config/arithmetic.h"
#include "convnet/config/operation.h"
#include "convnet/core/shape.h"

namespace convnet {

/// Numbers a network's maps: 0 is its input, and i + 1 the output of layer i.
using MapId = Index;

/// A node of the graph, with every size resolved: an operation on windows of one map, then batch
/// norm, the addition of another map, activation and dropout. Pooling adds no map, and has no
/// dropout.
struct Layer {
  /// For `from`: the output of the layer before. Architecture puts that map's number in its place.
  static constexpr MapId previous = -1;

  Shape input;
  Shape output;
  Extent kernel;
  Extent stride{1, 1};
  Extent dilation{1, 1};
  /// Zeros above and to the left. Below and to the right there are as many as `output` needs.
  Extent padding;
  bool bias = true;
  bool batch_norm = false;
  Activation activation = Activation::linear;
  float dropout = 0;
  Algorithm algorithm = Algorithm::automatic;
  /// How many more zeros lie below and to the right than `padding`: 1 where `same` meets an even
  /// kernel. Only sizing the layer for a picture needs it.
  Extent extra_padding;
  Operation operation = Operation::convolution;
  /// Input channels and filters are each cut into this many runs, and a filter sees only its own.
  int groups = 1;
  MapId from = previous;
  /// A map of the output's shape. It may be `from`, or the network's input.
  std::optional<MapId> add;
  /// A batch's share in the running statistics.
  float batch_norm_momentum = 0.1F;

  /// The weights of one filter; 0 where the operation has none.
  Index fan_in() const;
  Index weight_count() const { return fan_in() * output.channels; }
  /// For one image, forward, by the direct algorithm.
  Index multiply_adds() const { return weight_count() * output.area(); }
  bool operator==(const Layer&) const = default;
};

/// The section of a config that a layer came from.
struct Origin {
  /// In Config::layers.
  Index section = 0;
  /// As --set takes it: the section's own name, or one such as "residual2".
  std::string name;
  /// The second of those, whether or not it has a name of its own.
  std::string address;
};

/// A graph of layers in topological order. The first reads the input, the last gives the output,
/// and every other one is read by a later one. Immutable.
class Architecture {
 public:
  /// Throws std::invalid_argument if the layers are not such a graph, or their shapes do not meet.
  explicit Architecture(std::vector<Layer> layers, std::vector<Origin> origins = {});

  std::span<const Layer> layers() const { return layers_; }
  Shape shape(MapId map) const { return map == 0 ? input() : layers_[map - 1].output; }
  Shape input() const { return layers_.front().input; }
  /// 1 x 1 x classes in a classifier; a map for each class when the input is a larger picture.
  Shape output() const { return layers_.back().output; }

  /// Such as "conv4" or "pool1", counting the layers of its kind.
  const std::string& name(Index layer) const { return names_[layer]; }
  /// The name of the layer that gives it, or "input".
  std::string map_name(MapId map) const { return map == 0 ? "input" : name(map - 1); }
  /// The map that has this name, as in the layer table. Failing that, the output of the section
  /// that has this name or address. Case is ignored. Throws InputError, with the choices, if
  /// neither.
  MapId map_named(std::string_view name) const;
  /// The layers that have weights. The last of them is the head, and the others are hidden.
  std::span<const Index> weighted_layers() const { return weighted_; }
  /// One for each layer if the network was built from a config, else none. Model files keep them.
  std::span<const Origin> origins() const { return origins_; }

  /// Whether they compute the same, however their configs were spelled.
  bool operator==(const Architecture& other) const { return layers_ == other.layers_; }

 private:
  std::vector<Layer> layers_;
  std::vector<Origin> origins_;
  std::vector<std::string> names_;
  std::vector<Index> weighted_;
};

}  // namespace convnet
