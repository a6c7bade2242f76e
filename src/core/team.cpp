#include "convnet/core/team.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <limits>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "convnet/core/error.h"
#include "core/allowance.h"
#include "core/rehearsal.h"
#include "core/stopwatch.h"
#include "core/task_list.h"
#include "core/worker_settings.h"

namespace convnet {
namespace {

/// Spins, because the next task is usually microseconds away and waking a thread takes tens of
/// them. Then gives way to other threads, and at last sleeps.
void await_change(const std::atomic<std::int32_t>& value, std::int32_t old) {
  constexpr double patience = 2e-3;
  constexpr int spins_between_yields = 512;
  const Stopwatch waited;
  while (waited.seconds() < patience) {
    for (int spin = 0; spin < spins_between_yields; ++spin) {
      if (value.load(std::memory_order_acquire) != old) return;
      relax_processor();
    }
    std::this_thread::yield();
  }
  value.wait(old);
}

constexpr Index no_failure = std::numeric_limits<Index>::max();

}  // namespace

struct Team::State {
  State(int threads, int workers) : threads(threads), workers(workers), tasks(workers) {}

  void run(Index index, int worker) {
    if (index > failed_index.load(std::memory_order_relaxed)) return;
    try {
      (*task)(index, worker);
    } catch (...) {
      const std::lock_guard lock(failure_mutex);
      if (index < failed_index) {
        failed_index = index;
        failure = std::current_exception();
      }
    }
  }

  // A list ends when its tasks do, so a worker that the system has paused holds nobody up.
  void drain(int worker) {
    std::int32_t own = 0;
    for (; const std::optional<Index> index = tasks.take_own(worker); ++own) run(*index, worker);
    if (tasks.finish(own)) return;
    std::int32_t others = 0;
    for (; const std::optional<Index> index = tasks.take_other(worker); ++others) {
      run(*index, worker);
    }
    tasks.finish(others);
  }

  void stand_by(int worker) {
    for (std::int32_t seen = lists.load(); held.load(); seen = lists.load()) {
      drain(worker);
      await_change(lists, seen);
    }
  }

  void announce() {
    ++lists;
    lists.notify_all();
  }

  int threads;
  /// The threads that really run.
  int workers;
  Rehearsal* rehearsal = nullptr;
  std::atomic<bool> held = false;
  alignas(64) std::atomic<std::int32_t> lists = 0;
  const FunctionRef<void(Index, int)>* task = nullptr;
  std::atomic<Index> failed_index = no_failure;
  TaskList tasks;
  alignas(64) std::mutex failure_mutex;
  std::exception_ptr failure;
};

int usable_processors() {
  static const int quota = cpu_quota().value_or(max_threads);
  return std::min(omp_get_num_procs(), quota);
}

int default_threads() {
  const bool chosen = std::getenv("OMP_NUM_THREADS") != nullptr;
  return std::min(chosen ? omp_get_max_threads() : usable_processors(), max_threads);
}

Team::Team(int threads, int processors) {
  if (threads < 1 || threads > max_threads) {
    throw InputError("{} threads were asked for; choose 1 to {}", threads, max_threads);
  }
  state_ = std::make_unique<State>(threads, std::clamp(processors, 1, threads));
}

Team::Team(Rehearsal& rehearsal) : Team(rehearsal.workers(), 1) { state_->rehearsal = &rehearsal; }

Team::~Team() = default;

int Team::size() const { return state_->threads; }

int Team::workers() const { return rehearses() ? state_->rehearsal->workers() : state_->workers; }

bool Team::rehearses() const { return state_->rehearsal != nullptr; }

void Team::hold(FunctionRef<void()> driver) {
  State& state = *state_;
  if (state.held) return driver();
  std::exception_ptr failure;
  const auto work = [&](int worker) {
    const WorkerSettings settings;
    if (worker != 0) return state.stand_by(worker);
    try {
      driver();
    } catch (...) {
      failure = std::current_exception();
    }
    state.held = false;
    state.announce();
  };
  state.held = true;
  if (state.workers == 1) {
    work(0);
  } else {
    // By default OpenMP gives one thread to a team that another's task drives.
    const int levels = omp_get_max_active_levels();
    omp_set_max_active_levels(std::max(levels, omp_get_active_level() + 1));
#pragma omp parallel num_threads(state.workers)
    work(omp_get_thread_num());
    omp_set_max_active_levels(levels);
  }
  if (failure) std::rethrow_exception(failure);
}

void Team::for_each(Index count, FunctionRef<void(Index, int)> task) {
  State& state = *state_;
  if (!state.held) return hold([&] { for_each(count, task); });
  if (state.rehearsal && count > 1) return state.rehearsal->run_list(count, task);
  if (state.workers == 1 || count <= 1) {
    for (Index index = 0; index < count; ++index) task(index, 0);
    return;
  }
  state.task = &task;
  state.tasks.assign(count);
  state.announce();
  state.drain(0);
  const std::atomic<std::int32_t>& unfinished = state.tasks.unfinished();
  while (const std::int32_t left = unfinished.load()) await_change(unfinished, left);
  if (state.failed_index != no_failure) {
    state.failed_index = no_failure;
    std::rethrow_exception(std::exchange(state.failure, nullptr));
  }
}

}  // namespace convnet
