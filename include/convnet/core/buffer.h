#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace convnet {

/// Zeroed memory on a cache line. Large blocks come untouched from the kernel, on huge pages where
/// it has them, so reserving costs nothing until a page is written.
void* allocate_aligned(std::size_t bytes);
void free_aligned(void* memory, std::size_t bytes) noexcept;

template <typename T>
struct AlignedAllocator {
  using value_type = T;

  AlignedAllocator() = default;
  template <typename U>
  explicit AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { free_aligned(memory, count * sizeof(T)); }

  /// Leaves the element as allocated: a second pass of zeros would touch every page.
  template <typename U>
  void construct(U* /*place*/) {}
  template <typename U, typename First>
  void construct(U* place, First&& value) {
    ::new (place) U(std::forward<First>(value));
  }

  bool operator==(const AlignedAllocator&) const = default;
};

/// An aligned array of numbers. It starts as zeros; growing again after shrinking does not clear.
template <typename T>
using Buffer = std::vector<T, AlignedAllocator<T>>;

}  // namespace convnet
