#include "engine/arena.h"

#include <algorithm>
#include <stdexcept>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace convnet::engine {
namespace {

/// A kernel may load a block's last vector whole.
constexpr Index overread = 15;

/// Under AddressSanitizer, a gap follows each block.
Index room_for(Index floats) { return staggered(guards_arenas ? floats + overread + 64 : floats); }

#ifdef __SANITIZE_ADDRESS__
void poison(const float* first, Index count) { ASAN_POISON_MEMORY_REGION(first, 4 * count); }
void unpoison(const float* first, Index count) { ASAN_UNPOISON_MEMORY_REGION(first, 4 * count); }
#else
void poison(const float* /*first*/, Index /*count*/) {}
void unpoison(const float* /*first*/, Index /*count*/) {}
#endif

}  // namespace

Arena::~Arena() { unpoison(memory_.data(), std::ssize(memory_)); }

Index Arena::reserve(Index floats) {
  const Index room = room_for(floats);
  Index offset = 0;
  auto next = live_.begin();
  for (; next != live_.end() && offset + room > next->begin; ++next) {
    offset = next->begin + room_for(next->size());
  }
  live_.insert(next, {offset, offset + floats});
  size_ = std::max(size_, offset + room);
  return offset;
}

void Arena::release(Index offset) {
  const auto block = std::ranges::find(live_, offset, &Range::begin);
  if (block == live_.end()) throw std::logic_error("a block was released twice");
  live_.erase(block);
}

void Arena::allocate(Index copies) {
  if (copies * size_ <= std::ssize(memory_)) return;
  unpoison(memory_.data(), std::ssize(memory_));
  // One allocation for all, since each large one is rounded up to whole huge pages. What spans more
  // than a few dozen small pages asks for enough to get a huge one: on small pages a matmul's speed
  // depends on where they happen to lie, by a factor of two.
  constexpr Index few_pages = Index{32} << 10;
  constexpr Index on_a_huge_page = Index{256} << 10;
  const Index floats = copies * size_;
  memory_ = Buffer<float>(floats > few_pages ? std::max(floats, on_a_huge_page) : floats);
}

void Arena::poison_all_but(std::span<const Range> blocks, float* copy) const {
  poison(copy, size_);
  for (const Range block : blocks) unpoison(copy + block.begin, block.size() + overread);
}

}  // namespace convnet::engine
