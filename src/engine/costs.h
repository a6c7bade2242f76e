#pragma once

#include <optional>

#include "convnet/model/architecture.h"

namespace convnet::engine {

// Costs are processor cycles, fitted to convnet-bench's profiles. Only their ratios matter.
constexpr double call_cycles = 1000;
constexpr double multiply_add_cycles = 0.55;  // a vector
constexpr double copy_cycles = 2;             // a vector
constexpr double transform_cycles = 5;        // a vector, for each point
constexpr double transpose_cycles = 0.4;      // a float
constexpr double weight_cycles = 0.35;        // a float brought from the last-level cache

/// One layer's work on one shard.
struct Work {
  const Layer& layer;
  double images;
  bool planar_input;
  bool planar_output;
  bool weight_gradient;
  bool input_gradient;
  /// For each float of a map that is read or written.
  double memory_cycles;

  int passes() const { return 1 + weight_gradient + input_gradient; }
};

struct Choice {
  std::optional<Extent> tile;
  double cost;
};

Choice cheapest_algorithm(const Work& work);

/// Maps cost more to reach as a shard outgrows one cache after another.
double memory_cycles_for(const Architecture& architecture, Index images, bool training);

}  // namespace convnet::engine
