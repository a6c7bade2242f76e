#include "convnet/core/buffer.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstring>

namespace convnet {
namespace {

constexpr std::align_val_t cache_line{64};

// The last vector of an array may be read whole.
constexpr std::size_t slack = 64;

constexpr std::size_t huge_page = std::size_t{2} << 20;

#ifdef __SANITIZE_ADDRESS__
// The sanitizer guards only the heap.
constexpr std::size_t smallest_mapping = std::size_t{1} << 30;
#else
constexpr std::size_t smallest_mapping = huge_page / 2;
#endif

std::size_t in_huge_pages(std::size_t bytes) {
  return (bytes + huge_page - 1) / huge_page * huge_page;
}

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  bytes += slack;
  if (bytes < smallest_mapping) return std::memset(::operator new(bytes, cache_line), 0, bytes);
  // Only aligned addresses get huge pages, so map one more and give back both ends.
  bytes = in_huge_pages(bytes);
  void* mapping =
      mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const std::size_t before = -reinterpret_cast<std::uintptr_t>(mapping) % huge_page;
  char* memory = static_cast<char*>(mapping) + before;
  if (before > 0) munmap(mapping, before);
  munmap(memory + bytes, huge_page - before);
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void free_aligned(void* memory, std::size_t bytes) noexcept {
  bytes += slack;
  if (bytes < smallest_mapping) {
    ::operator delete(memory, cache_line);
  } else {
    munmap(memory, in_huge_pages(bytes));
  }
}

}  // namespace convnet
