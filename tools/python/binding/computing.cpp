#include "computing.h"

#include <pthread.h>

#include <chrono>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>

namespace convnet::python {
namespace {

std::atomic<int> threads_computing = 0;
bool forked = false;
/// A thread that no longer exists may hold one of the libraries' locks.
bool forked_while_computing = false;
/// Once the interpreter is exiting, the thread that does it.
std::thread::id exiting_thread;

/// Linux flags such a process, so this also knows of a fork before the import.
bool forked_without_exec() {
  constexpr unsigned flag = 0x40;  // PF_FORKNOEXEC
  constexpr int fields_before_flags = 6;
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  for (int field = 0; field < fields_before_flags; ++field) fields >> line;
  unsigned flags = 0;
  fields >> flags;
  return (flags & flag) != 0;
}

void note_fork() {
  forked = true;
  if (threads_computing.exchange(0) > 0) forked_while_computing = true;
}

/// A daemon thread must not compute while statics are destroyed, nor then ask for the GIL.
void prepare_for_exit() {
  exiting_thread = std::this_thread::get_id();
  const nb::gil_scoped_release release;
  while (threads_computing > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

Computing::Computing() {
  if (forked_while_computing) {
    throw std::runtime_error(
        "this process was forked while another thread was computing with convnet, so it cannot "
        "use convnet safely; start it with multiprocessing's 'spawn' or 'forkserver' method");
  }
  if (exiting_thread != std::thread::id() && exiting_thread != std::this_thread::get_id()) {
    PyErr_SetString(PyExc_SystemExit, "the interpreter is exiting");
    throw nb::python_error();
  }
  ++threads_computing;
  std::fegetenv(&environment_);
  std::fesetenv(FE_DFL_ENV);
  state_ = PyEval_SaveThread();
}

Computing::~Computing() {
  std::fesetenv(&environment_);
  PyEval_RestoreThread(state_);
  --threads_computing;
}

void Computing::pause_for(FunctionRef<void()> call) {
  struct Rest {
    Rest() { --threads_computing; }
    ~Rest() { ++threads_computing; }
  };
  const nb::gil_scoped_acquire gil;
  const Rest rest;
  call();
}

int safe_threads(int asked) { return forked ? 1 : asked; }

void bind_computing(nb::module_& module) {
  forked = forked_without_exec();
  pthread_atfork(nullptr, nullptr, note_fork);
  module.def("prepare_for_exit", prepare_for_exit);
  nb::class_<Control>(module, "Control")
      .def(nb::init<>())
      .def("stop", [](Control& control) { control.stop = true; })
      .def_prop_ro("done", [](const Control& control) { return control.done.load(); })
      .def_prop_ro("total", [](const Control& control) { return control.total.load(); });
}

}  // namespace convnet::python
