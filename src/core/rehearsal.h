#pragma once

#include <span>
#include <vector>

#include "convnet/core/function_ref.h"
#include "convnet/core/shape.h"

namespace convnet {

/// The seconds that each part of some work took.
struct Timeline {
  /// What the thread that drives the team did alone.
  double serial = 0;
  /// The tasks of each list that the team would share.
  std::vector<std::vector<double>> lists;
};

/// Stands in for workers that this machine does not have. A Team made from it has its callers plan
/// for that many, but runs their tasks one after another as worker 0, and times each.
class Rehearsal {
 public:
  explicit Rehearsal(int workers) : workers_(workers) {}

  int workers() const { return workers_; }
  /// Times `work` as it is planned for this many workers, which must be no more than at first.
  Timeline record(int workers, FunctionRef<void()> work);
  /// For the team.
  void run_list(Index count, FunctionRef<void(Index index, int worker)> task);

 private:
  /// The seconds since the last call.
  double lap();

  int workers_;
  Timeline timeline_;
  double last_reading_ = 0;
};

/// Each part's median, or the lesser of the middle two, over the recordings that have the first's
/// lists. That leaves out interruptions, of which a prediction would take the worst of all workers.
Timeline typical_of(std::span<const Timeline> recordings);

/// What each worker adds to the cost of a list, which measures about 0.6 microseconds with two.
/// It grows with the team, since workers take turns at one cache line as they run out of tasks.
constexpr double barrier_seconds_per_worker = 3e-7;

/// How long some work would take a team, in four parts.
struct Prediction {
  double seconds() const { return serial + working + waiting + barriers; }

  int workers = 1;
  double serial = 0;
  /// The mean worker's time in tasks, and in waiting for the last one of each list.
  double working = 0;
  double waiting = 0;
  double barriers = 0;
};

/// Hands out the tasks as a Team does, to workers that take the recorded time for each. It knows
/// nothing of the caches and the memory that real ones share.
Prediction replay(const Timeline& timeline, int workers);

}  // namespace convnet
