#pragma once

namespace convnet::engine {

// What the cost rule counts, in the cycles of a core with two multiply-add units. The figures are
// fitted to convnet-bench's profiles, and only their ratios matter.
constexpr double multiply_add_cycles = 0.55;  // a vector
constexpr double copy_cycles = 2;             // a vector
constexpr double stencil_cycles = 1;          // a vector, for each tap
constexpr double transform_cycles = 4;        // a vector, for each point
constexpr double tile_cycles = 150;           // to start a transform
constexpr double transpose_cycles = 0.25;     // a float
constexpr double weight_cycles = 0.25;        // a float brought from the last-level cache
constexpr double primitive_cycles = 200;      // for each of oneDNN's products in a stack
constexpr double call_cycles = 2000;          // for each call of a primitive

}  // namespace convnet::engine
