#pragma once

#include <optional>
#include <vector>

#include "convnet/config/recipe.h"
#include "convnet/train/learner.h"
#include "engine/muon.h"
#include "engine/network.h"

namespace convnet {

/// Turns a network's gradient into an update of the parameters. The work is cut into chunks that
/// depend on the shapes alone, and each is summed over microbatches and used while in cache.
class Optimizer {
 public:
  /// The recipe's frozen layers neither move nor decay, and their gradient is not read.
  Optimizer(const Architecture& architecture, Parameters& parameters, const Recipe& recipe);
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  static Index bytes_needed(const Architecture& architecture, const Recipe& recipe);

  /// `step` counts from 0; `rate_factor` is the schedule's.
  void update(Network& network, Index step, double rate_factor);
  std::vector<StateTensor> state();

 private:
  struct Chunk {
    Slice slice;
    const Recipe* recipe;
    /// In one of Muon's kernels: where its direction goes.
    float* direction = nullptr;
  };

  void add_chunks(Slice tensor, const Recipe& recipe, float* direction = nullptr);
  /// Completes the gradient, and returns what it must be multiplied by to have a norm within
  /// `clip`.
  float clip_factor(Network& network);

  Parameters& parameters_;
  /// The recipe as each group of tensors sees it.
  Recipe for_muon_;
  Recipe for_biases_;
  Recipe for_others_;

  std::vector<Chunk> chunks_;
  std::vector<double> squares_;
  engine::Muon muon_;
  /// The moments.
  std::optional<Parameters> first_;
  std::optional<Parameters> second_;
};

}  // namespace convnet
