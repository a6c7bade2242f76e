#pragma once

#include <atomic>
#include <cfenv>
#include <stdexcept>

#include "conversions.h"
#include "convnet/core/function_ref.h"

// The library's work inside a process that has other threads, forks, and exits when it likes.
namespace convnet::python {

/// How far a long call is, and the way to stop it. Any thread may use it.
struct Control {
  std::atomic<bool> stop = false;
  std::atomic<Index> done = 0;
  std::atomic<Index> total = 0;

  void report(Index now, Index all) {
    total = all;
    done = now;
  }
  /// For work that has nothing to save.
  void throw_if_stopped() const {
    if (stop) throw std::runtime_error("stopped");
  }
};

/// A scope without the GIL, and with the floating-point settings that a command starts with.
class Computing {
 public:
  Computing();
  ~Computing();
  Computing(const Computing&) = delete;
  Computing& operator=(const Computing&) = delete;

  /// Runs `call` with the GIL. Meanwhile the work must be at rest, so that `call` may fork.
  static void pause_for(FunctionRef<void()> call);

 private:
  std::fenv_t environment_{};
  PyThreadState* state_ = nullptr;
};

/// `asked`, or 1 after a fork. There OpenMP waits for ever on the parent's threads, whichever
/// library started them: GNU's always, and LLVM's under the setting that scikit-learn gives it.
int safe_threads(int asked);

void bind_computing(nb::module_& module);

}  // namespace convnet::python
