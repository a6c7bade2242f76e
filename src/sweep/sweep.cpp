#include "sweep/sweep.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <optional>
#include <utility>

#include <fmt/ranges.h>

#include "config/values.h"
#include "convnet/core/error.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "io/file.h"
#include "sweep/results.h"
#include "sweep/runner.h"
#include "sweep/side_by_side.h"
#include "sweep/sole_use.h"
#include "sweep/tuning.h"

namespace convnet {
namespace {

std::vector<Trial> share_of(std::vector<Trial> trials, Shard shard) {
  std::erase_if(trials, [&](const Trial& it) { return it.ticket % shard.count != shard.index; });
  return trials;
}

/// Finals could change the settings with which confirmation has begun.
Plan as_begun(Plan plan, const std::filesystem::path& folder) {
  if (!plan.names_finalists && predates_finalists(folder)) plan.finalists = 0;
  return plan;
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) {
    throw InputError("--shard {}: expected I/N, such as 2/8 for the second of eight", text);
  }
  const std::string place = fmt::format("--shard {}", text);
  const Index count =
      parse_integer({"N", std::string(text.substr(slash + 1)), place}, 1, max_sweep_runs);
  const Index number = parse_integer({"I", std::string(text.substr(0, slash)), place}, 0, count);
  return {(number + count - 1) % count, count};
}

std::string workload_line(const Plan& plan, const Workload& work) {
  const Index runs = work.tune + work.confirm;
  const Index finished = runs - work.tune_left - work.confirm_left;
  return fmt::format(
      "{}: {} ({}{} x {}){}", plan.name, counted(runs, "run"),
      work.tune > 0 ? fmt::format("{} to tune, then ", with_commas(work.tune)) : "",
      counted(std::ssize(plan.arms), "arm"), counted(plan.seeds, "seed"),
      finished > 0 ? fmt::format(", {} already finished", with_commas(finished)) : "");
}

struct Sweep::State {
  State(Plan plan, std::filesystem::path folder, Team& team,
        const std::function<void(Index, Index)>& loading)
      : team(team),
        design(as_begun(std::move(plan), folder), team, loading),
        ledger(design, std::move(folder)) {}

  /// Stands in for what tuning has yet to choose.
  GridPoint middle_candidate() const {
    GridPoint middle;
    for (const Axis& axis : design.plan().tuned) {
      middle.push_back({axis.key, axis.values[axis.values.size() / 2]});
    }
    return middle;
  }

  std::vector<Trial> confirmation(const Tuning& tuning) const {
    if (tuning.ended()) return design.confirmation_trials(tuning.chosen);
    return design.confirmation_trials(std::vector(design.plan().arms.size(), middle_candidate()));
  }

  /// Stand-ins for the finals, until those begin.
  std::vector<Trial> finals_to_come(const Tuning& tuning) const {
    std::vector<Entrant> finalists;
    for (std::size_t arm = 0; tuning.finals == 0 && arm < design.plan().arms.size(); ++arm) {
      finalists.insert(finalists.end(), design.plan().finalists, {arm, middle_candidate()});
    }
    return design.final_trials(finalists);
  }

  std::vector<Trial> unfinished(std::vector<Trial> trials) {
    std::erase_if(trials, [this](const Trial& trial) { return ledger.result(trial) != nullptr; });
    return trials;
  }

  std::vector<Trial> trials_left(const Tuning& tuning) {
    std::vector<Trial> trials = confirmation(tuning);
    if (!tuning.ended()) {
      trials.insert(trials.begin(), tuning.rounds.back().begin(), tuning.rounds.back().end());
      std::ranges::copy(finals_to_come(tuning), std::back_inserter(trials));
    }
    return unfinished(std::move(trials));
  }

  Summary publish(Team& workers, const std::function<void(const Summary&)>& then) {
    // Reading under the lock too means that the last writer has seen every run.
    const FolderLock held = ledger.lock();
    const Tuning tuning = review_tuning(design, ledger);
    const Results results = gather_results(design, ledger, tuning, workers);
    const std::filesystem::path& folder = ledger.folder();
    write_file(folder / runs_file_name, results.runs_csv);
    write_file(folder / markdown_file_name, to_markdown(results.summary));
    write_file(folder / latex_file_name, to_latex(results.summary));
    write_file(folder / summary_file_name, to_json_text(results.summary));
    if (then) then(results.summary);
    return results.summary;
  }

  /// Keeps the results fresh, in at most a hundredth of one worker's time.
  void publish_if_due() {
    const std::unique_lock guard(publishing, std::try_to_lock);
    const double start = clock.seconds();
    if (!guard || start < due_at) return;
    Team alone(1);
    publish(alone, {});
    due_at = start + std::max(shortest_gap, 100 * (clock.seconds() - start));
  }

  static constexpr double shortest_gap = 10;

  Team& team;
  Design design;
  Ledger ledger;
  std::mutex publishing;
  Stopwatch clock;
  double due_at = shortest_gap;
};

Sweep::Sweep(Plan plan, std::filesystem::path folder, Team& team,
             const std::function<void(Index, Index)>& loading)
    : state_(std::make_unique<State>(std::move(plan), std::move(folder), team, loading)) {}

Sweep::~Sweep() = default;

const Plan& Sweep::plan() const { return state_->design.plan(); }

const std::filesystem::path& Sweep::folder() const { return state_->ledger.folder(); }

std::vector<const RunData*> Sweep::data() const {
  std::vector<const RunData*> distinct;
  for (std::size_t arm = 0; arm < plan().arms.size(); ++arm) {
    const RunData* data = &state_->design.data(arm);
    if (std::ranges::count(distinct, data) == 0) distinct.push_back(data);
  }
  return distinct;
}

Workload Sweep::workload() {
  const Tuning tuning = review_tuning(state_->design, state_->ledger);
  Workload workload{.tune = std::ssize(state_->finals_to_come(tuning)),
                    .confirm = std::ssize(plan().arms) * plan().seeds};
  for (const auto& round : tuning.rounds) workload.tune += std::ssize(round);
  for (const Trial& trial : state_->trials_left(tuning)) {
    ++(trial.stage == Stage::tune ? workload.tune_left : workload.confirm_left);
  }
  return workload;
}

int Sweep::runs_at_once(Index memory) {
  const Tuning tuning = review_tuning(state_->design, state_->ledger);
  return runs_that_fit(state_->design, state_->trials_left(tuning), state_->team.workers(), memory);
}

double Sweep::estimate_seconds() {
  const Tuning tuning = review_tuning(state_->design, state_->ledger);
  return estimate_trials(state_->design, state_->trials_left(tuning), runs_at_once(), state_->team);
}

void Sweep::claim_folder(bool in_shards) {
  Ledger& ledger = state_->ledger;
  if (in_shards && !ledger.has_locks()) {
    throw InputError(
        "{} is on a file system without locks (flock), where shards would spoil one another's "
        "runs. Choose an --out elsewhere, or run the sweep as one process",
        ledger.folder().string());
  }
  ledger.claim();
}

void Sweep::run(const SweepOptions& options) {
  State& state = *state_;
  const int at_once = runs_at_once();
  claim_folder(options.shard.count > 1);
  std::optional<SoleUse> sole_use;
  if (!state.ledger.has_locks()) sole_use.emplace(state.ledger.folder());
  Runner runner(state.design, state.ledger, state.team, options, [&] {
    if (options.publish_meanwhile) state.publish_if_due();
  });
  if (at_once < state.team.workers()) {
    runner.note(fmt::format("memory has room for only {} at once", counted(at_once, "run")));
  }
  const bool confirms = options.last_stage == Stage::confirm;

  Tuning tuning = review_tuning(state.design, state.ledger);
  for (; !tuning.ended() && !runner.stopped(); tuning = review_tuning(state.design, state.ledger)) {
    const std::string runs = counted(std::ssize(tuning.rounds.back()), "run");
    if (tuning.finals > 1) {
      runner.note("each finalist of an arm has failed at times, so others get " + runs);
    } else if (tuning.finals == 0 && tuning.rounds.size() > 1) {
      runner.note("a winner is at the edge of the grid, so it grows by " + runs);
    }
    Index later = 0;
    for (const Trial& trial : share_of(state.finals_to_come(tuning), options.shard)) {
      later += state.design.images(trial);
    }
    for (const Trial& trial : share_of(state.confirmation(tuning), options.shard)) {
      later += confirms ? state.design.images(trial) : 0;
    }
    // No shard can go on before the round ends, and the others may not have been started yet. So
    // each does its own share, then whatever nobody has begun, from the far end.
    runner.finish(share_of(tuning.rounds.back(), options.shard), later);
    std::vector<Trial> others = state.unfinished(tuning.rounds.back());
    std::ranges::reverse(others);
    runner.finish(std::move(others), later);
  }
  if (!confirms || !tuning.ended()) return;
  const std::vector<Trial> own = share_of(state.confirmation(tuning), options.shard);
  runner.finish(own, 0);
  runner.revisit(own);
}

void Sweep::revisit_runs(const SweepOptions& options) {
  State& state = *state_;
  const Tuning tuning = review_tuning(state.design, state.ledger);
  if (!tuning.ended() || !state.ledger.has_locks()) return;
  Runner(state.design, state.ledger, state.team, options, {}).revisit(state.confirmation(tuning));
}

Summary Sweep::publish(const std::function<void(const Summary&)>& then) {
  claim_folder();
  return state_->publish(state_->team, then);
}

Summary run_sweep(Sweep& sweep, const SweepOptions& options) {
  sweep.run(options);
  return sweep.publish([&](const Summary& summary) {
    if (options.on_summary) options.on_summary(sweep.folder(), summary);
  });
}

}  // namespace convnet
