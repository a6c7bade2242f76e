#include "sweep/side_by_side.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "convnet/core/error.h"
#include "convnet/train/run.h"

namespace convnet {

namespace {

/// One of each group of trials that differ only in the seed.
std::vector<const Trial*> distinct_kinds(std::span<const Trial> trials) {
  std::set<std::pair<std::size_t, std::string>> seen;
  std::vector<const Trial*> kinds;
  for (const Trial& trial : trials) {
    std::string values;
    for (const Setting& setting : trial.tuned) values += setting.value + '\n';
    if (seen.emplace(trial.arm, std::move(values)).second) kinds.push_back(&trial);
  }
  return kinds;
}

}  // namespace

int runs_that_fit(const Design& design, std::span<const Trial> trials, int workers,
                  Index available) {
  Index most = 1;
  for (const Trial* trial : distinct_kinds(trials)) {
    const Config config = design.config(*trial);
    try {
      check_memory(config, design.data(*trial), 1, available);
    } catch (const InputError& error) {
      throw InputError("{} (in the arm '{}')", error.what(), design.plan().arms[trial->arm].name);
    }
    most = std::max(most, bytes_needed(config, design.data(*trial), 1));
  }
  return static_cast<int>(std::clamp<Index>(available / most, 1, workers));
}

int threads_that_fit(const Design& design, std::span<const Trial> trials, int most,
                     Index available) {
  for (const Trial* trial : distinct_kinds(trials)) {
    while (most > 1 && bytes_needed(design.config(*trial), design.data(*trial), most) > available) {
      most /= 2;
    }
  }
  return most;
}

void side_by_side(Team& team, Lanes lanes, Index count, FunctionRef<void(Index, Team&)> task) {
  // One queue for all, because for_each's stretches would not keep the order.
  std::atomic<Index> next = 0;
  const auto work_through = [&](Team& own) {
    try {
      for (Index index = next++; index < count; index = next++) task(index, own);
    } catch (...) {
      next = count;
      throw;
    }
  };
  if (lanes.count == 1 && lanes.threads == team.workers()) return work_through(team);
  team.for_each(lanes.count, [&](Index /*lane*/, int /*worker*/) {
    Team own(lanes.threads, lanes.threads);
    work_through(own);
  });
}

}  // namespace convnet
