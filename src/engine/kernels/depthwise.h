#pragma once

#include "engine/matrix.h"
#include "engine/stencil.h"

// On whole row-major maps, with taps x channels weights.

namespace convnet::engine {

/// Fills some rows of pixels of `to`. With a backward stencil this is the gradient of the input.
void depthwise(const Stencil& stencil, Range rows, Matrix to, Matrix from, Matrix weights,
               Write write);

/// Sets the rows of `result` for some rows of the kernel, given the forward stencil, the layer's
/// input and its output's gradient.
void depthwise_backward_weights(const Stencil& stencil, Range kernel_rows, Matrix result,
                                Matrix input, Matrix gradient);

}  // namespace convnet::engine
