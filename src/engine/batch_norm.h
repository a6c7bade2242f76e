#pragma once

#include <vector>

#include "engine/context.h"
#include "engine/kernels/channels.h"

namespace convnet::engine {

/// A layer that learns is normalised by the statistics of the whole batch: microbatches take their
/// own sums, which are combined in order and in double precision. Any other has its running ones.
class BatchNorm {
 public:
  BatchNorm(Context& context, Index layer);

  bool learns() const { return context_.strategy.learns[layer_]; }
  /// What takes the operation's result to the activation's input.
  Affine affine(Range channels) const { return {&gain_[channels.begin], &offset_[channels.begin]}; }
  /// Turns the gradient of some rows of the output into that of the input.
  void backward(Matrix input, Matrix gradient) const;

  // If it learns.

  void measure(const Microbatch& micro, Matrix input, Range channels);
  /// After that: sets affine() and moves the running statistics.
  void add_statistics();
  /// Where activate_backward leaves a microbatch's sums of the gradient.
  GradientSums gradient_sums(const Microbatch& micro, Range channels);
  /// After those: the gradients of scale and shift, and what `backward` needs.
  void add_gradients();

 private:
  struct Sums {
    /// Near the mean, so that the squares lose no digits to it.
    Buffer<float> centre;
    std::vector<double> first;
    std::vector<double> second;
  };

  Routine for_channels(std::string_view name, void (BatchNorm::*body)(Index channel));
  float& value(Slice LayerSlices::* role, Index channel) const {
    return context_.tensor(layer_, role)[channel];
  }
  /// The engine leaves it out, since normalising would only remove it again.
  double bias(Index channel) const;
  Index microbatches() const;
  /// How many values of a channel these images have, as far as the batch goes.
  double count(Range images) const;

  void normalize(Index channel, double mean, double variance);
  void take_running_statistics(Index channel);
  void combine(Index channel);
  void combine_gradients(Index channel);

  Context& context_;
  Index layer_;
  Shape shape_;
  std::vector<Sums> sums_;
  std::vector<double> inverse_deviation_;
  Buffer<float> mean_;
  Buffer<float> gain_;
  Buffer<float> offset_;
  Buffer<float> correction_gain_;
  Buffer<float> correction_offset_;
};

}  // namespace convnet::engine
