#pragma once

#include <vector>

#include "convnet/model/parameters.h"

namespace convnet::testing {

using Doubles = std::vector<double>;

/// A network in plain loops and double precision, without dropout. Maps are by image, row, column,
/// channel; weights and their gradient are laid out like Parameters.
class Reference {
 public:
  Reference(const Architecture& architecture, const Parameters& parameters);

  /// With `training`, batch norm takes the statistics of these images instead of the running ones.
  Doubles forward(const Doubles& images, bool training);
  /// The gradient of the weights, given that of the last forward pass's result.
  Doubles backward(Doubles gradient) const;

  Doubles weights;

 private:
  struct Trace {
    Doubles input;
    Doubles normalized;
    Doubles inverse_deviation;
    Doubles before_activation;
  };

  void normalize(Doubles& map, const LayerSlices& slices, bool training, Trace& trace) const;

  Architecture architecture_;
  Parameters layout_;
  std::vector<Trace> traces_;
};

}  // namespace convnet::testing
