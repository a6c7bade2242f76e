#include <utility>

#include "engine/convolution/convolution.h"
#include "engine/kernels/copy.h"
#include "engine/product.h"

namespace convnet::engine {
namespace {

/// A planar input has a column for each channel and pixel, in that order, and the weights a row for
/// each pixel and channel. Reordering the weights moves fewer numbers than reordering the input.
/// For one image and a few filters, the weights are transposed, so that vectors run along the
/// input.
class Dense final : public Convolution, Operands {
 public:
  explicit Dense(Operands operands)
      : Operands(std::move(operands)),
        reorders_(input.planar && layer.input.channels > 1 && layer.input.area() > 1),
        transposes_(sharding.images == 1 && layer.output.channels < vector_lanes()) {}

  void add_forward(Program& program) override {
    if (reorders_ || transposes_) {
      reordered_ = program.reserve(Area::prepared, layer.weight_count());
      program.add_preparation({"kernel transform", 1, [this](const Shard& shard, Range /*pieces*/) {
                                 if (transposes_) return copy(ordered_weights(shard), weights);
                                 copy_strided(shard[reordered_], weights.data,
                                              reordering({0, layer.input.channels}), Write::assign);
                               }});
    }
    const Split filters = split(layer.output.channels, 64);
    program.add(
        {"product", filters.parts(), each_piece([this, filters](const Shard& shard, Index piece) {
           multiply(output.of(shard).take_columns(filters[piece]), flattened(input, shard),
                    ordered_weights(shard).take_columns(filters[piece]), Write::assign, precision);
           finish(shard, {0, shard.images}, filters[piece]);
         }),
         multiply_adds()});
  }

  void add_backward(Program& program, const Gradients& gradients) override {
    const Index unit = reorders_ ? layer.input.area() : 16;
    const Split inputs = split(layer.fan_in(), 96, unit);
    if (reorders_) program.reserve(Area::scratch, inputs.largest() * layer.output.channels);
    program.add({"weight gradient", inputs.parts(),
                 each_piece([=, this](const Shard& shard, Index piece) {
                   weight_gradient(shard, gradients, inputs[piece]);
                 }),
                 multiply_adds()});
    if (!gradients.input) return;
    program.add_beside({"input gradient", inputs.parts(),
                        each_piece([=, this](const Shard& shard, Index piece) {
                          multiply(flattened(*gradients.input, shard).take_columns(inputs[piece]),
                                   gradients.output.of(shard),
                                   ordered_weights(shard).take_rows(inputs[piece]).transposed(),
                                   Write::assign, precision);
                        }),
                        multiply_adds()});
  }

 private:
  double multiply_adds() const { return static_cast<double>(layer.multiply_adds()); }

  Split split(Index total, Index smallest, Index unit = 16) const {
    return {total, std::min(sharding.pieces_for(multiply_adds()), total / smallest), unit};
  }

  /// A row for each image.
  Matrix flattened(const Tensor& tensor, const Shard& shard) const {
    return Matrix::dense(shard[tensor.region], shard.images, layer.fan_in(), tensor.planar);
  }

  Matrix ordered_weights(const Shard& shard) const {
    if (!reorders_ && !transposes_) return weights;
    return Matrix::dense(shard[reordered_], weights.rows, weights.columns, transposes_);
  }

  /// From the weights' order to the input's, for some channels.
  std::array<CopyLoop, 4> reordering(Range channels) const {
    const Index filters = layer.output.channels;
    return {{{},
             {channels.size(), layer.input.area() * filters, filters},
             {layer.input.area(), filters, layer.input.channels * filters},
             {filters, 1, 1}}};
  }

  void weight_gradient(const Shard& shard, const Gradients& gradients, Range rows) const {
    const Matrix all = gradients.weights(shard);
    const Matrix result =
        reorders_ ? Matrix::dense(shard.scratch(), rows.size(), all.columns) : all.take_rows(rows);
    multiply(result, flattened(input, shard).take_columns(rows).transposed(),
             gradients.output.of(shard), Write::assign, precision);
    if (!reorders_) return;
    const Range channels{rows.begin / layer.input.area(), rows.end / layer.input.area()};
    copy_strided(&all.at(channels.begin, 0), result.data, reversed(reordering(channels)),
                 Write::assign);
  }

  bool reorders_;
  bool transposes_;
  Region reordered_;
};

}  // namespace

std::unique_ptr<Convolution> make_dense(Operands operands) {
  return std::make_unique<Dense>(std::move(operands));
}

}  // namespace convnet::engine
