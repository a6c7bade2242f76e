#pragma once

#include <optional>
#include <vector>

#include "convnet/model/architecture.h"

namespace convnet::engine {

/// An elementwise stage takes about as long as this many multiply-adds for each element.
constexpr double element_work = 16;

/// How a batch is cut into shards. Each has its own weight gradient; they are summed in order.
struct Sharding {
  Index shards = 1;
  Index images = 1;

  /// How many pieces to cut a stage into, given its multiply-adds for each image: enough to occupy
  /// the workers of a large machine, but none so small that handing it out would show.
  Index pieces_for(double multiply_adds) const;
};

/// Every choice that affects the arithmetic. It follows from the shapes and the instruction set,
/// and never from timings or the number of threads, so results repeat.
struct Plan {
  Sharding sharding;
  /// For the input and then each layer's output: whether the tensor is planar.
  std::vector<bool> planar;
  /// For each layer: Winograd's output tile, or none for the direct algorithm.
  std::vector<std::optional<Extent>> tiles;
};

/// Whether the kernel covers the whole input, and a shard's input is a matrix with a row for each
/// image as it stands.
bool is_flat(const Layer& layer, bool planar_input, Index images);

Plan make_plan(const Architecture& architecture, Index batch_size, bool training);

}  // namespace convnet::engine
