#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "convnet/model/architecture.h"
#include "engine/program.h"
#include "engine/strategy.h"

namespace convnet::engine {

/// What a convolution reads and writes going forward.
struct Operands {
  /// One group of it.
  Layer layer;
  Batching batching;
  Precision precision = Precision::f32;
  /// fan_in x filters, where they lie in this pass.
  std::function<Matrix()> weights;
  FeatureMap input;
  FeatureMap output;
  /// Called on each block of the output as soon as it is complete, while it is in cache.
  std::function<void(const Microbatch&, Range rows, Range filters)> finish;
};

struct WeightGradient {
  /// The layer's input, which may no longer lie where it did going forward.
  FeatureMap input;
  /// Where a microbatch's part goes.
  std::function<Matrix(const Microbatch&)> result;
};

/// What it reads and writes going backward. At least one result is wanted.
struct Gradients {
  FeatureMap output;
  /// None if nothing behind it learns.
  std::optional<GradientTarget> input;
  /// None if it is frozen.
  std::optional<WeightGradient> weights;
};

/// An algorithm for one layer. Its routines refer to it, so it must outlive their programs.
class Convolution {
 public:
  virtual ~Convolution() = default;

  virtual void add_forward(Program& program) = 0;
  virtual void add_backward(Program& program, const Gradients& gradients) = 0;
};

/// An algorithm whose two gradients are one routine each. They run side by side.
class PlainConvolution : public Convolution {
 public:
  void add_backward(Program& program, const Gradients& gradients) final {
    prepare_backward(program, gradients);
    if (gradients.weights) program.add(weight_gradient(gradients.output, *gradients.weights));
    if (!gradients.input) return;
    Routine routine = input_gradient(gradients.output, *gradients.input);
    gradients.weights ? program.add_beside(std::move(routine)) : program.add(std::move(routine));
  }

 private:
  /// Reserves what they need.
  virtual void prepare_backward(Program& /*program*/, const Gradients& /*gradients*/) {}
  virtual Routine weight_gradient(const FeatureMap& gradient, const WeightGradient& to) const = 0;
  virtual Routine input_gradient(const FeatureMap& gradient, const GradientTarget& to) const = 0;
};

/// Copies the patches of the input into a matrix, and multiplies that by the weights.
std::unique_ptr<Convolution> make_direct(Operands operands);

/// For a layer whose input is_flat: multiplies the input itself.
std::unique_ptr<Convolution> make_dense(Operands operands);

/// For a layer that is_depthwise.
std::unique_ptr<Convolution> make_depthwise(Operands operands);

/// Winograd's minimal filtering, on output tiles of size `tile`. With `keep_input`, a transformed
/// input that fits in one band is kept for the backward pass instead of being computed again.
std::unique_ptr<Convolution> make_winograd(Operands operands, Extent tile, bool keep_input);

}  // namespace convnet::engine
