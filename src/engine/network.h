#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "convnet/core/function_ref.h"
#include "convnet/core/team.h"
#include "convnet/model/parameters.h"
#include "engine/routine_time.h"
#include "engine/strategy.h"

namespace convnet {

/// An architecture compiled for one batch size into routines over buffers that are allocated once.
/// Its results do not depend on the size of the team.
class Network {
 public:
  enum class Mode { inference, training };

  /// Fills one image of the batch, by row, column, channel. Called from any worker.
  using Source = FunctionRef<void(Index image, std::span<float> pixels, int worker)>;
  /// Gets one image's outputs of a layer, in the same order. Called from any worker.
  using Sink = FunctionRef<void(Index layer, Index image, std::span<const float> outputs)>;
  /// Replaces one image's scores by the loss's gradient for them. Called from any worker.
  using Criterion = FunctionRef<void(Index image, std::span<float> scores)>;

  /// `parameters` and `team` must outlive the network. Between two passes, the parameters may be
  /// assigned others of the same architecture. `frozen` is empty, or says for each layer whether it
  /// gets no gradient and, as in inference, is normalised by its running statistics.
  Network(const Architecture& architecture, Parameters& parameters, Mode mode, Index batch_size,
          Team& team, Precision precision = Precision::f32, const std::vector<bool>& frozen = {});
  /// The same with a strategy of the caller's. Where bf16 is not native it is emulated.
  Network(const Architecture& architecture, Parameters& parameters, engine::Strategy strategy,
          Team& team);
  ~Network();

  /// What a network will allocate for batches of this size, without allocating it.
  static Index bytes_needed(const Architecture& architecture, Mode mode, Index batch_size,
                            int workers, const std::vector<bool>& frozen = {},
                            Precision precision = Precision::f32);

  /// In inference: runs any number of images. `sink` gets the last layer's outputs, or every one's.
  void forward(Index images, Source source, Sink sink, bool every_layer = false);
  /// In inference: call this after changing the parameters.
  void parameters_changed();

  /// In training: both passes over 1 to batch_size images. Updates batch norm's running statistics.
  /// `samples` has a number for each image, which with `dropout_key` chooses its dropout masks.
  void forward_backward(std::span<const std::uint32_t> samples, Source source, Criterion criterion,
                        std::uint64_t dropout_key);
  /// Sums the microbatches' parts of the gradient in `slice`. Call it once for each element after
  /// forward_backward, from any worker, best just before the sum is used.
  std::span<float> sum_gradient(Slice slice);
  /// The gradient, where sum_gradient has completed it.
  Parameters& gradient();

  /// Such as "direct", "winograd 5x5" or "max".
  std::string algorithm(Index layer) const;
  Index microbatches() const;
  /// Like Team::for_each, but on one worker if the last batch was too small to share, so that the
  /// parameters stay in that core's cache.
  void for_each(Index count, FunctionRef<void(Index index, int worker)> task) const;
  void start_timing();
  /// Every routine, with its time since start_timing.
  std::vector<RoutineTime> routines() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace convnet
