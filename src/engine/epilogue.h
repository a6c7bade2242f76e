#pragma once

#include <optional>
#include <vector>

#include "engine/batch_norm.h"
#include "engine/context.h"
#include "engine/kernels/channels.h"

namespace convnet::engine {

/// What follows the operation of any layer: bias or batch norm, an added map, activation and
/// dropout. Its routines refer to it, so it must stay in place.
class Epilogue {
 public:
  /// Make it just before the operation's routines are added.
  Epilogue(Context& context, Index index);
  Epilogue(const Epilogue&) = delete;
  Epilogue& operator=(const Epilogue&) = delete;

  /// Where the operation puts its result.
  const FeatureMap& input() const { return input_; }
  /// The operation calls this on each block of that as soon as it is complete and in cache.
  void finish(const Microbatch& micro, Range rows, Range channels) const;

  /// Publishes the layer's output.
  void add_forward();
  /// Turns the gradient of the output into that of the operation's result, in place.
  void add_backward(const FeatureMap& gradient);

 private:
  using Maybe = std::optional<FeatureMap>;

  /// Whether nothing can be activated before the whole batch is measured.
  bool waits() const { return batch_norm_ && batch_norm_->learns(); }
  Maybe read_added();
  void keep(std::initializer_list<Maybe> maps);
  Affine affine(const Microbatch& micro, const Maybe& added, Index row, Range channels) const;
  void activate_block(const Microbatch& micro, const Maybe& added, const FeatureMap& to, Range rows,
                      Range channels) const;
  FeatureMap add_activation();
  void add_activation_backward(const FeatureMap& gradient);
  /// `body(micro, rows)`.
  template <typename Body>
  void add_by_pixels(std::string_view name, Body body);
  /// `body(micro, channels)`, which may sum over the rows.
  template <typename Body>
  void add_by_channels(std::string_view name, Body body);

  Context& context_;
  Index index_;
  const Layer& layer_;
  Index pieces_;
  std::optional<BatchNorm> batch_norm_;
  /// What `finish` adds.
  Maybe added_;
  FeatureMap input_;
  /// The activation's result, unless the backward pass works that out again. It is the input itself
  /// where that pass does not need them apart.
  Maybe activated_;
  std::vector<double> bias_sums_;
};

}  // namespace convnet::engine
