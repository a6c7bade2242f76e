#include "core/ticker.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "core/stopwatch.h"

namespace convnet {

Ticker::Ticker(std::function<void()> tick)
    : thread_([tick = std::move(tick)](const std::stop_token& stop) {
        constexpr double shortest_gap = 1;
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any alarm;
        std::chrono::duration<double> gap(shortest_gap);
        while (!alarm.wait_for(lock, stop, gap, [&] { return stop.stop_requested(); })) {
          const Stopwatch clock;
          try {
            tick();
          } catch (const std::exception&) {
            continue;
          }
          // The bound keeps one stall, as of a suspended process, from ending the calls.
          gap = decltype(gap)(std::clamp(100 * clock.seconds(), shortest_gap, 120.0));
        }
      }) {}

}  // namespace convnet
