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

/// 600 kB of transformed inputs and products, which a second-level cache about holds.
constexpr Index floats_in_a_band = 150000;

double vectors_in(double floats) { return std::ceil(floats / vector_lanes()); }

/// Of an operand, against f32.
double width_in(Precision precision) { return precision == Precision::bf16 ? 0.5 : 1; }

/// In bf16 oneDNN multiplies twice as fast, but rearranges one operand on each call.
double matmul_cycles(MatmulShape shape, Precision precision) {
  if (precision == Precision::f32) return plan_matmul(shape).cycles;
  const auto [lines, length] = shape.column_major_c ? std::pair{shape.columns, shape.rows}
                                                    : std::pair{shape.rows, shape.columns};
  return primitive_cycles + 0.5 * transpose_cycles * length * shape.depth +
         0.46 * multiply_add_cycles * std::max(vectors_in(length), 1.4) * lines *
             (shape.depth + 12);
}

/// The forward and backward products of some rows x depth matrices, each with its own weights.
double matmuls_cost(const Work& work, Index rows, Index depth, Precision precision,
                    Index products = 1) {
  const Index filters = work.layer.output.channels;
  const bool in = work.planar_input;
  const bool out = work.planar_output;
  double cost = matmul_cycles({rows, filters, depth, out, in, false}, precision);
  if (work.weight_gradient) {
    cost += matmul_cycles({depth, filters, rows, false, !in, out}, precision);
  }
  if (work.input_gradient) cost += matmul_cycles({rows, depth, filters, in, out, true}, precision);
  const double weights = width_in(precision) * depth * filters;
  // They share the cache with the maps.
  return products * (cost + work.passes() * weights * memory_cycles(2 * products * weights));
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

/// The vectors that hold one pixel of each image. One that is not full counts for more.
double pixel_vectors(const Work& work, double channels, bool planar) {
  const auto images = static_cast<double>(work.batching.images);
  const double run = planar ? images : channels;
  return (planar ? channels : images) * (run < vector_lanes() ? 2.5 : vectors_in(run));
}

double direct_cost(const Work& work, Precision precision) {
  const Layer& layer = work.layer;
  const Index images = work.batching.images;
  const Index pixels = layer.output.area();
  if (is_flat(layer, work.planar_input, images)) {
    return rounding_matmuls_cost(work, images, layer.fan_in(), precision);
  }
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
  // The input is transformed again for the weight gradient, and its own gradient is added up.
  const double map_vectors =
      tiles * (inputs * (1 + work.weight_gradient + 1.5 * work.input_gradient) +
               outputs * std::min(work.passes(), 2));
  const Index points = tiling.points.area();
  const Index rows = tiles * work.batching.images;
  const double band_floats =
      static_cast<double>(points * rows * (tiling.channels + layer.output.channels)) /
      std::clamp<Index>(count_bands(layer, tiling, work.batching), 1, tiles);
  // The kernels are transformed for the batch, and their gradient for each microbatch.
  const auto kernel_floats = static_cast<double>(points * tiling.channels * layer.output.channels);
  const double kernel_transforms =
      work.passes() > 1 ? work.weight_gradient + 2.0 / work.batching.count : 0;
  // Half of what the transforms move are operands, and half are results.
  const auto transforming = [width = (1 + width_in(precision)) / 2](double floats) {
    return transform_cycles + width * vector_lanes() * 1.5 * memory_cycles(width * floats);
  };
  return tile_cycles * work.passes() * tiles * (tiling.phases.area() + 1) +
         matmuls_cost(work, rows, tiling.channels, precision, points) +
         points * map_vectors * transforming(band_floats) +
         kernel_transforms * vectors_in(kernel_floats) * transforming(kernel_floats);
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
  // Nine outputs would round worst of all.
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
  // Wider kernels come from further away, and need more rows to pay for that.
  const Index fewest_rows = std::clamp<Index>(layer.output.channels, 64, 256);
  const Index row_floats = tiling.points.area() * (tiling.channels + layer.output.channels);
  const Index rows = std::max(floats_in_a_band / row_floats, fewest_rows);
  // A lone microbatch's bands are shared among workers, who wait for one another after each.
  return tiling.tiles.area() * batching.images / (batching.count == 1 ? 8 * rows : rows);
}

Index count_strips(const Layer& layer, const Tiling& tiling, Batching batching) {
  if (batching.count > 1) return 1;
  const Index points = tiling.points.area();
  const Index row_floats = points * (tiling.channels + layer.output.channels);
  const Index kernel_floats = points * tiling.channels * layer.output.channels;
  const Index rows = tiling.tiles.area() * batching.images;
  const Index wanted = std::max(
      batching.pieces_for(tiling.tiles.area() * (kernel_floats + 2 * element_work * row_floats)),
      rows * row_floats / floats_in_a_band);
  // Each strip reads all the kernels, which a few rows pay for only if they are in cache.
  const Index fewest_rows = kernel_floats <= cached_floats ? 4 : 8;
  return std::min(wanted, rows / fewest_rows);
}

}  // namespace convnet::engine
