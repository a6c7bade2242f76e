#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "sweep/ledger.h"

namespace convnet {

/// Works through lists of trials in their order, one on each worker as far as memory allows.
/// Fewer runs than workers share them out evenly.
class Runner {
 public:
  Runner(const Design& design, Ledger& ledger, Team& team, const SweepOptions& options);

  bool stopped() const { return options_.stop != nullptr && *options_.stop; }

  /// Returns when all have finished, here or in another process, or on a stop. `images_later` is
  /// the work still to come, for the time left.
  void finish(std::vector<Trial> trials, Index images_later);
  /// Calls on_run for those that have finished and have no report.
  void revisit(const std::vector<Trial>& trials);
  void note(const std::string& line);

 private:
  /// Resumes the run if its folder allows. `trained` counts its samples.
  Run train_or_begin_again(const Trial& trial, const Config& config, Team& team, Index& trained);
  void hand_over(const Trial& trial, const Config& config, const Run& run, Team& team);
  /// False if another process has the run, or on a stop.
  bool attempt(const Trial& trial, Team& team);
  void report();

  const Design& design_;
  Ledger& ledger_;
  Team& team_;
  const SweepOptions& options_;
  /// What was free before any run began.
  Index memory_;
  std::mutex noting_;

  Stage stage_ = Stage::confirm;
  Index runs_ = 0;
  std::atomic<Index> runs_done_ = 0;
  std::atomic<Index> images_ = 0;
  std::atomic<Index> images_done_ = 0;
};

/// Seconds that `trials` would take, `at_once` at a time, from the first moments of a few of them.
double estimate_trials(const Design& design, const std::vector<Trial>& trials, int at_once,
                       Team& team);

}  // namespace convnet
