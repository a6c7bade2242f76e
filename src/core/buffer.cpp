#include "convnet/core/buffer.h"

#include <sys/mman.h>

#include <cstring>

namespace convnet {
namespace {

constexpr std::align_val_t cache_line{64};

// Where the processor has no masked load, the last vector of an array is read whole.
constexpr std::size_t slack = 16;

#ifdef __SANITIZE_ADDRESS__
// The sanitizer guards only the heap.
constexpr std::size_t smallest_mapping = std::size_t{1} << 30;
#else
constexpr std::size_t smallest_mapping = std::size_t{2} << 20;
#endif

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  bytes += slack;
  if (bytes < smallest_mapping) return std::memset(::operator new(bytes, cache_line), 0, bytes);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void free_aligned(void* memory, std::size_t bytes) noexcept {
  bytes += slack;
  if (bytes < smallest_mapping) {
    ::operator delete(memory, cache_line);
  } else {
    munmap(memory, bytes);
  }
}

}  // namespace convnet
