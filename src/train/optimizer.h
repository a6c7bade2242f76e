#pragma once

#include <optional>
#include <vector>

#include "convnet/engine/network.h"
#include "convnet/model/recipe.h"
#include "convnet/train/learner.h"

namespace convnet {

/// Turns a network's gradient into an update of the parameters. The work is cut into chunks that
/// depend on the shapes alone, and each is summed over the shards and used while it is in cache.
class Optimizer {
 public:
  Optimizer(const Architecture& architecture, Parameters& parameters, const Recipe& recipe,
            Team& team);

  /// `step` counts from 0; `rate_factor` is the schedule's.
  void update(Network& network, Index step, double rate_factor);
  std::vector<StateTensor> state();

 private:
  enum class Rule { momentum, adam, muon };
  struct Chunk {
    Slice slice;
    Rule rule;
    /// For Muon, whose chunks are whole kernels.
    Index filters;
  };
  struct Workspace {
    Buffer<float> direction;
    Buffer<float> products;
  };

  void add_chunks(Slice tensor, Rule rule, Index filters);
  void for_chunks(const Network& network, FunctionRef<void(Index chunk, int worker)> body);
  /// Completes the gradient, and returns what it must be multiplied by to have a norm within
  /// `clip`.
  float clip_factor(Network& network);

  Parameters& parameters_;
  Recipe recipe_;
  Team& team_;
  std::vector<Chunk> chunks_;
  std::vector<double> squares_;
  std::vector<Workspace> workspaces_;
  /// The velocity or Adam's first moment, and Adam's second.
  std::optional<Parameters> first_;
  std::optional<Parameters> second_;
};

}  // namespace convnet
