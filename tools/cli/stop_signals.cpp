#include "cli/stop_signals.h"

#include <csignal>

#include "cli/command.h"

namespace convnet::cli {
namespace {

std::atomic<bool> stop_asked = false;
std::atomic<int> stop_signal = 0;

void note_stop(int number) {
  stop_signal = number;
  stop_asked = true;
}

}  // namespace

const std::atomic<bool>& catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = note_stop;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup a closed terminal is ignored already, and the work should go on.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return stop_asked;
}

int stopped_status() { return stopped + stop_signal; }

}  // namespace convnet::cli
