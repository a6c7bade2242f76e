#include "convnet/model/parameters.h"

namespace convnet {

Parameters::Parameters(const Architecture& architecture) {
  constexpr Index floats_per_cache_line = 16;
  Index end = 0;
  const auto take = [&end](Index size) {
    const Slice slice{end, size};
    end += round_up(size, floats_per_cache_line);
    return slice;
  };
  for (const Layer& layer : architecture.layers()) {
    const Index filters = layer.output.channels;
    const Index normalized = layer.batch_norm ? filters : 0;
    layers_.push_back({.weight = take(layer.weight_count()),
                       .bias = take(layer.bias ? filters : 0),
                       .scale = take(normalized),
                       .shift = take(normalized),
                       .running_mean = take(normalized),
                       .running_variance = take(normalized)});
  }
  values_.resize(end);
}

}  // namespace convnet
