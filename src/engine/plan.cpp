#include "engine/plan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "engine/convolution/tiling.h"
#include "engine/convolution/transform.h"
#include "engine/kernels/targets.h"
#include "engine/matrix.h"

namespace convnet::engine {
namespace {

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

double vectors_in(double floats) { return std::ceil(floats / vector_lanes()); }

/// A product whose result has `lines` lines of `length`. oneDNN transposes the operand that it
/// loads vectors from, unless that one runs along the result's lines.
double product_cost(double lines, double length, double depth, bool transposes) {
  const double vectors = vectors_in(length);
  return call_cycles +
         multiply_add_cycles * std::max(vectors, 1.4) * std::max(lines, 4.0) * (depth + 4) +
         (transposes ? transpose_cycles * length * depth : 0);
}

/// The forward and backward products of a rows x depth matrix with the weights.
double products_cost(const Work& work, double rows, double depth) {
  const double filters = work.layer.output.channels;
  double cost = work.planar_output ? product_cost(filters, rows, depth, !work.planar_input)
                                   : product_cost(rows, filters, depth, false);
  if (work.weight_gradient) cost += product_cost(depth, filters, rows, work.planar_output);
  if (work.input_gradient) {
    cost += work.planar_input ? product_cost(depth, rows, filters, !work.planar_output)
                              : product_cost(rows, depth, filters, true);
  }
  return cost + work.passes() * weight_cycles * depth * filters;
}

/// The vectors that hold one pixel of every image of a shard. One that is not full counts double.
double pixel_vectors(const Work& work, double channels, bool planar) {
  const double run = planar ? work.images : channels;
  return (planar ? channels : work.images) * (run < vector_lanes() ? 2 : vectors_in(run));
}

double direct_cost(const Work& work) {
  const Layer& layer = work.layer;
  const auto pixels = static_cast<double>(layer.output.area());
  if (is_flat(layer, work.planar_input, work.images))
    return products_cost(work, work.images, layer.fan_in());
  const bool whole_rows = work.planar_input && layer.stride.width == 1;
  const double copied =
      layer.kernel.area() *
      (whole_rows ? layer.input.channels * vectors_in(pixels * work.images)
                  : pixels * pixel_vectors(work, layer.input.channels, work.planar_input));
  return products_cost(work, pixels * work.images, layer.fan_in()) +
         work.passes() * copy_cycles * copied;
}

double winograd_cost(const Work& work, Extent tile) {
  const Layer& layer = work.layer;
  const Tiling tiling(layer, tile);
  const auto tiles = static_cast<double>(tiling.tiles.area());
  const double inputs =
      tiling.phases.area() * pixel_vectors(work, layer.input.channels, work.planar_input);
  const double outputs = pixel_vectors(work, layer.output.channels, work.planar_output);
  const double kernels = vectors_in(static_cast<double>(tiling.channels) * layer.output.channels);
  const double map_vectors =
      tiles * (1.3 * inputs * (1 + work.input_gradient) + outputs * (1 + work.weight_gradient));
  return tiling.points.area() *
         (products_cost(work, tiles * work.images, tiling.channels) +
          (transform_cycles + 4 * vector_lanes() * work.memory_cycles) * map_vectors +
          1.5 * transform_cycles * kernels * work.weight_gradient);
}

struct Choice {
  std::optional<Extent> tile;
  double cost;
};

Choice cheapest_algorithm(const Work& work) {
  const Layer& layer = work.layer;
  Choice best{std::nullopt, direct_cost(work)};
  if (layer.algorithm == Algorithm::direct || layer.dilation != Extent{1, 1}) return best;
  const Extent kernel = Tiling::phase_kernel(layer);
  // Along an axis where the kernel has one tap there is nothing to save, and tiles are one wide.
  const auto sizes = [](int taps, int outputs) {
    return taps == 1 ? Range{1, 2}
                     : Range{2, 1 + std::min(max_points + 1 - taps, std::max(outputs, 2))};
  };
  if (kernel.area() == 1 || layer.output.area() == 1) return best;
  const Range heights = sizes(kernel.height, layer.output.height);
  const Range widths = sizes(kernel.width, layer.output.width);
  for (int height = heights.begin; height < heights.end; ++height) {
    for (int width = widths.begin; width < widths.end; ++width) {
      const double cost = winograd_cost(work, {height, width});
      if (cost < best.cost || (layer.algorithm == Algorithm::winograd && !best.tile)) {
        best = {Extent{height, width}, cost};
      }
    }
  }
  return best;
}

/// Vectors run along the channels, unless those would leave lanes empty. Then they run along the
/// images, if there are enough of them and the channels do not end up far apart in memory.
bool is_planar(Shape shape, Index images) {
  const int lanes = vector_lanes();
  if (images == 1 || shape.channels % lanes == 0) return false;
  return shape.channels < lanes || (images % 16 == 0 && shape.area() * images <= 8192);
}

/// Maps cost more to reach as a shard outgrows one cache after another.
double memory_cycles_for(const Architecture& architecture, Index images, bool training) {
  double floats = 0;
  for (const Layer& layer : architecture.layers()) floats += layer.output.size() * images;
  return std::min(0.6, floats * (training ? 1 : 0.15) * 2e-7);
}

struct Candidate {
  Plan plan;
  double cost = 0;
};

Candidate plan_with(const Architecture& architecture, Sharding sharding, bool training) {
  Candidate candidate{{sharding}};
  Plan& plan = candidate.plan;
  const auto images = static_cast<double>(sharding.images);
  const double memory_cycles = memory_cycles_for(architecture, sharding.images, training);
  plan.planar.push_back(is_planar(architecture.input(), sharding.images));
  for (const Layer& layer : architecture.layers()) {
    const Work work{layer,
                    images,
                    plan.planar.back(),
                    is_planar(layer.output, sharding.images),
                    training,
                    training && !plan.tiles.empty(),
                    memory_cycles};
    const Choice choice = cheapest_algorithm(work);
    plan.planar.push_back(work.planar_output);
    plan.tiles.push_back(choice.tile);
    const double maps = 3 * work.passes() * memory_cycles * images * layer.output.size();
    const double summing = training ? 4 * weight_cycles * layer.weight_count() : 0;
    candidate.cost += sharding.shards * (choice.cost + maps + summing);
  }
  return candidate;
}

}  // namespace

bool is_flat(const Layer& layer, bool planar_input, Index images) {
  const bool covers = layer.output.area() == 1 && layer.padding == Extent{} &&
                      layer.kernel == layer.input.extent() && layer.dilation == Extent{1, 1};
  return covers && (planar_input || images == 1 || layer.input.area() == 1);
}

Index Sharding::pieces_for(double multiply_adds) const {
  constexpr Index tasks_wanted = 64;
  constexpr double smallest = 500000;
  const double worthwhile =
      std::min<double>(multiply_adds * images / smallest, ceil_div(tasks_wanted, shards));
  // A power of two divides evenly among the usual numbers of workers.
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max(worthwhile, 1.0))));
}

Plan make_plan(const Architecture& architecture, Index batch_size, bool training) {
  // More shards occupy more workers and keep each one's maps in cache, but each goes through all
  // the weights again. Take the most that cost little more than the cheapest.
  constexpr Index most_gradient_floats = Index{64} << 20;
  Index weights = 0;
  for (const Layer& layer : architecture.layers()) weights += layer.weight_count();
  const Index most_shards = std::clamp<Index>(most_gradient_floats / weights, 2, 256);
  constexpr double tolerance = 1.04;
  double cheapest = std::numeric_limits<double>::infinity();
  Plan best;
  for (Index shards = 1; shards <= std::min(batch_size, most_shards); shards *= 2) {
    const Index images = ceil_div(batch_size, shards);
    Candidate candidate = plan_with(architecture, {ceil_div(batch_size, images), images}, training);
    // Workers that share one shard pass every map between their caches.
    if (shards == 1) candidate.cost *= 1.3;
    cheapest = std::min(cheapest, candidate.cost);
    if (candidate.cost <= tolerance * cheapest) best = std::move(candidate.plan);
  }
  return best;
}

}  // namespace convnet::engine
