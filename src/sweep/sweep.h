#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "convnet/core/names.h"
#include "convnet/core/team.h"
#include "convnet/train/run.h"
#include "core/allowance.h"
#include "sweep/plan.h"
#include "sweep/summary.h"

namespace convnet {

enum class Stage { tune, confirm };
template <>
inline constexpr auto names_of<Stage> = name_list("tune", "confirm");

/// One of `count` even shares of the runs. `index` counts from 0.
struct Shard {
  Index index = 0;
  Index count = 1;
};

/// "I/N", with I from 1 to N. For launchers that count from 0, shard 0 is shard N.
Shard parse_shard(std::string_view text);

struct SweepProgress {
  Stage stage = Stage::confirm;
  /// Finished, of those that this process is now working through.
  Index runs_done = 0;
  Index runs = 0;
  /// Training samples in this call, with those of the stages to come.
  Index images_done = 0;
  Index images = 0;
};

struct SweepOptions {
  Shard shard;
  /// `tune` returns as soon as every arm has its settings.
  Stage last_stage = Stage::confirm;
  /// Whether to bring the results up to date every now and then.
  bool publish_meanwhile = true;
  /// Once it is set, the runs under way are saved and no more begin.
  const std::atomic<bool>* stop = nullptr;
  /// Called from any worker.
  std::function<void(const SweepProgress&)> on_progress;
  /// Called from the worker that has just finished a confirmation run, with that worker's team. It
  /// is to write the run's report, and is called again for a run that has none, as after a full
  /// disk.
  std::function<void(const std::filesystem::path& folder, const Config&, const RunData&, const Run&,
                     Team&, const PlaceInSweep&)>
      on_run;
  /// Called with the results, from any thread, before any other process can write them again.
  std::function<void(const std::filesystem::path& folder, const Summary&)> on_summary;
  /// What was decided on the way, such as a larger grid; a line each.
  std::function<void(const std::string&)> on_note;
};

/// Counts of runs. Tuning's are without the extensions and further finals that may yet be needed.
struct Workload {
  Index tune = 0;
  Index confirm = 0;
  Index tune_left = 0;
  Index confirm_left = 0;
};

/// "name: 76 runs (36 to tune, then 2 arms x 20 seeds), 5 already finished".
std::string workload_line(const Plan& plan, const Workload& work);

/// A plan, its data and its folder. The finished runs in the folder are all of its state, so any
/// number of processes, on any machines that share the folder, may work on one sweep.
class Sweep {
 public:
  /// Loads the data, checks every arm, and refuses a folder whose sweep cannot grow into this one.
  /// It writes nothing. `team` must outlive the sweep. `arrays` are as for DataCache.
  Sweep(Plan plan, std::filesystem::path folder, Team& team,
        const std::function<void(Index done, Index total)>& loading = {},
        std::shared_ptr<const Arrays> arrays = {});
  ~Sweep();

  const Plan& plan() const;
  const std::filesystem::path& folder() const;
  /// Each distinct division of data, in the order of the arms.
  std::vector<const RunData*> data() const;
  /// How the plan differs from the one that the folder had; empty if it does not.
  std::string growth() const;
  Workload workload();
  /// One for each worker, or as many of the runs left as fit in memory. Refuses if one does not
  /// fit.
  int runs_at_once(Index memory = available_memory());
  /// The time that the runs left would take on the team, from brief trials that leave no trace.
  double estimate_seconds();

  /// Makes the folder this sweep's. run() and publish() do so too. `in_shards` refuses a file
  /// system without locks.
  void claim_folder(bool in_shards = false);
  /// Does the runs that are left, runs_at_once() at a time.
  void run(const SweepOptions& options = {});
  /// Calls `options.on_run` for the runs that have no report, and trains nothing. run() does so
  /// too.
  void revisit_runs(const SweepOptions& options);
  /// Writes runs.csv and the summaries from the runs that have finished. It calls
  /// `options.on_summary`.
  Summary publish(const SweepOptions& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Does the runs that are left and writes the results. After a stop, they are those so far.
Summary run_sweep(Sweep& sweep, const SweepOptions& options = {});

}  // namespace convnet
