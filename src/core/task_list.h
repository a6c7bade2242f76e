#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "convnet/core/team.h"

namespace convnet {

/// Hands out the indices of one list of tasks after another, without locks. Each worker has its own
/// stretch of them, so that it meets the same data in each list, and then helps the others.
class TaskList {
 public:
  explicit TaskList(int workers) : stretches_(workers) {}

  /// Begins a list. The one before must be finished.
  void assign(Index count) {
    const Index workers = std::ssize(stretches_);
    const auto start = [&](Index worker) { return ceil_div(count * worker, workers); };
    unfinished_.store(static_cast<std::int32_t>(count), std::memory_order_relaxed);
    // Before any stretch, since whoever empties one clears its bit.
    for (Index first = 0; first < workers; first += 64) {
      std::uint64_t bits = 0;
      for (Index worker = first; worker < workers && worker < first + 64; ++worker)
        bits |= std::uint64_t{start(worker) < start(worker + 1)} << worker % 64;
      open_[first / 64].store(bits, std::memory_order_relaxed);
    }
    for (Index worker = 0; worker < workers; ++worker) {
      const std::uint64_t begin = start(worker);
      const std::uint64_t end = start(worker + 1);
      if (begin < end) stretches_[worker].ends.store(end << 32 | begin, std::memory_order_release);
    }
  }

  /// The next task of the worker's own stretch.
  std::optional<Index> take_own(int worker) { return take(worker, true); }

  /// The last task of the next stretch that has any. Only those are looked at, so a list costs the
  /// team time in proportion to its size, not to the square.
  std::optional<Index> take_other(int worker) {
    const int words = static_cast<int>(ceil_div(std::ssize(stretches_), 64));
    const int own_bit = worker % 64;
    for (int offset = 0; offset < words; ++offset) {
      const int word = (worker / 64 + offset) % words;
      std::uint64_t bits = std::rotr(open_[word].load(std::memory_order_relaxed), own_bit);
      for (; bits != 0; bits &= bits - 1) {
        const int owner = 64 * word + (own_bit + std::countr_zero(bits)) % 64;
        if (const std::optional<Index> task = take(owner, false)) return task;
      }
    }
    return std::nullopt;
  }

  /// Counts tasks as done, and says whether they were the last.
  bool finish(std::int32_t tasks) {
    if (tasks == 0 || unfinished_.fetch_sub(tasks) != tasks) return false;
    unfinished_.notify_one();
    return true;
  }
  const std::atomic<std::int32_t>& unfinished() const { return unfinished_; }

 private:
  /// Both ends share a word, so a late claim from an earlier list either fails or is a valid claim
  /// on the current one.
  struct alignas(64) Stretch {
    std::atomic<std::uint64_t> ends = 0;
  };

  /// Helpers take from the back, which keeps neighbours together.
  std::optional<Index> take(int owner, bool from_front) {
    std::atomic<std::uint64_t>& stretch = stretches_[owner].ends;
    std::uint64_t ends = stretch.load(std::memory_order_relaxed);
    while (true) {
      const std::uint64_t begin = ends & 0xFFFFFFFF;
      const std::uint64_t end = ends >> 32;
      if (begin == end) return std::nullopt;
      const std::uint64_t rest = from_front ? ends + 1 : ends - (std::uint64_t{1} << 32);
      if (!stretch.compare_exchange_weak(ends, rest, std::memory_order_acquire)) continue;
      if (end - begin == 1)
        open_[owner / 64].fetch_and(~(std::uint64_t{1} << owner % 64), std::memory_order_relaxed);
      return from_front ? begin : end - 1;
    }
  }

  std::vector<Stretch> stretches_;
  alignas(64) std::atomic<std::int32_t> unfinished_ = 0;
  /// A bit for each stretch with tasks left, in the cache line that a worker takes to finish.
  std::array<std::atomic<std::uint64_t>, max_threads / 64> open_{};
};

}  // namespace convnet
