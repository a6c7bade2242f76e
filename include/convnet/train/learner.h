#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "convnet/config/recipe.h"
#include "convnet/core/team.h"
#include "convnet/data/dataset.h"
#include "convnet/model/model.h"

namespace convnet {

class Network;

/// Sums over the samples of one batch, from its forward pass.
struct BatchResult {
  /// With the recipe's class weights.
  double loss = 0;
  Index correct = 0;
};

/// A named part of a Learner's state.
struct StateTensor {
  std::string name;
  Parameters* values;
};

/// Takes training steps: batch assembly, both passes and the update. It knows nothing of files or
/// of when to stop. Its results do not depend on the size of the team.
class Learner {
 public:
  /// Trains `model` in place. `model`, `data` and `team` must outlive the learner. Throws
  /// std::invalid_argument if the data has no labels, or the model's parts do not fit it or one
  /// another.
  Learner(Model& model, const Recipe& recipe, const Dataset& data, Index steps_per_epoch,
          Team& team);
  ~Learner();

  /// The memory that a learner will take beside its model and data, with a Team of this many
  /// workers and at least a batch of samples. It allocates none of it.
  static Index bytes_needed(const Architecture& architecture, const Recipe& recipe, int workers);

  /// One update from 1 to batch_size samples. `step` counts from 0 across epochs; it sets the
  /// learning rate and keys the random streams. Call it inside Team::hold for full speed.
  /// Throws std::invalid_argument, and changes nothing, if a sample or its label is out of range.
  BatchResult step(Index step, std::span<const SampleId> batch);

  double learning_rate(Index step) const;
  /// What to score and save: the moving average when the recipe has one, else the model's own.
  const Parameters& result() const;
  /// Optimizer moments and the moving average. With the model's parameters and the step number
  /// they are all that an exact resume needs; write through the pointers to restore them.
  std::vector<StateTensor> state();

  /// The last step's gradient of the loss, before clipping and L2.
  const Parameters& gradient();
  /// For profiling.
  Network& network();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace convnet
