#include "sweep/runner.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "convnet/train/run.h"
#include "core/allowance.h"
#include "sweep/run_files.h"
#include "sweep/side_by_side.h"

namespace convnet {

Runner::Runner(const Design& design, Ledger& ledger, Team& team, const SweepOptions& options)
    : design_(design),
      ledger_(ledger),
      team_(team),
      options_(options),
      memory_(available_memory()) {}

void Runner::note(const std::string& line) {
  const std::lock_guard guard(noting_);
  if (options_.on_note) options_.on_note(line);
}

void Runner::hand_over(const Trial& trial, const Config& config, const Run& run, Team& team) {
  if (!options_.on_run) return;
  const std::filesystem::path folder = ledger_.folder() / trial.folder;
  // Another process that opens the run would take a file being written for a leftover.
  if (const auto held = FolderLock::try_lock(folder)) {
    const Plan& plan = design_.plan();
    options_.on_run(folder, config, design_.data(trial), run, team,
                    {plan.name, plan.arms[trial.arm].name, {trial.seed, trial.fold, trial.folder}});
  }
}

void Runner::revisit(const std::vector<Trial>& trials) {
  if (!options_.on_run) return;
  for (const Trial& trial : trials) {
    const std::filesystem::path folder = ledger_.folder() / trial.folder;
    if (stopped() || ledger_.result(trial) == nullptr || exists(folder / report_file_name)) {
      continue;
    }
    const Config config = design_.config(trial);
    try {
      const RunOptions read_back{.folder = folder, .resume = true};
      hand_over(trial, config, train(config, design_.data(trial), team_, read_back), team_);
    } catch (const FolderInUse&) {
      continue;
    } catch (const InputError& error) {
      note(fmt::format("{} has no {}: {}", folder.string(), report_file_name, error.what()));
    }
  }
}

void Runner::report() {
  if (options_.on_progress)
    options_.on_progress({stage_, runs_done_, runs_, images_done_, images_});
}

Run Runner::train_or_begin_again(const Trial& trial, const Config& config, Team& team,
                                 Index& trained) {
  const std::filesystem::path folder = ledger_.folder() / trial.folder;
  std::atomic<bool> pause = false;
  const auto count_images = [&](const RunProgress& now) {
    if (stopped()) pause = true;
    images_done_ += now.done - std::exchange(trained, now.done);
    report();
  };
  const auto pause_if_due = [&](const EpochRecord& row, const Model& /*model*/) {
    if (row.epoch >= trial.pause_after) pause = true;
  };
  const RunOptions options{.folder = folder,
                           .resume = true,
                           .score_test = design_.scores_test(trial),
                           .checkpoint_every_epoch = false,
                           .stop = trial.pause_after > 0 ? &pause : options_.stop,
                           .on_progress = count_images,
                           .on_epoch = pause_if_due};
  const bool begun = exists(folder);
  try {
    return train(config, design_.data(trial), team, options);
  } catch (const FolderInUse&) {
    throw;
  } catch (const InputError&) {
    if (!begun || trained > 0) throw;
    // With memory, the config and the data all in order, what was refused is the folder's content.
    check_memory(config, design_.data(trial), team.workers(), available_memory());
    const auto held = FolderLock::try_lock(folder);
    if (!held || ledger_.result(trial) != nullptr)
      throw FolderInUse("{} is taken", folder.string());
    set_files_aside(folder);
    note(fmt::format(
        "{} cannot be resumed, so that run begins again; its files are kept as *.damaged",
        folder.string()));
  }
  return train(config, design_.data(trial), team, options);
}

bool Runner::attempt(const Trial& trial, Team& team) {
  const Index planned = design_.images(trial);
  Index trained = 0;
  if (ledger_.result(trial) == nullptr) {
    try {
      const Config config = design_.config(trial);
      const Run run = train_or_begin_again(trial, config, team, trained);
      if (ledger_.add(trial, run.record) == nullptr) return false;
      if (trial.stage == Stage::confirm) hand_over(trial, config, run, team);
    } catch (const FolderInUse&) {
      return false;
    }
  }
  // It ended early, or elsewhere.
  images_ -= planned - trained;
  ++runs_done_;
  report();
  return true;
}

void Runner::finish(std::vector<Trial> trials, Index images_later) {
  if (trials.empty()) return;
  stage_ = trials[0].stage;
  runs_ = std::ssize(trials);
  const auto finished = [this](const Trial& trial) { return ledger_.result(trial) != nullptr; };
  runs_done_ = static_cast<Index>(std::erase_if(trials, finished));
  images_ = images_done_ + images_later;
  for (const Trial& trial : trials) images_ += design_.images(trial);

  const int at_once = runs_that_fit(design_, trials, team_.workers(), memory_);
  while (!trials.empty() && !stopped()) {
    std::vector<Trial> put_off;
    std::mutex put_off_mutex;
    const auto work = [&](Index index, Team& team) {
      if (stopped() || attempt(trials[index], team)) return;
      const std::lock_guard guard(put_off_mutex);
      put_off.push_back(trials[index]);
    };
    const int lanes = static_cast<int>(std::min<Index>(at_once, std::ssize(trials)));
    const int each = threads_that_fit(design_, trials, team_.workers() / lanes, memory_ / lanes);
    side_by_side(team_, {lanes, each}, std::ssize(trials), work);
    // If their process dies, its locks go, and a later pass takes them over.
    trials = std::move(put_off);
    if (!trials.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace convnet
