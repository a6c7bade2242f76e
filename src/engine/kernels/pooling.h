#pragma once

#include "engine/matrix.h"
#include "engine/stencil.h"

// Each kernel fills some rows of pixels of the map `to`. It and `from` are whole maps, both planar
// or both not.

namespace convnet::engine {

/// The sum over the kernel's area. With a backward stencil this is its own gradient.
void average_pool(const Stencil& stencil, Range rows, Matrix to, Matrix from, Write write);

/// The first maximum, or a NaN. `winners`, if given, is laid out like `to` and gets its tap.
void max_pool(const Stencil& stencil, Range rows, Matrix to, Matrix from, float* winners);

/// `winners` is laid out like `from`.
void max_pool_backward(const Stencil& stencil, Range rows, Matrix to, Matrix from,
                       const float* winners, Write write);

}  // namespace convnet::engine
