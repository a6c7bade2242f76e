#pragma once

#include <span>
#include <vector>

#include "convnet/core/buffer.h"
#include "engine/matrix.h"

namespace convnet::engine {

#ifdef __SANITIZE_ADDRESS__
constexpr bool guards_arenas = true;
#else
constexpr bool guards_arenas = false;
#endif

/// Blocks of floats that share memory when their lives do not overlap. They are placed in the order
/// in which they will be used; the memory comes later, in copies.
class Arena {
 public:
  Arena() = default;
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  /// Places a block in the first gap that holds it, and returns its offset.
  Index reserve(Index floats);
  void release(Index offset);
  /// The floats of one copy.
  Index size() const { return size_; }

  /// Makes sure of this many copies. Their contents are lost if there were fewer.
  void allocate(Index copies);
  float* copy(Index index) { return memory_.data() + index * size_; }

  /// Has AddressSanitizer report any access to a copy outside these blocks.
  void poison_all_but(std::span<const Range> blocks, float* copy) const;

 private:
  std::vector<Range> live_;
  Index size_ = 0;
  Buffer<float> memory_;
};

}  // namespace convnet::engine
