#include <utility>

#include "engine/convolution/convolution.h"
#include "engine/kernels/copy.h"
#include "engine/matmul.h"

namespace convnet::engine {
namespace {

/// A planar input has a column for each channel and pixel, in that order, and the weights a row for
/// each pixel and channel. Reordering the weights moves fewer numbers than reordering the input.
/// For one image and a few filters, the weights are transposed, so that vectors run along the
/// input.
class Dense final : public PlainConvolution, Operands {
 public:
  explicit Dense(Operands operands)
      : Operands(std::move(operands)),
        reorders_(input.planar && layer.input.channels > 1 && layer.input.area() > 1),
        transposes_(batching.images == 1 && layer.output.channels < vector_lanes()) {}

  void add_forward(Program& program) override {
    const std::optional<Region> kernel = kernel_ = order_weights(program);
    const Partition filters = partition(layer.output.channels, 64);
    program.add({"matmul", filters.parts(),
                 each_piece([this, filters, kernel](const Microbatch& micro, Index piece) {
                   matmul(output.of(micro).take_columns(filters[piece]), flattened(input, micro),
                          ordered_weights(micro, kernel).take_columns(filters[piece]),
                          Write::assign, precision);
                   finish(micro, {0, micro.images}, filters[piece]);
                 }),
                 multiply_adds()});
  }

 private:
  /// Where the weights lie in the order that the products want, if that is not their own.
  std::optional<Region> order_weights(Program& program) {
    if (!reorders_ && !transposes_) return std::nullopt;
    if (std::exchange(segment_, program.segment()) == program.segment()) return kernel_;
    const Region kernel = program.reserve_prepared(layer.weight_count());
    program.add_preparation(
        {"kernel transform", 1, [this, kernel](const Microbatch& micro, Range /*pieces*/) {
           if (transposes_) return copy(ordered_weights(micro, kernel), weights());
           copy_strided(micro[kernel], weights().data, reordering({0, layer.input.channels}),
                        Write::assign);
         }});
    return kernel;
  }

  void prepare_backward(Program& program, const Gradients& gradients) override {
    if (gradients.input) kernel_ = order_weights(program);
    if (reorders_) program.reserve_scratch(inputs().largest() * layer.output.channels);
  }

  Routine weight_gradient(const FeatureMap& gradient, const WeightGradient& to) const override {
    return {"weight gradient", inputs().parts(),
            each_piece([=, this, rows = inputs()](const Microbatch& micro, Index piece) {
              backward_weights(micro, to, gradient.of(micro), rows[piece]);
            }),
            multiply_adds()};
  }

  Routine input_gradient(const FeatureMap& gradient, const GradientTarget& to) const override {
    return {"input gradient", inputs().parts(),
            each_piece([=, this, rows = inputs()](const Microbatch& micro, Index piece) {
              matmul(flattened(to.map, micro).take_columns(rows[piece]), gradient.of(micro),
                     ordered_weights(micro, kernel_).take_rows(rows[piece]).transposed(), to.write,
                     precision);
            }),
            multiply_adds()};
  }

  Partition inputs() const {
    return partition(layer.fan_in(), 96, reorders_ ? layer.input.area() : 16);
  }

  double multiply_adds() const { return static_cast<double>(layer.multiply_adds()); }

  Partition partition(Index total, Index smallest, Index unit = 16) const {
    return {total, std::min(batching.pieces_for(multiply_adds()), total / smallest), unit};
  }

  /// A row for each image.
  Matrix flattened(const FeatureMap& features, const Microbatch& micro) const {
    return Matrix::dense(micro[features.region], micro.images, layer.fan_in(), features.planar);
  }

  Matrix ordered_weights(const Microbatch& micro, std::optional<Region> kernel) const {
    if (!kernel) return weights();
    return Matrix::dense(micro[*kernel], layer.fan_in(), layer.output.channels, transposes_);
  }

  /// From the weights' order to the input's, for some channels.
  std::array<CopyLoop, 4> reordering(Range channels) const {
    const Index filters = layer.output.channels;
    return {{{},
             {channels.size(), layer.input.area() * filters, filters},
             {layer.input.area(), filters, layer.input.channels * filters},
             {filters, 1, 1}}};
  }

  void backward_weights(const Microbatch& micro, const WeightGradient& to, Matrix gradient,
                        Range rows) const {
    const Matrix all = to.result(micro);
    const Matrix result =
        reorders_ ? Matrix::dense(micro.scratch(), rows.size(), all.columns) : all.take_rows(rows);
    matmul(result, flattened(to.input, micro).take_columns(rows).transposed(), gradient,
           Write::assign, precision);
    if (!reorders_) return;
    const Range channels{rows.begin / layer.input.area(), rows.end / layer.input.area()};
    copy_strided(&all.at(channels.begin, 0), result.data, reversed(reordering(channels)),
                 Write::assign);
  }

  bool reorders_;
  bool transposes_;
  /// The latest result of order_weights, and the segment that it serves.
  std::optional<Region> kernel_;
  Index segment_ = -1;
};

}  // namespace

std::unique_ptr<Convolution> make_dense(Operands operands) {
  return std::make_unique<Dense>(std::move(operands));
}

}  // namespace convnet::engine
