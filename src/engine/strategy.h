#pragma once

#include <optional>
#include <vector>

#include "convnet/model/architecture.h"
#include "engine/microbatch.h"

namespace convnet::engine {

/// An elementwise routine takes about as long as this many multiply-adds for each element.
constexpr double element_work = 16;

/// How a batch is cut into microbatches. Their weight gradients are summed in order.
struct Batching {
  Index count = 1;
  Index images = 1;

  /// How many pieces to cut a routine into, given its multiply-adds for each image: enough to
  /// occupy the workers of a large machine, but none so small that handing it out would show.
  Index pieces_for(double multiply_adds) const;
};

/// What a network is compiled for.
struct Job {
  bool training = false;
  /// With bf16, the layers that gain from it take it.
  Precision precision = Precision::f32;
  /// For each layer, or empty if none is.
  std::vector<bool> frozen;
};

/// How a convolution is computed.
struct Method {
  /// Winograd's output tile, or none for any other algorithm.
  std::optional<Extent> tile;
  Precision precision = Precision::f32;
};

/// Every choice that affects the arithmetic. It follows from the shapes and the instruction set,
/// and never from timings or the number of threads, so results repeat.
struct Strategy {
  Batching batching;
  bool training = false;
  /// For each map.
  std::vector<Layout> layouts;
  /// For each map: whether the gradient of some parameter goes through it.
  std::vector<bool> has_gradient;
  /// For each layer: whether it has parameters that get a gradient.
  std::vector<bool> learns;
  std::vector<Method> methods;
  /// For one another, as at a batch norm that learns.
  bool microbatches_wait = false;
  /// The processor cycles that the batch is expected to take.
  double cost = 0;
};

/// Whether each filter sees one channel, and each channel has one filter.
bool is_depthwise(const Layer& layer);

/// Whether each channel of the output is made from that channel of the input alone.
bool is_channelwise(const Layer& layer);

/// The convolution that a layer repeats for each of its groups. A depthwise one is taken whole.
Layer one_group_of(Layer layer);

/// Whether the kernel covers the whole input, and a microbatch's input is a matrix with a row for
/// each image as it stands.
bool is_flat(const Layer& layer, bool planar_input, Index images);

/// The cheapest layouts and algorithms for these microbatches.
Strategy strategy_for(const Architecture& architecture, Batching batching, const Job& job);

/// The same, choosing the microbatches too. In inference they may cover less than the batch.
Strategy choose_strategy(const Architecture& architecture, Index batch_size, const Job& job);

}  // namespace convnet::engine
