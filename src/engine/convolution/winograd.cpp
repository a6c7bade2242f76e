// With G, A and B the transforms of a kernel, an output tile and an input tile, a layer is
//
//   output = A' (B input . G weights)
//
// where ' is the adjoint and . a matrix product over channels at each point. Both gradients follow
// by taking adjoints, so they use the same three transforms.

#include <algorithm>
#include <utility>

#include "engine/convolution/convolution.h"
#include "engine/convolution/tiling.h"
#include "engine/costs.h"
#include "engine/kernels/copy.h"
#include "engine/kernels/tiles.h"
#include "engine/matmul.h"

namespace convnet::engine {
namespace {

/// The cells at origin + (i, j) * step of a grid of `extent` cells, each `cell_rows` rows of
/// `grid`.
Tile tile_of(Matrix grid, Extent extent, Index cell_rows, Extent origin, Extent step,
             const TileTransform& transform) {
  const Range rows = inside({0, transform.down.size}, origin.height, step.height, extent.height);
  const Range columns = inside({0, transform.across.size}, origin.width, step.width, extent.width);
  if (rows.empty() || columns.empty()) return {grid.take_rows({0, cell_rows})};
  const Index first = (origin.height + rows.begin * step.height) * extent.width + origin.width +
                      columns.begin * step.width;
  const Index cell = cell_rows * grid.row_step();
  return {grid.take_rows(Range{first, first + 1}.times(cell_rows)),
          cell * extent.width * step.height, cell * step.width, rows, columns};
}

/// A matrix for each point.
template <typename T>
struct PerPoint {
  Region region{};
  Index count = 0;
  Index columns = 0;
  bool column_major = false;

  Index floats_for(Index rows) const {
    return ceil_div(StackOf<T>::capacity(count, rows, columns, column_major) * Index{sizeof(T)},
                    Index{sizeof(float)});
  }
  StackOf<T> with(Index rows, float* place) const {
    return StackOf<T>::over(reinterpret_cast<T*>(place), count, rows, columns, column_major);
  }
  StackOf<T> with(Index rows, const Microbatch& micro) const { return with(rows, micro[region]); }
};

/// With a row for each tile of a band of each image.
template <typename T>
struct Band : PerPoint<T> {
  Range tiles;

  StackOf<T> of(const Microbatch& micro) const {
    return this->with(tiles.size() * micro.images, micro);
  }
};

/// One tile's rows of a band.
template <typename T>
StackOf<T> part_for(Index tile, StackOf<T> band, Range tiles) {
  const Index images = band.first.rows / tiles.size();
  return band.take_rows(Range{tile, tile + 1}.plus(-tiles.begin).times(images));
}

/// `Operand` is the type that the products read. They write floats.
template <typename Operand>
class Winograd final : public Convolution, Operands {
 public:
  Winograd(Operands operands, Extent tile, bool keep_input)
      : Operands(std::move(operands)),
        tiling_(layer, tile),
        for_kernel_(transform_of(tiling_.kernel)),
        for_output_(transform_of(tiling_.tile)),
        for_input_(transform_of(tiling_.points)),
        bands_(tiling_.tiles.area(), count_bands(layer, tiling_, batching)),
        strips_(tiling_.tiles.height, count_strips(layer, tiling_, batching)),
        keep_input_(keep_input && bands_.parts() == 1 && strips_.parts() == 1) {}

  void add_forward(Program& program) override {
    kernels_ = add_kernel_transform(program, false);
    forward_segment_ = program.segment();
    if (strips_.parts() > 1) return add_strips(program);
    for (Index band = 0; band < bands_.parts(); ++band) {
      last_inputs_ = add_input_transform(program, input, bands_[band]);
      add_output(program, last_inputs_);
    }
  }

  void add_backward(Program& program, const Gradients& gradients) override {
    // Kernels that must be made again are made transposed, as the input gradient reads them.
    const Kernels kernels = gradients.input && program.segment() != forward_segment_
                                ? add_kernel_transform(program, !input.planar)
                                : kernels_;
    PerPoint<float> sums{{}, points(), filters()};
    if (gradients.weights) sums.region = program.reserve(sums.floats_for(tiling_.channels));

    for (Index band = 0; band < bands_.parts(); ++band) {
      const Band<Operand> errors = add_gradient_transform(program, gradients.output, bands_[band]);
      if (gradients.weights) {
        add_backward_weights(program, errors, sums, *gradients.weights);
        if (band + 1 == bands_.parts()) {
          add_weight_gradient_transform(program, sums, *gradients.weights);
        }
      }
      if (gradients.input) add_backward_data(program, errors, kernels, *gradients.input);
    }
  }

 private:
  using Kernels = PerPoint<Operand>;
  /// result = left x right, at every point.
  struct Product {
    Stack result;
    StackOf<Operand> left;
    StackOf<Operand> right;
    Write write = Write::assign;
  };

  Index points() const { return tiling_.points.area(); }
  Index filters() const { return layer.output.channels; }
  double multiply_adds(Range tiles) const {
    return static_cast<double>(points() * tiles.size() * tiling_.channels * filters());
  }

  TileTransform transform_of(Extent size) const {
    return {{tiling_.points.height, size.height}, {tiling_.points.width, size.width}};
  }

  template <typename T>
  Band<T> reserve(Program& program, Range tiles, Index columns, bool planar) const {
    Band<T> band{{{}, points(), columns, planar}, tiles};
    band.region = program.reserve(band.floats_for(tiles.size() * batching.images));
    return band;
  }

  /// Calls `body(phase, place)` with the place of `channels` among those of all phases.
  template <typename Body>
  void for_phases(Range channels, const Body& body) const {
    for (int y = 0; y < tiling_.phases.height; ++y) {
      for (int x = 0; x < tiling_.phases.width; ++x) {
        body(Extent{y, x}, channels.plus((y * tiling_.phases.width + x) * layer.input.channels));
      }
    }
  }

  Extent corner_of(Index tile) const {
    return {static_cast<int>(tile / tiling_.tiles.width) * tiling_.tile.height,
            static_cast<int>(tile % tiling_.tiles.width) * tiling_.tile.width};
  }

  Tile output_tile(Matrix map, const Microbatch& micro, Index tile) const {
    return tile_of(map, layer.output.extent(), micro.images, corner_of(tile), {1, 1}, for_output_);
  }

  Tile input_tile(Matrix map, const Microbatch& micro, Index tile, Extent phase) const {
    const Extent corner = corner_of(tile);
    const Extent origin{corner.height * layer.stride.height + phase.height - layer.padding.height,
                        corner.width * layer.stride.width + phase.width - layer.padding.width};
    return tile_of(map, layer.input.extent(), micro.images, origin, layer.stride, for_input_);
  }

  Tile kernel_tile(Matrix kernel, Extent phase, Range channels) const {
    Tile tile =
        tile_of(kernel, layer.kernel, layer.input.channels, phase, layer.stride, for_kernel_);
    tile.first = tile.first.take_rows(channels);
    return tile;
  }

  /// A routine that is cut by points, which takes no more products than doing it whole.
  template <typename Operation>
  Routine matmul_routine(std::string_view name, Range tiles, Operation operation) const {
    // Fetching a kernel's number takes as long as a few multiply-adds.
    const double fetching = 4 * multiply_adds({0, 1}) / batching.images;
    const Partition partition(
        points(), std::min(batching.pieces_for(multiply_adds(tiles) + fetching), points() / 4));
    const auto run = [=](const Microbatch& micro, Index piece) {
      const auto [result, left, right, write] = operation(micro);
      const Range some = partition[piece];
      matmul(result.take(some), left.take(some), right.take(some), write);
    };
    return {name, partition.parts(), each_piece(run), multiply_adds(tiles)};
  }

  /// A routine that transforms tiles of a map like `map`. Tiles can overlap, so it is cut by
  /// channels.
  template <typename Body>
  Routine by_channels(std::string_view name, Range tiles, const FeatureMap& map, Body body) const {
    const double work = element_work * points() * tiles.size() * map.channels.size();
    return routine_over(name, {map.channels.size(), batching.pieces_for(work), map.planar ? 1 : 16},
                        body);
  }

  Kernels add_kernel_transform(Program& program, bool column_major) const {
    Kernels kernels{{}, points(), filters(), column_major};
    kernels.region = program.reserve_prepared(kernels.floats_for(tiling_.channels));
    const auto transform = [=, this](const Microbatch& micro, Matrix from, Range channels,
                                     Range columns) {
      for_phases(channels, [&](Extent phase, Range rows) {
        to_points(for_kernel_, kernel_tile(from, phase, channels),
                  kernels.with(tiling_.channels, micro).take_rows(rows).take_columns(columns));
      });
    };
    // Every microbatch waits for this, so it is cut for all the workers.
    const Index pieces =
        Batching{}.pieces_for(element_work * points() * tiling_.channels * filters());
    if (!column_major) {
      program.add_preparation(routine_over("kernel transform", {layer.input.channels, pieces},
                                           [=, this](const Microbatch& micro, Range channels) {
                                             transform(micro, weights(), channels, {0, filters()});
                                           }));
      return kernels;
    }
    // A cache line of each row of the weights at a time.
    constexpr Index width = 16;
    program.add_preparation(
        {"kernel transform", ceil_div(filters(), width),
         each_piece([=, this](const Microbatch& micro, Index piece) {
           const Range some = Range{piece, piece + 1}.times(width).within({0, filters()});
           const Matrix turned = Matrix::dense(micro.scratch(), layer.fan_in(), some.size(), true);
           copy(turned, weights().take_columns(some));
           transform(micro, turned, {0, layer.input.channels}, some);
         })},
        width * layer.fan_in());
    return kernels;
  }

  void transform_input(const Microbatch& micro, const FeatureMap& from, Range tiles, Range channels,
                       StackOf<Operand> to) const {
    const Matrix map = from.of(micro).take_columns(channels);
    for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
      for_phases(channels, [&](Extent phase, Range columns) {
        to_points(for_input_, input_tile(map, micro, tile, phase),
                  part_for(tile, to, tiles).take_columns(columns));
      });
    }
  }

  void transform_output(const Microbatch& micro, Stack from, Range tiles, Range channels) const {
    const Matrix map = output.of(micro).take_columns(channels);
    for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
      from_points(for_output_, part_for(tile, from, tiles).take_columns(channels),
                  output_tile(map, micro, tile), Write::assign);
    }
    const Range completed =
        Range{tiles.begin / tiling_.tiles.width, tiles.end / tiling_.tiles.width}
            .times(tiling_.tile.height)
            .within({0, layer.output.height});
    if (!completed.empty()) {
      finish(micro, completed.times(layer.output.width * micro.images), channels);
    }
  }

  /// The whole forward pass as one routine, so that a worker waits for no other's transforms.
  void add_strips(Program& program) const {
    const PerPoint<Operand> inputs{{}, points(), tiling_.channels, input.planar};
    const PerPoint<float> products{{}, points(), filters(), output.planar};
    const Index most_rows = strips_.largest() * tiling_.tiles.width * batching.images;
    const Index second = staggered(inputs.floats_for(most_rows));
    program.reserve_scratch(second + products.floats_for(most_rows));
    const auto run = [=, this](const Microbatch& micro, Index strip) {
      const Range tiles = strips_[strip].times(tiling_.tiles.width);
      const StackOf<Operand> left = inputs.with(tiles.size() * micro.images, micro.scratch());
      const Stack result = products.with(left.first.rows, micro.scratch() + second);
      transform_input(micro, input, tiles, {0, layer.input.channels}, left);
      matmul(result, left, kernels_.with(tiling_.channels, micro));
      transform_output(micro, result, tiles, {0, filters()});
    };
    program.add({"transforms and matmul", strips_.parts(), each_piece(run),
                 multiply_adds({0, tiling_.tiles.area()})});
  }

  Band<Operand> add_input_transform(Program& program, const FeatureMap& from, Range tiles) const {
    const auto inputs = reserve<Operand>(program, tiles, tiling_.channels, from.planar);
    program.add(
        by_channels("input transform", tiles, from, [=, this](const Microbatch& micro, Range some) {
          transform_input(micro, from, tiles, some, inputs.of(micro));
        }));
    return inputs;
  }

  void add_output(Program& program, Band<Operand> inputs) const {
    const Range tiles = inputs.tiles;
    const auto products = reserve<float>(program, tiles, filters(), output.planar);
    program.add(matmul_routine("matmul", tiles, [=, this](const Microbatch& micro) {
      return Product{products.of(micro), inputs.of(micro), kernels_.with(tiling_.channels, micro)};
    }));
    program.keep(inputs.region);
    program.add(by_channels("output transform", tiles, output,
                            [=, this](const Microbatch& micro, Range some) {
                              transform_output(micro, products.of(micro), tiles, some);
                            }));
    program.keep(products.region);
  }

  Band<Operand> add_gradient_transform(Program& program, const FeatureMap& gradient,
                                       Range tiles) const {
    const auto errors = reserve<Operand>(program, tiles, filters(), output.planar);
    program.add(by_channels(
        "gradient transform", tiles, output, [=, this](const Microbatch& micro, Range some) {
          const Matrix map = gradient.of(micro).take_columns(some);
          for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
            to_points(for_output_, output_tile(map, micro, tile),
                      part_for(tile, errors.of(micro), tiles).take_columns(some));
          }
        }));
    return errors;
  }

  void add_backward_weights(Program& program, Band<Operand> errors, PerPoint<float> sums,
                            const WeightGradient& to) const {
    const Range tiles = errors.tiles;
    const Band<Operand> inputs =
        keep_input_ ? last_inputs_ : add_input_transform(program, to.input, tiles);
    program.add(matmul_routine("weight gradient", tiles, [=, this](const Microbatch& micro) {
      return Product{sums.with(tiling_.channels, micro), inputs.of(micro).transposed(),
                     errors.of(micro), tiles.begin == 0 ? Write::assign : Write::add};
    }));
    for (const Region region : {inputs.region, errors.region, sums.region}) program.keep(region);
  }

  void add_weight_gradient_transform(Program& program, PerPoint<float> sums,
                                     const WeightGradient& to) const {
    const double work = element_work * points() * tiling_.channels * filters() / batching.images;
    program.add(routine_over(
        "weight gradient transform", {layer.input.channels, batching.pieces_for(work)},
        [=, this](const Microbatch& micro, Range some) {
          for_phases(some, [&](Extent phase, Range rows) {
            from_points(for_kernel_, sums.with(tiling_.channels, micro).take_rows(rows),
                        kernel_tile(to.result(micro), phase, some), Write::assign);
          });
        }));
    program.keep(sums.region);
  }

  void add_backward_data(Program& program, Band<Operand> errors, Kernels kernels,
                         const GradientTarget& to) const {
    const Range tiles = errors.tiles;
    const auto products = reserve<float>(program, tiles, tiling_.channels, input.planar);
    program.add(matmul_routine("input gradient", tiles, [=, this](const Microbatch& micro) {
      return Product{products.of(micro), errors.of(micro),
                     kernels.with(tiling_.channels, micro).transposed()};
    }));
    program.keep(errors.region);
    program.add(by_channels(
        "input gradient transform", tiles, input, [=, this](const Microbatch& micro, Range some) {
          const Matrix map = to.map.of(micro).take_columns(some);
          if (to.write == Write::assign) clear(map.take_rows(first_reached(tiles, micro)));
          for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
            for_phases(some, [&](Extent phase, Range columns) {
              from_points(for_input_,
                          part_for(tile, products.of(micro), tiles).take_columns(columns),
                          input_tile(map, micro, tile, phase), Write::add);
            });
          }
        }));
    program.keep(products.region);
  }

  /// The rows of the input that these tiles are the first to reach; the last tiles get all the
  /// rest. Clearing no more than those at a time leaves them in cache.
  Range first_reached(Range tiles, const Microbatch& micro) const {
    const auto reach = [&](Index count) -> Index {
      if (count == 0) return 0;
      if (count == tiling_.tiles.area()) return layer.input.height;
      const Index lowest = corner_of(count - 1).height + tiling_.points.height;
      return std::clamp<Index>(lowest * layer.stride.height - layer.padding.height, 0,
                               layer.input.height);
    };
    return Range{reach(tiles.begin), reach(tiles.end)}.times(layer.input.width * micro.images);
  }

  Tiling tiling_;
  TileTransform for_kernel_;
  TileTransform for_output_;
  TileTransform for_input_;
  /// Of the tiles.
  Partition bands_;
  /// Of the rows of tiles, going forward.
  Partition strips_;
  bool keep_input_;
  Kernels kernels_;
  Index forward_segment_ = 0;
  Band<Operand> last_inputs_;
};

}  // namespace

std::unique_ptr<Convolution> make_winograd(Operands operands, Extent tile, bool keep_input) {
  if (operands.precision == Precision::bf16) {
    return std::make_unique<Winograd<Bf16>>(std::move(operands), tile, keep_input);
  }
  return std::make_unique<Winograd<float>>(std::move(operands), tile, keep_input);
}

}  // namespace convnet::engine
