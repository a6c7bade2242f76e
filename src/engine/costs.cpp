#include "engine/costs.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/convolution/transform.h"
#include "engine/cycles.h"
#include "engine/kernels/targets.h"
#include "engine/matmul_plan.h"
#include "engine/matrix.h"

namespace convnet::engine {
namespace {

double vectors_in(double floats) { return std::ceil(floats / vector_lanes()); }

/// In bf16 oneDNN multiplies twice as fast, but rearranges one operand on each call.
double matmul_cycles(MatmulShape shape, Precision precision) {
  if (precision == Precision::f32) return plan_matmul(shape).cycles;
  const auto [lines, length] = shape.column_major_c ? std::pair{shape.columns, shape.rows}
                                                    : std::pair{shape.rows, shape.columns};
  return primitive_cycles + 0.5 * transpose_cycles * length * shape.depth +
         0.55 * multiply_add_cycles * std::max(vectors_in(length), 1.4) * lines *
             (shape.depth + 12);
}

/// The forward and backward products of a rows x depth matrix with the weights.
double matmuls_cost(const Work& work, Index rows, Index depth, Precision precision) {
  const Index filters = work.layer.output.channels;
  const bool in = work.planar_input;
  const bool out = work.planar_output;
  double cost = matmul_cycles({rows, filters, depth, out, in, false}, precision);
  if (work.weight_gradient)
    cost += matmul_cycles({depth, filters, rows, false, !in, out}, precision);
  if (work.input_gradient) cost += matmul_cycles({rows, depth, filters, in, out, true}, precision);
  return cost + work.passes() * weight_cycles * depth * filters;
}

/// The same, if bf16 has to round the operands on each call.
double rounding_matmuls_cost(const Work& work, Index rows, Index depth, Precision precision) {
  const double cost = matmuls_cost(work, rows, depth, precision);
  if (precision == Precision::f32) return cost;
  const double filters = work.layer.output.channels;
  const double calls = std::max(1.0, rows / std::max(128.0, 32768.0 / depth));
  const double rounded = rows * (depth + filters) * 2 / 3 + calls * depth * filters * 2 / 3;
  return cost + work.passes() * (calls * call_cycles + 1.5 * copy_cycles * vectors_in(rounded));
}

/// The vectors that hold one pixel of each image. One that is not full counts double.
double pixel_vectors(const Work& work, double channels, bool planar) {
  const auto images = static_cast<double>(work.batching.images);
  const double run = planar ? images : channels;
  return (planar ? channels : images) * (run < vector_lanes() ? 2 : vectors_in(run));
}

double direct_cost(const Work& work, Precision precision) {
  const Layer& layer = work.layer;
  const Index images = work.batching.images;
  const Index pixels = layer.output.area();
  if (is_flat(layer, work.planar_input, images))
    return rounding_matmuls_cost(work, images, layer.fan_in(), precision);
  const bool whole_rows = work.planar_input && layer.stride.width == 1;
  const double copied =
      layer.kernel.area() *
      (whole_rows ? layer.input.channels * vectors_in(pixels * images)
                  : pixels * pixel_vectors(work, layer.input.channels, work.planar_input));
  return rounding_matmuls_cost(work, pixels * images, layer.fan_in(), precision) +
         work.passes() * copy_cycles * copied;
}

double winograd_cost(const Work& work, Extent tile, Precision precision) {
  const Layer& layer = work.layer;
  const Tiling tiling(layer, tile);
  const Index tiles = tiling.tiles.area();
  const double inputs =
      tiling.phases.area() * pixel_vectors(work, layer.input.channels, work.planar_input);
  const double outputs = pixel_vectors(work, layer.output.channels, work.planar_output);
  const double map_vectors =
      tiles * (1.3 * inputs * work.passes() + outputs * std::min(work.passes(), 2));
  // The kernels are transformed for the batch, and their gradient for each microbatch.
  const double kernel_vectors =
      vectors_in(static_cast<double>(tiling.channels) * layer.output.channels) *
      (work.passes() > 1 ? work.weight_gradient + 2.0 / work.batching.count : 0);
  return tile_cycles * work.passes() * tiles * (tiling.phases.area() + 1) +
         tiling.points.area() *
             (matmuls_cost(work, tiles * work.batching.images, tiling.channels, precision) +
              (transform_cycles + 4 * vector_lanes() * work.memory_cycles) * map_vectors +
              transform_cycles * kernel_vectors);
}

/// Pooling or a depthwise convolution.
double stencil_cost(const Work& work) {
  const Layer& layer = work.layer;
  const double vectors =
      layer.output.area() * pixel_vectors(work, layer.output.channels, work.planar_output);
  return work.passes() * stencil_cycles * layer.kernel.area() * vectors;
}

/// No tile, at an infinite cost, where Winograd does not apply.
Choice cheapest_tile(const Work& work, Precision precision) {
  const Layer& layer = work.layer;
  const Extent kernel = Tiling::phase_kernel(layer);
  Choice best{{}, std::numeric_limits<double>::infinity()};
  if (layer.dilation != Extent{1, 1} || kernel.area() == 1 || layer.output.area() == 1) return best;
  // Along an axis where the kernel has one tap there is nothing to save, and tiles are one wide.
  const auto sizes = [&](int taps, int outputs) {
    const int points = precision == Precision::bf16 ? max_bf16_points : max_points;
    return taps == 1 ? Range{1, 2}
                     : Range{2, 1 + std::min({points + 1 - taps, std::max(outputs, 2), 8})};
  };
  const Range heights = sizes(kernel.height, layer.output.height);
  const Range widths = sizes(kernel.width, layer.output.width);
  for (int height = heights.begin; height < heights.end; ++height) {
    for (int width = widths.begin; width < widths.end; ++width) {
      const double cost = winograd_cost(work, {height, width}, precision);
      if (cost < best.cost) best = {{Extent{height, width}, precision}, cost};
    }
  }
  return best;
}

/// For a convolution of one group.
Choice cheapest_convolution(const Work& work) {
  const auto cheaper = [](const Choice& one, const Choice& other) {
    return other.cost < one.cost ? other : one;
  };
  const auto in_either_precision = [&](const auto& choose) {
    const Choice exact = choose(Precision::f32);
    return work.precision == Precision::bf16 ? cheaper(exact, choose(Precision::bf16)) : exact;
  };
  const Choice direct = in_either_precision([&](Precision precision) {
    return Choice{{std::nullopt, precision}, direct_cost(work, precision)};
  });
  if (work.layer.algorithm == Algorithm::direct) return direct;
  const Choice winograd =
      in_either_precision([&](Precision precision) { return cheapest_tile(work, precision); });
  if (work.layer.algorithm == Algorithm::winograd && winograd.method.tile) return winograd;
  return cheaper(direct, winograd);
}

}  // namespace

Choice cheapest_algorithm(const Work& work) {
  const Layer& layer = work.layer;
  if (is_channelwise(layer)) return {{}, stencil_cost(work)};
  Work group = work;
  group.layer = one_group_of(layer);
  Choice choice = cheapest_convolution(group);
  choice.cost *= layer.groups;
  return choice;
}

Index count_bands(const Layer& layer, const Tiling& tiling, Batching batching) {
  // 600 kB of transformed inputs and products, which a second-level cache about holds.
  constexpr Index band_floats = 150000;
  const Index fewest_rows = has_avx512() ? 64 : 192;
  const Index row_floats = tiling.points.area() * (tiling.channels + layer.output.channels);
  const Index rows = std::max(band_floats / row_floats, fewest_rows);
  // A lone microbatch's bands are shared among workers, who wait for one another after each.
  return tiling.tiles.area() * batching.images / (batching.count == 1 ? 8 * rows : rows);
}

double memory_cycles_for(const Architecture& architecture, Index images, bool training) {
  double floats = 0;
  for (const Layer& layer : architecture.layers()) floats += layer.output.size() * images;
  return std::min(0.6, floats * (training ? 1 : 0.15) * 2e-7);
}

}  // namespace convnet::engine
