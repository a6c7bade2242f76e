#pragma once

#include <vector>

#include "convnet/model/architecture.h"

namespace convnet::engine {

/// Which pixels of a source map each pixel of a target map is made from, and by which taps of a
/// layer's kernel. Going backward is then a gather like going forward, so pieces never overlap.
struct Stencil {
  /// `count` rows or columns of the source, from `first` on, with their taps from `first_tap` on.
  struct Links {
    Index first = 0;
    Index first_tap = 0;
    Index count = 0;
  };
  struct Axis {
    /// For each row or column of the target.
    std::vector<Links> links;
    /// From one link to the next.
    Index step = 1;
    Index tap_step = 1;
  };

  Extent target() const {
    return {static_cast<int>(down.links.size()), static_cast<int>(across.links.size())};
  }

  Axis down;
  Axis across;
  Extent source;
  Extent kernel;
  /// The columns of the target, in groups that use the same taps.
  std::vector<std::vector<Index>> alike_columns;
};

/// From a layer's input to its output.
Stencil forward_stencil(const Layer& layer);
/// From its output to its input.
Stencil backward_stencil(const Layer& layer);

}  // namespace convnet::engine
