#include "core/rehearsal.h"

#include <algorithm>
#include <ctime>
#include <functional>
#include <numeric>
#include <optional>
#include <queue>
#include <utility>

#include "core/task_list.h"

namespace convnet {
namespace {

/// When the last of the tasks ends.
double makespan(std::span<const double> tasks, int workers) {
  TaskList list(workers);
  list.assign(std::ssize(tasks));
  using Free = std::pair<double, int>;
  std::priority_queue<Free, std::vector<Free>, std::greater<>> next;
  // All start at once, so none can take the first task of another.
  for (int worker = 0; worker < workers; ++worker) {
    const std::optional<Index> task = list.take_own(worker);
    next.emplace(task ? tasks[*task] : 0, worker);
  }
  double now = 0;
  while (!next.empty()) {
    const auto [time, worker] = next.top();
    next.pop();
    now = time;
    std::optional<Index> task = list.take_own(worker);
    if (!task) task = list.take_other(worker);
    if (task) next.emplace(now + tasks[*task], worker);
  }
  return now;
}

}  // namespace

// The thread's own clock stands still while other programs have the core. Reading it takes about as
// long as handing out a task.
double Rehearsal::lap() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  const double reading = now.tv_sec + 1e-9 * now.tv_nsec;
  return reading - std::exchange(last_reading_, reading);
}

Timeline Rehearsal::record(int workers, FunctionRef<void()> work) {
  workers_ = workers;
  timeline_ = {};
  lap();
  work();
  timeline_.serial += lap();
  return std::exchange(timeline_, {});
}

void Rehearsal::run_list(Index count, FunctionRef<void(Index, int)> task) {
  std::vector<double> seconds(count);
  timeline_.serial += lap();
  for (Index index = 0; index < count; ++index) {
    task(index, 0);
    seconds[index] = lap();
  }
  timeline_.lists.push_back(std::move(seconds));
}

Timeline typical_of(std::span<const Timeline> recordings) {
  Timeline typical = recordings.front();
  const auto length = [](const std::vector<double>& tasks) { return tasks.size(); };
  std::vector<const Timeline*> alike;
  for (const Timeline& recording : recordings) {
    if (std::ranges::equal(recording.lists, typical.lists, {}, length, length)) {
      alike.push_back(&recording);
    }
  }
  std::vector<double> values(alike.size());
  const auto median = [&](auto part) {
    std::ranges::transform(alike, values.begin(), part);
    const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
  };
  typical.serial = median(&Timeline::serial);
  for (std::size_t list = 0; list < typical.lists.size(); ++list) {
    for (std::size_t task = 0; task < typical.lists[list].size(); ++task) {
      typical.lists[list][task] = median([&](const Timeline* t) { return t->lists[list][task]; });
    }
  }
  return typical;
}

Prediction replay(const Timeline& timeline, int workers) {
  Prediction prediction{workers, timeline.serial};
  for (const std::vector<double>& tasks : timeline.lists) {
    const double working = std::reduce(tasks.begin(), tasks.end()) / workers;
    prediction.working += working;
    if (workers == 1) continue;
    prediction.waiting += makespan(tasks, workers) - working;
    prediction.barriers += workers * barrier_seconds_per_worker;
  }
  return prediction;
}

}  // namespace convnet
