#pragma once

#include <array>

#include "engine/matrix.h"

namespace convnet::engine {

/// One loop of a strided copy: its length, and its step on each side.
struct CopyLoop {
  Index count = 1;
  Index to = 0;
  Index from = 0;
};

/// The loops of the copy in the other direction.
inline std::array<CopyLoop, 4> reversed(std::array<CopyLoop, 4> loops) {
  for (CopyLoop& loop : loops) loop = {loop.count, loop.from, loop.to};
  return loops;
}

/// Copies or adds through four nested loops, outermost first. The last must step by 1 on both
/// sides.
void copy_strided(float* to, const float* from, std::array<CopyLoop, 4> loops, Write write);

/// Copies or adds between matrices of the same shape, both column-major or both not.
void copy_alike(Matrix to, Matrix from, Write write);

/// Copies between matrices of the same shape and any layouts.
void copy(Matrix to, Matrix from);

void clear(Matrix matrix);

/// Rounds to nearest even, and packs the lines one after another.
void round_to_bf16(Bf16* to, Matrix from);

}  // namespace convnet::engine
