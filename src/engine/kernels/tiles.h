#pragma once

#include "engine/convolution/transform.h"
#include "engine/matrix.h"

namespace convnet::engine {

/// A grid of equal matrices, such as the pixels of a patch or the taps of a kernel. Only the cells
/// in `rows` and `columns` exist: the others read as zeros and are not written.
struct Tile {
  /// The first cell that exists.
  Matrix first;
  Index down = 0;
  Index across = 0;
  Range rows;
  Range columns;
};

/// Transforms every element of the cells. `to` has a matrix for each point, in the cells' layout.
void to_points(const TileTransform& transform, const Tile& from, Stack to);
/// The same, rounded at the end. For up to max_bf16_points.
void to_points(const TileTransform& transform, const Tile& from, StackOf<Bf16> to);

/// The adjoint of to_points.
void from_points(const TileTransform& transform, Stack from, const Tile& to, Write write);

}  // namespace convnet::engine
