#pragma once

#include <optional>
#include <span>
#include <vector>

#include "convnet/model/parameters.h"
#include "engine/program.h"
#include "engine/strategy.h"

namespace convnet::engine {

/// The gradient of the parameters, to which each microbatch gives a part. Parts are summed in order
/// the next time that all microbatches wait, and later layers then reuse their memory.
class GradientParts {
 public:
  /// Where the microbatches leave their parts of one tensor.
  struct Tensor {
    Slice slice;
    Index offset = 0;
  };

  explicit GradientParts(Batching batching) : batching_(batching) {}

  // While compiling.

  /// For routines of the present segment.
  Tensor reserve(Slice slice);
  /// At the start of a segment: sums what the one before has left.
  void add_sums(Program& program);
  Index floats_needed() const { return (batching_.count - 1) * staggered(most_floats_); }

  // While running.

  void allocate(const Architecture& architecture);
  void begin_pass(Index microbatches) { microbatches_ = microbatches; }
  std::span<float> part(const Tensor& tensor, Index microbatch);
  /// Sums what the last segment has left of a slice.
  std::span<float> complete(Slice slice);
  /// The first microbatch's part, to which the others are added.
  Parameters& total() { return total_.value(); }

 private:
  void sum(const Tensor& tensor, Range some);

  Batching batching_;
  Index microbatches_ = 0;
  /// Those that no routine sums, in the order of the parameters.
  std::vector<Tensor> pending_;
  Index pending_floats_ = 0;
  Index most_floats_ = 0;
  std::optional<Parameters> total_;
  Buffer<float> others_;
};

}  // namespace convnet::engine
