#pragma once

#include <memory>

#include "convnet/core/function_ref.h"
#include "convnet/core/shape.h"

namespace convnet {

class Rehearsal;

constexpr int max_threads = 1024;

/// The lesser of the processors that this process may run on and its CPU quota.
int usable_processors();

/// OMP_NUM_THREADS, else usable_processors().
int default_threads();

/// The OpenMP threads that work through lists of tasks. Workers flush denormals to zero and call
/// oneDNN single-threaded; the caller's own settings come back afterwards. One thread drives a team
/// at a time. A task may drive a team of its own, such as Team(1) for each run of a sweep.
class Team {
 public:
  /// Starts at most one worker for each processor: more would only wait for one another.
  explicit Team(int threads = default_threads(), int processors = usable_processors());
  /// For profiling: a team that only times what its workers would do.
  explicit Team(Rehearsal& rehearsal);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  /// The threads that were asked for.
  int size() const;
  int workers() const;
  bool rehearses() const;

  /// Calls `task(index, worker)` for each index below `count`, with `worker` below workers(), and
  /// returns when all are done. Each worker starts on its own stretch of indices, then helps the
  /// others. If tasks throw, the exception of the lowest index is thrown again here, and tasks
  /// above that index may be skipped.
  void for_each(Index count, FunctionRef<void(Index index, int worker)> task);

  /// Runs `driver` on this thread with the workers standing by in one parallel region, which makes
  /// each for_each inside it cost well under a microsecond.
  void hold(FunctionRef<void()> driver);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace convnet
