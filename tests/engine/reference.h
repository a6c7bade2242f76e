#pragma once

#include <vector>

#include "convnet/model/parameters.h"
#include "engine/doubles.h"

namespace convnet::testing {

/// A network in plain loops and double precision, without dropout. Maps are by image, row, column,
/// channel; weights and their gradient are laid out like Parameters.
class Reference {
 public:
  Reference(const Architecture& architecture, const Parameters& parameters,
            std::vector<bool> frozen = {});

  /// With `training`, batch norm takes the statistics of these images instead of the running ones.
  Doubles forward(const Doubles& images, bool training);
  /// The gradient of the weights, given that of the last forward pass's result.
  Doubles backward(const Doubles& of_output) const;

  Doubles weights;
  /// The least lead of any maximum over its rivals in the last forward pass. Where that is within
  /// rounding, f32 may rightly send the gradient elsewhere.
  double closest_call = 0;

 private:
  struct Trace {
    /// For each output of max pooling, the index of its input.
    std::vector<Index> winners;
    Doubles normalized;
    Doubles inverse_deviation;
    Doubles before_activation;
  };

  Doubles operate(Index index, Index images, Trace& trace);
  void operate_backward(Index index, const Doubles& gradient, Doubles& below,
                        Doubles& result) const;
  void normalize(Doubles& map, const LayerSlices& slices, bool training, Trace& trace) const;

  Architecture architecture_;
  Parameters layout_;
  std::vector<bool> frozen_;
  std::vector<Doubles> maps_;
  std::vector<Trace> traces_;
};

}  // namespace convnet::testing
