#pragma once

#include <algorithm>

#include "convnet/model/architecture.h"

namespace convnet::engine {

/// A layer cut into Winograd tiles. A strided layer is taken as one with stride 1 and a smaller
/// kernel, whose channels are the interleaved sub-maps ("phases") of its input.
struct Tiling {
  Tiling(const Layer& layer, Extent tile)
      : tile(tile),
        kernel(phase_kernel(layer)),
        phases{std::min(layer.stride.height, layer.kernel.height),
               std::min(layer.stride.width, layer.kernel.width)},
        points{tile.height + kernel.height - 1, tile.width + kernel.width - 1},
        tiles{static_cast<int>(ceil_div(layer.output.height, tile.height)),
              static_cast<int>(ceil_div(layer.output.width, tile.width))},
        channels(phases.area() * layer.input.channels) {}

  static Extent phase_kernel(const Layer& layer) {
    return {static_cast<int>(ceil_div(layer.kernel.height, layer.stride.height)),
            static_cast<int>(ceil_div(layer.kernel.width, layer.stride.width))};
  }

  Extent tile;
  Extent kernel;
  Extent phases;
  Extent points;
  Extent tiles;
  /// Of all phases together.
  Index channels;
};

}  // namespace convnet::engine
