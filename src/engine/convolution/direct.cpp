#include <utility>

#include "engine/convolution/convolution.h"
#include "engine/convolution/im2col.h"
#include "engine/cycles.h"
#include "engine/kernels/copy.h"
#include "engine/kernels/targets.h"
#include "engine/matmul.h"

namespace convnet::engine {
namespace {

class Direct final : public PlainConvolution, Operands {
 public:
  explicit Direct(Operands operands) : Operands(std::move(operands)) {
    // A block's patches should stay in the second-level cache, yet make a product worth its call.
    constexpr Index patch_floats = 32768;
    constexpr Index fewest_rows = 128;
    const Index rows = std::max(patch_floats / layer.fan_in(), fewest_rows);
    const Index pixels = ceil_div(rows, batching.images);
    const Shape& shape = layer.output;
    block_rows_ = Partition(shape.height, ceil_div(shape.area(), pixels));
    block_columns_ = Partition(shape.width, shape.width / pixels);
  }

  void add_forward(Program& program) override {
    // Weights that are not in cache come faster in long runs.
    const Index narrowest = layer.weight_count() <= cached_floats ? 32 : 128;
    const Partition filters(
        layer.output.channels,
        std::min<Index>(pieces() / pixel_blocks(), layer.output.channels / narrowest),
        vector_lanes());
    reserve_patches(program);
    program.add({"matmul", pixel_blocks() * filters.parts(),
                 each_piece([this, filters](const Microbatch& micro, Index piece) {
                   forward(micro, block_at(piece / filters.parts()),
                           filters[piece % filters.parts()]);
                 }),
                 multiply_adds()});
  }

 private:
  void prepare_backward(Program& program, const Gradients& /*gradients*/) override {
    reserve_patches(program);
  }

  Routine weight_gradient(const FeatureMap& gradient, const WeightGradient& to) const override {
    // It is cut by taps, and by channels if those are too few.
    const Index wanted = std::min(pieces(), layer.fan_in() / 96);
    const Partition taps(layer.kernel.area(), wanted);
    const Partition tap_channels(layer.input.channels,
                                 taps.parts() < layer.kernel.area() ? 1 : wanted / taps.parts(),
                                 vector_lanes());
    return {"weight gradient", taps.parts() * tap_channels.parts(),
            each_piece([=, this](const Microbatch& micro, Index piece) {
              backward_weights(micro, to, gradient.of(micro), taps[piece / tap_channels.parts()],
                               tap_channels[piece % tap_channels.parts()]);
            }),
            multiply_adds()};
  }

  Routine input_gradient(const FeatureMap& gradient, const GradientTarget& to) const override {
    // Patches overlap, so it can only be cut by channels.
    const Partition channels(layer.input.channels,
                             std::min(pieces(), Index{layer.input.channels / 64}), vector_lanes());
    return {"input gradient", channels.parts(),
            each_piece([=, this](const Microbatch& micro, Index piece) {
              backward_data(micro, to, gradient.of(micro), channels[piece]);
            }),
            multiply_adds()};
  }

  double multiply_adds() const { return static_cast<double>(layer.multiply_adds()); }
  Index pieces() const { return batching.pieces_for(multiply_adds()); }
  Index pixel_blocks() const { return block_rows_.parts() * block_columns_.parts(); }
  Range all_taps() const { return {0, layer.kernel.area()}; }

  PixelBlock block_at(Index index) const {
    return {block_rows_[index / block_columns_.parts()],
            block_columns_[index % block_columns_.parts()]};
  }

  /// The rows of the output matrix that a block covers.
  Range rows_of(const PixelBlock& block, const Microbatch& micro) const {
    const Index first = block.rows.begin * layer.output.width + block.columns.begin;
    return Range{first, first + block.pixels()}.times(micro.images);
  }

  void reserve_patches(Program& program) const {
    const Index rows = block_rows_.largest() * block_columns_.largest() * batching.images;
    program.reserve_scratch(Matrix::capacity(rows, layer.fan_in(), input.planar));
  }

  /// The rows of the weights for some taps and all channels, or for one tap and some channels.
  Range weight_rows(Range taps, Range channels) const {
    return {taps.begin * layer.input.channels + channels.begin,
            (taps.end - 1) * layer.input.channels + channels.end};
  }

  /// Whether the rows of a map are their own patches, just as im2col would lay them out.
  bool is_own_patches(Matrix map) const {
    return layer.kernel.area() == 1 && layer.stride.area() == 1 && layer.padding == Extent{} &&
           layer.output.extent() == layer.input.extent() && !map.column_major &&
           map.stride == map.columns;
  }

  Matrix im2col(const Microbatch& micro, Matrix map, const PixelBlock& block, Range taps) const {
    const Patches patches{layer, micro.images, block, taps, map};
    if (is_own_patches(patches.map)) return patches.map.take_rows(rows_of(block, micro));
    const Matrix matrix = patches.matrix_at(micro.scratch());
    patches.im2col(matrix);
    return matrix;
  }

  void forward(const Microbatch& micro, const PixelBlock& block, Range filters) const {
    const Range rows = rows_of(block, micro);
    matmul(output.of(micro).block(rows, filters), im2col(micro, input.of(micro), block, all_taps()),
           weights().take_columns(filters), Write::assign, precision);
    finish(micro, rows, filters);
  }

  void backward_weights(const Microbatch& micro, const WeightGradient& to, Matrix gradient,
                        Range taps, Range channels) const {
    const Matrix result = to.result(micro).take_rows(weight_rows(taps, channels));
    const Matrix map = to.input.of(micro).take_columns(channels);
    for (Index index = 0; index < pixel_blocks(); ++index) {
      const PixelBlock block = block_at(index);
      matmul(result, im2col(micro, map, block, taps).transposed(),
             gradient.take_rows(rows_of(block, micro)), index == 0 ? Write::assign : Write::add,
             precision);
    }
  }

  void backward_data(const Microbatch& micro, const GradientTarget& to, Matrix gradient,
                     Range channels) const {
    // The weights of some channels lie in a separate block for each tap.
    const Index blocks = channels.size() == layer.input.channels ? 1 : layer.kernel.area();
    const Range rows = blocks == 1 ? weight_rows(all_taps(), channels) : channels;
    const Matrix all = weights();
    const Stack kernels{all.take_rows(rows).transposed(), layer.input.channels * all.stride,
                        blocks};
    const Matrix map = to.map.of(micro).take_columns(channels);
    const bool in_place = is_own_patches(map);
    if (to.write == Write::assign && !in_place) clear(map);
    for (Index index = 0; index < pixel_blocks(); ++index) {
      const Patches patches{layer, micro.images, block_at(index), all_taps(), map};
      const Range pixels = rows_of(patches.block, micro);
      const Matrix matrix = in_place ? map.take_rows(pixels) : patches.matrix_at(micro.scratch());
      matmul(
          Stack{matrix.take_columns({0, rows.size()}), rows.size() * matrix.column_step(), blocks},
          Stack{gradient.take_rows(pixels)}, kernels, in_place ? to.write : Write::assign,
          precision);
      if (!in_place) patches.col2im(matrix);
    }
  }

  Partition block_rows_;
  Partition block_columns_;
};

}  // namespace

std::unique_ptr<Convolution> make_direct(Operands operands) {
  return std::make_unique<Direct>(std::move(operands));
}

}  // namespace convnet::engine
