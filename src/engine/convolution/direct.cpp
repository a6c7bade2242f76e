#include <utility>

#include "engine/convolution/convolution.h"
#include "engine/convolution/patches.h"
#include "engine/kernels/copy.h"
#include "engine/kernels/targets.h"
#include "engine/product.h"

namespace convnet::engine {
namespace {

class Direct final : public Convolution, Operands {
 public:
  explicit Direct(Operands operands) : Operands(std::move(operands)) {
    // A window's patches should stay in the second-level cache, yet make a product worth its call.
    constexpr Index patch_floats = 32768;
    constexpr Index fewest_rows = 128;
    const Index rows = std::max(patch_floats / layer.fan_in(), fewest_rows);
    const Index pixels = ceil_div(rows, sharding.images);
    const Shape& shape = layer.output;
    window_rows_ = Split(shape.height, ceil_div(shape.area(), pixels));
    window_columns_ = Split(shape.width, shape.width / pixels);
  }

  void add_forward(Program& program) override {
    const Split filters(layer.output.channels,
                        std::min<Index>(pieces() / windows(), layer.output.channels / 32),
                        vector_lanes());
    reserve_patches(program);
    program.add({"product", windows() * filters.parts(),
                 each_piece([this, filters](const Shard& shard, Index piece) {
                   forward(shard, window_at(piece / filters.parts()),
                           filters[piece % filters.parts()]);
                 }),
                 multiply_adds()});
  }

  void add_backward(Program& program, const Gradients& gradients) override {
    reserve_patches(program);
    // The weight gradient is cut by taps, and by channels if those are too few. Patches overlap, so
    // the input gradient can only be cut by channels.
    const Index wanted = std::min(pieces(), layer.fan_in() / 96);
    const Split taps(layer.kernel.area(), wanted);
    const Split tap_channels(layer.input.channels,
                             taps.parts() < layer.kernel.area() ? 1 : wanted / taps.parts(),
                             vector_lanes());
    program.add({"weight gradient", taps.parts() * tap_channels.parts(),
                 each_piece([=, this](const Shard& shard, Index piece) {
                   weight_gradient(shard, gradients, taps[piece / tap_channels.parts()],
                                   tap_channels[piece % tap_channels.parts()]);
                 }),
                 multiply_adds()});
    if (!gradients.input) return;
    const Split channels(layer.input.channels, std::min(pieces(), Index{layer.input.channels / 64}),
                         vector_lanes());
    program.add_beside({"input gradient", channels.parts(),
                        each_piece([=, this](const Shard& shard, Index piece) {
                          input_gradient(shard, gradients, channels[piece]);
                        }),
                        multiply_adds()});
  }

 private:
  double multiply_adds() const { return static_cast<double>(layer.multiply_adds()); }
  Index pieces() const { return sharding.pieces_for(multiply_adds()); }
  Index windows() const { return window_rows_.parts() * window_columns_.parts(); }
  Range all_taps() const { return {0, layer.kernel.area()}; }

  Window window_at(Index index) const {
    return {window_rows_[index / window_columns_.parts()],
            window_columns_[index % window_columns_.parts()]};
  }

  /// The rows of the output matrix that a window covers.
  Range rows_of(const Window& window, const Shard& shard) const {
    const Index first = window.rows.begin * layer.output.width + window.columns.begin;
    return Range{first, first + window.pixels()}.times(shard.images);
  }

  void reserve_patches(Program& program) const {
    const Index rows = window_rows_.largest() * window_columns_.largest() * sharding.images;
    program.reserve(Area::scratch, Matrix::capacity(rows, layer.fan_in(), input.planar));
  }

  /// The rows of the weights for some taps and all channels, or for one tap and some channels.
  Range weight_rows(Range taps, Range channels) const {
    return {taps.begin * layer.input.channels + channels.begin,
            (taps.end - 1) * layer.input.channels + channels.end};
  }

  Matrix gathered(const Shard& shard, const Window& window, Range taps, Range channels) const {
    const Patches patches{layer, shard.images, window, taps,
                          input.of(shard).take_columns(channels)};
    const Matrix matrix = patches.matrix_at(shard.scratch());
    patches.gather(matrix);
    return matrix;
  }

  void forward(const Shard& shard, const Window& window, Range filters) const {
    const Range rows = rows_of(window, shard);
    multiply(output.of(shard).block(rows, filters),
             gathered(shard, window, all_taps(), {0, layer.input.channels}),
             weights.take_columns(filters), Write::assign, precision);
    finish(shard, rows, filters);
  }

  void weight_gradient(const Shard& shard, const Gradients& gradients, Range taps,
                       Range channels) const {
    const Matrix result = gradients.weights(shard).take_rows(weight_rows(taps, channels));
    for (Index index = 0; index < windows(); ++index) {
      const Window window = window_at(index);
      multiply(result, gathered(shard, window, taps, channels).transposed(),
               gradients.output.of(shard).take_rows(rows_of(window, shard)),
               index == 0 ? Write::assign : Write::add, precision);
    }
  }

  void input_gradient(const Shard& shard, const Gradients& gradients, Range channels) const {
    // The weights of some channels lie in a separate block for each tap.
    const Index blocks = channels.size() == layer.input.channels ? 1 : layer.kernel.area();
    const Range rows = blocks == 1 ? weight_rows(all_taps(), channels) : channels;
    const Stack kernels{weights.take_rows(rows).transposed(), layer.input.channels * weights.stride,
                        blocks};
    const Matrix map = gradients.input->of(shard).take_columns(channels);
    clear(map);
    for (Index index = 0; index < windows(); ++index) {
      const Patches patches{layer, shard.images, window_at(index), all_taps(), map};
      const Matrix matrix = patches.matrix_at(shard.scratch());
      multiply(
          Stack{matrix.take_columns({0, rows.size()}), rows.size() * matrix.column_step(), blocks},
          Stack{gradients.output.of(shard).take_rows(rows_of(patches.window, shard))}, kernels,
          Write::assign, precision);
      patches.scatter(matrix);
    }
  }

  Split window_rows_;
  Split window_columns_;
};

}  // namespace

std::unique_ptr<Convolution> make_direct(Operands operands) {
  return std::make_unique<Direct>(std::move(operands));
}

}  // namespace convnet::engine
