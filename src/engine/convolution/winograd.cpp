// With G, A and B the transforms of a kernel, an output tile and an input tile, a layer is
//
//   output = A' (B input . G weights)
//
// where ' is the adjoint and . a matrix product over channels at each point. Both gradients follow
// by taking adjoints, so they use the same three transforms.

#include <utility>

#include "engine/convolution/convolution.h"
#include "engine/convolution/tiling.h"
#include "engine/kernels/copy.h"
#include "engine/kernels/tiles.h"
#include "engine/product.h"

namespace convnet::engine {
namespace {

// There is a product for each point, and each costs oneDNN about 900 cycles to start. So blocks aim
// to stay in the second-level cache, but not by becoming narrower or shorter than this.
constexpr Index cached_floats = 65536;
constexpr Index narrowest_block = 40;
constexpr Index fewest_band_rows = 256;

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

class Winograd final : public Convolution, Operands {
 public:
  Winograd(Operands operands, Extent tile, bool keep_input)
      : Operands(std::move(operands)),
        tiling_(layer, tile),
        keep_input_(keep_input),
        for_kernel_(transform_of(tiling_.kernel)),
        for_output_(transform_of(tiling_.tile)),
        for_input_(transform_of(tiling_.points)) {
    bands_ = Split(tiling_.tiles.height, tile_rows(sharding.images) / fewest_band_rows);
  }

  void add_forward(Program& program) override {
    add_kernel_transform(program);
    add_input_transform(program, keep_input_ ? Area::kept : Area::temporary);
    const Split blocks = blocks_of(filters(), band_rows(), bands_.parts(), output.planar);
    program.reserve(Area::scratch,
                    Stack::capacity(points(), band_rows(), blocks.largest(), output.planar));
    program.add({"product", bands_.parts() * blocks.parts(),
                 each_piece([this, blocks, from = input_points_](const Shard& shard, Index piece) {
                   forward(shard, from, bands_[piece / blocks.parts()],
                           blocks[piece % blocks.parts()]);
                 }),
                 multiply_adds()});
  }

  void add_backward(Program& program, const Gradients& gradients) override {
    const Region errors = add_transform(
        program, "gradient transform", Area::temporary, output, 1,
        [this, gradients](const Shard& shard, Index tile, Range filters, Stack to) {
          to_points(for_output_,
                    output_tile(gradients.output.of(shard).take_columns(filters), shard, tile),
                    to.take_columns(filters));
        });
    if (!keep_input_) add_input_transform(program, Area::temporary);

    // Tiles of the input overlap, so both gradients are cut by channels.
    const Index phases = tiling_.phases.area();
    const Split rows = blocks_of(layer.input.channels, phases * filters(), 1, true);
    program.reserve(Area::scratch,
                    Stack::capacity(points(), phases * rows.largest(), filters(), false));
    program.add({"weight gradient", rows.parts(),
                 each_piece([=, this, from = input_points_](const Shard& shard, Index piece) {
                   weight_gradient(shard, from, errors, gradients.weights(shard), rows[piece]);
                 }),
                 multiply_adds()});
    if (!gradients.input) return;
    const Split channels = blocks_of(layer.input.channels, phases * band_rows(), 1, input.planar);
    program.reserve(Area::scratch, Stack::capacity(points(), band_rows(),
                                                   phases * channels.largest(), input.planar));
    program.add_beside(
        {"input gradient", channels.parts(), each_piece([=, this](const Shard& shard, Index piece) {
           input_gradient(shard, errors, gradients.input->of(shard), channels[piece]);
         }),
         multiply_adds()});
  }

 private:
  Index points() const { return tiling_.points.area(); }
  Index filters() const { return layer.output.channels; }
  Index tile_rows(Index images) const { return tiling_.tiles.area() * images; }
  Index band_rows() const { return bands_.largest() * tiling_.tiles.width * sharding.images; }
  double multiply_adds() const {
    return static_cast<double>(points() * tile_rows(1) * tiling_.channels * filters());
  }

  TileTransform transform_of(Extent size) const {
    return {{tiling_.points.height, size.height}, {tiling_.points.width, size.width}};
  }

  /// Cuts `channels` so that a block's products, `other` wide, stay in cache and workers have
  /// tasks.
  /// Cuts fall on oneDNN's register blocks: 6 lines of a result, or 16 floats of a line.
  Split blocks_of(Index channels, Index other, Index pieces_so_far, bool as_lines) const {
    const Index for_cache = ceil_div(points() * channels * other, cached_floats);
    const Index for_workers = sharding.pieces_for(multiply_adds()) / pieces_so_far;
    return {channels, std::min(std::max(for_cache, for_workers), channels / narrowest_block),
            as_lines ? 6 : 16};
  }

  Stack kernel_points(const Shard& shard) const {
    return Stack::over(shard[kernel_region_], points(), tiling_.channels, filters(), false);
  }

  Stack input_points(const Shard& shard, Region region) const {
    return Stack::over(shard[region], points(), tile_rows(shard.images), tiling_.channels,
                       input.planar);
  }

  Stack error_points(const Shard& shard, Region region) const {
    return Stack::over(shard[region], points(), tile_rows(shard.images), filters(), output.planar);
  }

  /// Calls `body(phase, range)` with the place of `channels` for each phase, where phases lie
  /// `pitch` apart from `first` on.
  template <typename Body>
  void for_phases(Range channels, Index pitch, Index first, const Body& body) const {
    for (int y = 0; y < tiling_.phases.height; ++y) {
      for (int x = 0; x < tiling_.phases.width; ++x, first += pitch) {
        body(Extent{y, x}, Range{first, first + channels.size()});
      }
    }
  }

  /// Calls `product(part of the block, part of all phases' channels)` as seldom as it can.
  template <typename Product>
  void for_channel_runs(Range channels, const Product& product) const {
    if (channels.size() == layer.input.channels)
      return product(Range{0, tiling_.channels}, Range{0, tiling_.channels});
    for (Index phase = 0; phase < tiling_.phases.area(); ++phase) {
      product(Range{phase, phase + 1}.times(channels.size()),
              channels.plus(phase * layer.input.channels));
    }
  }

  Extent corner_of(Index tile) const {
    return {static_cast<int>(tile / tiling_.tiles.width) * tiling_.tile.height,
            static_cast<int>(tile % tiling_.tiles.width) * tiling_.tile.width};
  }

  Tile output_tile(Matrix map, const Shard& shard, Index tile) const {
    return tile_of(map, layer.output.extent(), shard.images, corner_of(tile), {1, 1}, for_output_);
  }

  Tile input_tile(Matrix map, const Shard& shard, Index tile, Extent phase) const {
    const Extent corner = corner_of(tile);
    const Extent origin{corner.height * layer.stride.height + phase.height - layer.padding.height,
                        corner.width * layer.stride.width + phase.width - layer.padding.width};
    return tile_of(map, layer.input.extent(), shard.images, origin, layer.stride, for_input_);
  }

  Tile kernel_tile(Matrix kernel, Extent phase, Range channels) const {
    Tile tile =
        tile_of(kernel, layer.kernel, layer.input.channels, phase, layer.stride, for_kernel_);
    tile.first = tile.first.take_rows(channels);
    return tile;
  }

  void add_kernel_transform(Program& program) {
    const Index size = Stack::capacity(points(), tiling_.channels, filters(), false);
    const Split channels(layer.input.channels, size / cached_floats);
    kernel_region_ = program.reserve(Area::prepared, size);
    program.add_preparation(
        {"kernel transform", channels.parts(), [this, channels](const Shard& shard, Range pieces) {
           const Range some = channels[pieces];
           for_phases(some, layer.input.channels, some.begin, [&](Extent phase, Range rows) {
             to_points(for_kernel_, kernel_tile(weights, phase, some),
                       kernel_points(shard).take_rows(rows));
           });
         }});
  }

  /// Adds a stage that fills a new region, tile by tile, with the points of `phases` phases of a
  /// map like `map`, and returns the region.
  template <typename Transform>
  Region add_transform(Program& program, std::string_view name, Area area, const Tensor& map,
                       Index phases, Transform transform) {
    const Index columns = phases * map.shape.channels;
    const bool planar = map.planar;
    const Index size = Stack::capacity(points(), tile_rows(sharding.images), columns, planar);
    const Region region = program.reserve(area, size);
    const Index wanted = sharding.pieces_for(element_work * size / sharding.images);
    const Split tiles(tiling_.tiles.area(), wanted);
    const Split blocks(map.shape.channels, planar ? wanted / tiles.parts() : 1);
    const auto run = [=, this](const Shard& shard, Index piece) {
      const Stack all =
          Stack::over(shard[region], points(), tile_rows(shard.images), columns, planar);
      const Range some = tiles[piece / blocks.parts()];
      for (Index tile = some.begin; tile < some.end; ++tile) {
        transform(shard, tile, blocks[piece % blocks.parts()],
                  all.take_rows(Range{tile, tile + 1}.times(shard.images)));
      }
    };
    program.add({name, tiles.parts() * blocks.parts(), each_piece(run)});
    return region;
  }

  void add_input_transform(Program& program, Area area) {
    input_points_ =
        add_transform(program, "input transform", area, input, tiling_.phases.area(),
                      [this](const Shard& shard, Index tile, Range channels, Stack to) {
                        const Matrix map = input.of(shard).take_columns(channels);
                        for_phases(channels, layer.input.channels, channels.begin,
                                   [&](Extent phase, Range columns) {
                                     to_points(for_input_, input_tile(map, shard, tile, phase),
                                               to.take_columns(columns));
                                   });
                      });
  }

  void forward(const Shard& shard, Region from, Range band, Range filters) {
    const Range tiles = band.times(tiling_.tiles.width);
    const Range rows = tiles.times(shard.images);
    const Stack products =
        Stack::over(shard.scratch(), points(), rows.size(), filters.size(), output.planar);
    multiply(products, input_points(shard, from).take_rows(rows),
             kernel_points(shard).take_columns(filters));
    const Matrix map = output.of(shard).take_columns(filters);
    for (Index i = 0; i < tiles.size(); ++i) {
      from_points(for_output_, products.take_rows(Range{i, i + 1}.times(shard.images)),
                  output_tile(map, shard, tiles.begin + i), Write::assign);
    }
    const Range pixel_rows = band.times(tiling_.tile.height).within({0, layer.output.height});
    finish(shard, pixel_rows.times(layer.output.width * shard.images), filters);
  }

  void weight_gradient(const Shard& shard, Region from, Region errors, Matrix result,
                       Range channels) {
    const Stack products = Stack::over(shard.scratch(), points(),
                                       tiling_.phases.area() * channels.size(), filters(), false);
    for_channel_runs(channels, [&](Range in_block, Range in_all) {
      multiply(products.take_rows(in_block),
               input_points(shard, from).take_columns(in_all).transposed(),
               error_points(shard, errors));
    });
    for_phases(channels, channels.size(), 0, [&](Extent phase, Range rows) {
      from_points(for_kernel_, products.take_rows(rows), kernel_tile(result, phase, channels),
                  Write::assign);
    });
  }

  void input_gradient(const Shard& shard, Region errors, Matrix result, Range channels) {
    const Matrix map = result.take_columns(channels);
    clear(map);
    for (Index band = 0; band < bands_.parts(); ++band) {
      const Range tiles = bands_[band].times(tiling_.tiles.width);
      const Range rows = tiles.times(shard.images);
      const Stack products = Stack::over(shard.scratch(), points(), rows.size(),
                                         tiling_.phases.area() * channels.size(), input.planar);
      for_channel_runs(channels, [&](Range in_block, Range in_all) {
        multiply(products.take_columns(in_block), error_points(shard, errors).take_rows(rows),
                 kernel_points(shard).take_rows(in_all).transposed());
      });
      for (Index i = 0; i < tiles.size(); ++i) {
        for_phases(channels, channels.size(), 0, [&](Extent phase, Range columns) {
          from_points(for_input_, products.block(Range{i, i + 1}.times(shard.images), columns),
                      input_tile(map, shard, tiles.begin + i, phase), Write::add);
        });
      }
    }
  }

  Tiling tiling_;
  bool keep_input_;
  TileTransform for_kernel_;
  TileTransform for_output_;
  TileTransform for_input_;
  Region kernel_region_;
  /// Rows of tiles that are multiplied together.
  Split bands_;
  Region input_points_;
};

}  // namespace

std::unique_ptr<Convolution> make_winograd(Operands operands, Extent tile, bool keep_input) {
  return std::make_unique<Winograd>(std::move(operands), tile, keep_input);
}

}  // namespace convnet::engine
