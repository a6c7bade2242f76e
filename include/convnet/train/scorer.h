#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "convnet/core/team.h"
#include "convnet/data/dataset.h"
#include "convnet/model/model.h"

namespace convnet {

class Network;

/// The forward pass alone, with batch norm folded into a copy of the weights. The scores do not
/// depend on the size of the team. Parameters, pictures or samples that do not fit the model throw
/// std::invalid_argument.
class Scorer {
 public:
  /// Plans for calls with about `batch_size` pictures or more; any number works. The last bits of a
  /// score can depend on that size and on the picture's place. `team` must outlive the scorer.
  Scorer(const Model& model, Team& team, Index batch_size = 256);
  ~Scorer();

  /// The memory that a scorer will take for calls with `batch_size` pictures, with a Team of this
  /// many workers. It allocates none of it. Large maps are taken a few pictures at a time.
  static Index bytes_needed(const Architecture& architecture, int workers, Index batch_size = 256);

  /// Replaces the weights by others of the same architecture, keeping the plan and its buffers.
  void load(const Parameters& parameters);

  /// Replaces the model's test-time views; `{}` is the picture alone.
  void set_views(Views views);

  /// The last layer's outputs, sample after sample, each by row, column, class. Where they are 1 x
  /// 1, they are the weighted mean over the views.
  std::vector<float> scores(const Dataset& data, std::span<const SampleId> samples);
  /// The same for pictures that lie one after another in `pixels`.
  std::vector<float> scores(std::span<const std::uint8_t> pixels);
  /// Every layer's outputs for those pictures, in one view, each ordered like the scores.
  std::vector<std::vector<float>> maps(std::span<const std::uint8_t> pixels);
  /// One of those alone, or the normalised input. See Architecture::map_named and shape.
  std::vector<float> map(std::span<const std::uint8_t> pixels, MapId map);

  /// For profiling.
  Network& network();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace convnet
