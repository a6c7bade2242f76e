#pragma once

#include <algorithm>
#include <cmath>

namespace convnet::engine {

// What the cost rule counts, in the cycles of a core with two multiply-add units. The figures are
// fitted to convnet-bench's profiles, and only their ratios matter.
constexpr double multiply_add_cycles = 0.55;  // a vector
constexpr double copy_cycles = 2;             // a vector
constexpr double stencil_cycles = 1;          // a vector, for each tap
constexpr double transform_cycles = 4;        // a vector, for each point, beside moving it
constexpr double tile_cycles = 300;           // to start a transform
constexpr double transpose_cycles = 0.25;     // a float
constexpr double primitive_cycles = 200;      // for each of oneDNN's products in a stack
constexpr double call_cycles = 2000;          // for each call of a primitive

/// Half of a small second-level cache.
constexpr int cached_floats = 1 << 16;

/// To read or write a float among this many: next to nothing in the second-level cache, and more
/// with each doubling until all comes from main memory.
inline double memory_cycles(double floats) {
  return 0.1 * std::clamp(std::log2(floats / cached_floats), 0.5, 7.0);
}

}  // namespace convnet::engine
