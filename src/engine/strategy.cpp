#include "engine/strategy.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "engine/convolution/tiling.h"
#include "engine/costs.h"
#include "engine/cycles.h"
#include "engine/layouts.h"

namespace convnet::engine {

bool is_depthwise(const Layer& layer) {
  return layer.groups > 1 && layer.groups == layer.input.channels &&
         layer.groups == layer.output.channels;
}

bool is_channelwise(const Layer& layer) {
  return layer.operation != Operation::convolution || is_depthwise(layer);
}

Layer one_group_of(Layer layer) {
  if (is_depthwise(layer)) return layer;
  const int groups = std::exchange(layer.groups, 1);
  layer.input.channels /= groups;
  layer.output.channels /= groups;
  return layer;
}

bool is_flat(const Layer& layer, bool planar_input, Index images) {
  const bool covers = layer.output.area() == 1 && layer.padding == Extent{} &&
                      layer.kernel == layer.input.extent() && layer.dilation == Extent{1, 1};
  return layer.operation == Operation::convolution && layer.groups == 1 && covers &&
         (planar_input || images == 1 || layer.input.area() == 1);
}

Index Batching::pieces_for(double multiply_adds) const {
  constexpr Index tasks_wanted = 64;
  // Some 10 microseconds of a core, against well under one to hand a task out.
  constexpr double smallest = 500000;
  const double worthwhile =
      std::min<double>(multiply_adds * images / smallest, ceil_div(tasks_wanted, count));
  // A power of two divides evenly among the usual numbers of workers.
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max(worthwhile, 1.0))));
}

Strategy strategy_for(const Architecture& architecture, Batching batching, const Job& job) {
  const bool training = job.training;
  Strategy strategy{batching, training, choose_layouts(architecture, batching.images), {false}};
  // Inference would take the largest tiles, whose kernels are many times the size of the weights.
  // Past 256 MB of those it does without, so that scoring needs little more than the weights.
  Index room_for_kernels = Index{64} << 20;
  for (Index index = 0; const Layer& layer : architecture.layers()) {
    const bool learns = training && (layer.weight_count() > 0 || layer.batch_norm) &&
                        (job.frozen.empty() || !job.frozen[index]);
    Work work{layer,
              batching,
              job.precision,
              strategy.layouts[layer.from].planar,
              strategy.layouts[++index].planar,
              learns && layer.weight_count() > 0,
              strategy.has_gradient[layer.from]};
    Choice choice = cheapest_algorithm(work);
    if (!training && choice.method.tile && layer.algorithm == Algorithm::automatic) {
      const Tiling tiling(one_group_of(layer), *choice.method.tile);
      const Index kernels = tiling.points.area() * tiling.channels * layer.output.channels;
      if (kernels <= room_for_kernels) {
        room_for_kernels -= kernels;
      } else {
        work.layer.algorithm = Algorithm::direct;
        choice = cheapest_algorithm(work);
      }
    }
    strategy.methods.push_back(choice.method);
    strategy.learns.push_back(learns);
    strategy.microbatches_wait |= learns && layer.batch_norm;
    strategy.has_gradient.push_back(learns || strategy.has_gradient[layer.from] ||
                                    (layer.add && strategy.has_gradient[*layer.add]));
    const auto floats =
        static_cast<double>(batching.images * (layer.input.size() + layer.output.size()));
    const double maps = work.passes() * floats * memory_cycles(floats);
    const auto weights = static_cast<double>(work.weight_gradient * layer.weight_count());
    const double summing = weights * (0.3 + 2 * memory_cycles(weights * batching.count));
    strategy.cost += batching.count * (choice.cost + maps + summing);
  }
  return strategy;
}

Strategy choose_strategy(const Architecture& architecture, Index batch_size, const Job& job) {
  // Each microbatch has its own part of the gradient, from one batch norm to the next.
  Index weights = 0;
  Index since_batch_norm = 0;
  Index largest_map = architecture.input().size();
  for (const Layer& layer : architecture.layers()) {
    weights = std::max(weights, since_batch_norm += layer.weight_count());
    if (layer.batch_norm && job.frozen.empty()) since_batch_norm = 0;
    largest_map = std::max(largest_map, layer.output.size());
  }
  // Inference can take its images in any number of rounds, so large maps need not fill the memory.
  constexpr Index most_map_floats = Index{16} << 20;
  if (!job.training) batch_size = std::clamp<Index>(most_map_floats / largest_map, 1, batch_size);

  // More microbatches occupy more workers and keep each one's maps in cache, but each goes through
  // all the weights again. Take the most that cost little more than the cheapest.
  constexpr Index most_gradient_floats = Index{64} << 20;
  const Index most = std::min(
      std::clamp<Index>(most_gradient_floats / std::max<Index>(weights, 1), 2, 256), batch_size);
  constexpr double tolerance = 1.04;
  double cheapest = std::numeric_limits<double>::infinity();
  Strategy best;
  for (Index count = 1; count <= most; count *= 2) {
    const Index images = ceil_div(batch_size, count);
    Strategy strategy = strategy_for(architecture, {ceil_div(batch_size, images), images}, job);
    // Workers that share one microbatch pass every map between their caches.
    if (count == 1) strategy.cost *= 1.3;
    cheapest = std::min(cheapest, strategy.cost);
    if (strategy.cost <= tolerance * cheapest) best = std::move(strategy);
  }
  return best;
}

}  // namespace convnet::engine
