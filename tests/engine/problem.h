#pragma once

#include <string>

#include "convnet/model/model.h"
#include "core/random.h"
#include "engine/reference.h"
#include "engine/strategy.h"

namespace convnet::testing {

/// A network with random weights, random images, and a random gradient for its outputs.
struct Problem {
  Problem(const std::vector<Layer>& layers, Index count, std::uint64_t seed = 1);

  struct Result {
    Doubles outputs;
    Doubles gradient;
    /// With batch norm's running statistics moved.
    Parameters parameters;

    bool operator==(const Result&) const = default;
  };
  /// Both passes on the engine, planned for `batch_size` images if that is more.
  Result train(int threads = 1, Index batch_size = 0, std::uint64_t dropout_key = 0) const;
  Result train_with(const engine::Strategy& strategy, int threads = 1,
                    std::uint64_t dropout_key = 0) const;
  Doubles infer(int threads = 1, Index batch_size = 0) const;
  /// The strategy for microbatches of this size.
  engine::Strategy in_microbatches_of(Index size) const;

  /// The largest relative error of the outputs and of any tensor's gradient.
  double error_of(const Result& result) const;
  std::string description() const;

  Model model;
  Index count;
  /// The numbers that key dropout.
  std::vector<std::uint32_t> samples;
  Doubles images;
  Doubles output_gradient;
  std::vector<bool> frozen;
};

}  // namespace convnet::testing
