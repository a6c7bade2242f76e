#pragma once

#include "convnet/model/architecture.h"
#include "engine/convolution/tiling.h"
#include "engine/strategy.h"

namespace convnet::engine {

/// One layer's work on one microbatch.
struct Work {
  Layer layer;
  Batching batching;
  /// The lowest that is allowed.
  Precision precision;
  bool planar_input;
  bool planar_output;
  bool weight_gradient;
  bool input_gradient;

  int passes() const { return 1 + weight_gradient + input_gradient; }
};

struct Choice {
  Method method;
  /// In the units of cycles.h.
  double cost;
};

Choice cheapest_algorithm(const Work& work);

/// How many bands to cut a microbatch's tiles into. Each band goes from transform to product to
/// transform while it is in cache, but pays for starting its products and for reading the kernels.
Index count_bands(const Layer& layer, const Tiling& tiling, Batching batching);

/// How many strips of whole rows of tiles a lone microbatch goes forward in, each on one worker.
/// With one, the workers share each routine instead, and so each reads only some of the kernels.
Index count_strips(const Layer& layer, const Tiling& tiling, Batching batching);

}  // namespace convnet::engine
