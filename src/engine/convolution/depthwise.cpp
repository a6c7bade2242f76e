#include <utility>

#include "engine/convolution/convolution.h"
#include "engine/kernels/depthwise.h"

namespace convnet::engine {
namespace {

/// With one channel for each filter there is no matrix product to make, so vectors run along the
/// channels of row-major maps.
class Depthwise final : public PlainConvolution, Operands {
 public:
  explicit Depthwise(Operands operands) : Operands(std::move(operands)) {}

  void add_forward(Program& program) override {
    program.add(routine_over(
        "stencil", {layer.output.height, pieces()},
        [this, stencil = forward_stencil(layer)](const Microbatch& micro, Range rows) {
          depthwise(stencil, rows, output.of(micro), input.of(micro), weights(), Write::assign);
          finish(micro, rows.times(layer.output.width * micro.images), {0, layer.output.channels});
        }));
  }

 private:
  Routine weight_gradient(const FeatureMap& gradient, const WeightGradient& to) const override {
    return routine_over(
        "weight gradient", {layer.kernel.height, pieces()},
        [=, stencil = forward_stencil(layer)](const Microbatch& micro, Range kernel_rows) {
          depthwise_backward_weights(stencil, kernel_rows, to.result(micro), to.input.of(micro),
                                     gradient.of(micro));
        });
  }

  Routine input_gradient(const FeatureMap& gradient, const GradientTarget& to) const override {
    return routine_over(
        "input gradient", {layer.input.height, pieces()},
        [=, this, stencil = backward_stencil(layer)](const Microbatch& micro, Range rows) {
          depthwise(stencil, rows, to.map.of(micro), gradient.of(micro), weights(), to.write);
        });
  }

  /// Each multiply-add waits for a load, which makes it about four times as slow as a matmul's.
  Index pieces() const {
    return batching.pieces_for(4 * static_cast<double>(layer.multiply_adds()));
  }
};

}  // namespace

std::unique_ptr<Convolution> make_depthwise(Operands operands) {
  return std::make_unique<Depthwise>(std::move(operands));
}

}  // namespace convnet::engine
