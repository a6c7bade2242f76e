#pragma once

#include <functional>
#include <thread>

namespace convnet {

/// Calls a function every second or so, on a thread of its own, until it is destroyed. Slow calls
/// come more rarely, down to every two minutes, so that they take about a hundredth of a core.
class Ticker {
 public:
  /// A call that throws is passed over: it only keeps a view fresh, and must not end the work.
  explicit Ticker(std::function<void()> tick);

 private:
  std::jthread thread_;
};

}  // namespace convnet
