#pragma once

#include <array>

#include "convnet/core/shape.h"

namespace convnet {

/// A change to a picture, given as where each new pixel comes from.
struct Warp {
  /// With x and y measured from the picture's centre, the source is at (x_from, y_from) . (x, y,
  /// 1).
  std::array<float, 3> x_from{1, 0, 0};
  std::array<float, 3> y_from{0, 1, 0};
  /// A square to erase afterwards. It may reach past the edges.
  Extent erased_corner;
  int erased_side = 0;
  /// Outside the picture lies its mirror image, as with PyTorch's `reflect`. Else its edge goes on.
  bool reflects = false;
  /// Factors for the colours, which change first and in this order.
  float brightness = 1;
  float contrast = 1;
  float saturation = 1;
};

}  // namespace convnet
