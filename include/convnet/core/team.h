#pragma once

#include <memory>

#include "convnet/core/function_ref.h"
#include "convnet/core/shape.h"

namespace convnet {

constexpr int max_threads = 1024;

/// OMP_NUM_THREADS, else the lesser of the processors this process may use and its CPU quota.
int default_threads();

/// The OpenMP threads that work through lists of tasks. Workers flush denormals to zero and call
/// oneDNN single-threaded; the caller's own settings come back afterwards. One thread drives a team
/// at a time. A task may drive a team of its own, such as Team(1) for each run of a sweep.
class Team {
 public:
  explicit Team(int threads = default_threads());
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  int size() const;

  /// Calls `task(index, worker)` for each index below `count`, with `worker` below size(), and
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
