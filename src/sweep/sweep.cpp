#include "sweep/sweep.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include <fmt/ranges.h>

#include "config/values.h"
#include "convnet/core/error.h"
#include "core/text.h"
#include "core/ticker.h"
#include "io/file.h"
#include "sweep/catch_up.h"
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
  const std::optional<Fingerprint> begun = read_fingerprint(folder);
  if (!plan.names_finalists && begun && begun->predates_finalists) plan.finalists = 0;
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
      "{}: {} ({}{} x {}{}){}", plan.name, counted(runs, "run"),
      work.tune > 0 ? fmt::format("{} to tune, then ", with_commas(work.tune)) : "",
      counted(std::ssize(plan.arms), "arm"), counted(plan.seeds, "seed"),
      plan.folds > 0 ? " x " + counted(plan.folds, "fold") : "",
      finished > 0 ? fmt::format(", {} already finished", with_commas(finished)) : "");
}

struct Sweep::State {
  State(Plan plan, std::filesystem::path folder, Team& team,
        const std::function<void(Index, Index)>& loading, std::shared_ptr<const Arrays> arrays)
      : team(team),
        design(as_begun(std::move(plan), folder), team, loading, std::move(arrays)),
        ledger(design, std::move(folder)) {}

  std::vector<Trial> confirmation(const Tuning& tuning) const {
    return ledger.placed(design.confirmation_trials(tuning.chosen));
  }

  std::vector<Trial> unfinished(std::vector<Trial> trials) {
    std::erase_if(trials, [this](const Trial& trial) { return ledger.result(trial) != nullptr; });
    return trials;
  }

  /// As far as it can be foreseen.
  std::vector<Trial> every_run() {
    const Tuning foreseen = foresee_tuning(design, ledger);
    std::vector<Trial> trials = foreseen.runs();
    std::ranges::move(confirmation(foreseen), std::back_inserter(trials));
    return trials;
  }

  /// The training samples of a shard's work after the first `rounds` of tuning.
  Index images_after(std::size_t rounds, const SweepOptions& options) {
    const Tuning foreseen = foresee_tuning(design, ledger);
    Index images = 0;
    const auto count = [&](const std::vector<Trial>& trials) {
      for (const Trial& it : unfinished(share_of(trials, options.shard)))
        images += design.images(it);
    };
    for (; rounds < foreseen.rounds.size(); ++rounds) count(foreseen.rounds[rounds].trials);
    if (options.last_stage == Stage::confirm) count(confirmation(foreseen));
    return images;
  }

  Summary publish(Team& workers, const SweepOptions& options, bool going) {
    // Reading under the lock too means that the last writer has seen every run.
    const FolderLock held = ledger.lock();
    const Tuning tuning = review_tuning(design, ledger);
    Results results = gather_results(design, ledger, tuning, workers);
    const std::filesystem::path& folder = ledger.folder();
    results.summary.going =
        !results.summary.complete && (going || has_run_under_way(results.summary, folder));
    if (results.summary.complete) remove(folder / resume_file_name);
    write_file(folder / runs_file_name, results.runs_csv);
    if (design.plan().folds > 0) {
      write_file(folder / suspects_file_name, results.suspects.csv);
      write_file(folder / suspect_pictures_file_name,
                 encode_safetensors(results.suspects.pictures));
    }
    write_file(folder / markdown_file_name, to_markdown(results.summary));
    write_file(folder / latex_file_name, to_latex(results.summary));
    write_file(folder / summary_file_name, to_json_text(results.summary));
    if (options.on_summary) options.on_summary(folder, results.summary);
    return results.summary;
  }

  /// At once, so that the folder tells what is left however soon the process is killed, and then
  /// for as long as the result lives.
  std::unique_ptr<Ticker> keep_publishing(const SweepOptions& options) {
    if (!options.publish_meanwhile) return nullptr;
    publish(team, options, /*going=*/true);
    return std::make_unique<Ticker>([this, &options] {
      Team alone(1);
      publish(alone, options, /*going=*/true);
    });
  }

  Team& team;
  Design design;
  Ledger ledger;
};

Sweep::Sweep(Plan plan, std::filesystem::path folder, Team& team,
             const std::function<void(Index, Index)>& loading, std::shared_ptr<const Arrays> arrays)
    : state_(std::make_unique<State>(std::move(plan), std::move(folder), team, loading,
                                     std::move(arrays))) {}

Sweep::~Sweep() = default;

const Plan& Sweep::plan() const { return state_->design.plan(); }

const std::filesystem::path& Sweep::folder() const { return state_->ledger.folder(); }

std::vector<const RunData*> Sweep::data() const {
  std::vector<const RunData*> distinct;
  for (std::size_t arm = 0; arm < plan().arms.size(); ++arm) {
    const RunData* data = &state_->design.data(arm);
    if (!std::ranges::contains(distinct, data)) distinct.push_back(data);
  }
  return distinct;
}

std::string Sweep::growth() const { return state_->ledger.growth(); }

Workload Sweep::workload() {
  Workload work;
  for (const Trial& trial : state_->every_run()) {
    const bool tunes = trial.stage == Stage::tune;
    ++(tunes ? work.tune : work.confirm);
    if (state_->ledger.result(trial) == nullptr) ++(tunes ? work.tune_left : work.confirm_left);
  }
  return work;
}

int Sweep::runs_at_once(Index memory) {
  return runs_that_fit(state_->design, state_->unfinished(state_->every_run()),
                       state_->team.workers(), memory);
}

double Sweep::estimate_seconds() {
  return estimate_trials(state_->design, state_->unfinished(state_->every_run()), runs_at_once(),
                         state_->team);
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
  Runner runner(state.design, state.ledger, state.team, options);
  if (at_once < state.team.workers()) {
    runner.note(fmt::format("memory has room for only {} at once", counted(at_once, "run")));
  }
  const bool confirms = options.last_stage == Stage::confirm;

  Tuning tuning = review_tuning(state.design, state.ledger);
  std::unique_ptr<Ticker> publisher = tuning.ended() ? nullptr : state.keep_publishing(options);
  for (; !tuning.ended() && !runner.stopped(); tuning = review_tuning(state.design, state.ledger)) {
    const TuningRound& round = tuning.rounds.back();
    if (!round.reason.empty()) runner.note(round.reason);
    const Index later = state.images_after(tuning.rounds.size(), options);
    // No shard can go on before the round ends, and the others may not have been started yet. So
    // each does its own share, then whatever nobody has begun, from the far end.
    runner.finish(share_of(round.trials, options.shard), later);
    std::vector<Trial> others = state.unfinished(round.trials);
    std::ranges::reverse(others);
    runner.finish(std::move(others), later);
  }
  if (!confirms || !tuning.ended()) return;
  const std::vector<Trial> own = share_of(state.confirmation(tuning), options.shard);
  publisher.reset();
  if (!state.unfinished(own).empty()) publisher = state.keep_publishing(options);
  runner.finish(own, 0);
  runner.revisit(own);
}

void Sweep::revisit_runs(const SweepOptions& options) {
  State& state = *state_;
  const Tuning tuning = review_tuning(state.design, state.ledger);
  if (!tuning.ended() || !state.ledger.has_locks()) return;
  Runner(state.design, state.ledger, state.team, options).revisit(state.confirmation(tuning));
}

Summary Sweep::publish(const SweepOptions& options) {
  claim_folder();
  return state_->publish(state_->team, options, /*going=*/false);
}

Summary run_sweep(Sweep& sweep, const SweepOptions& options) {
  sweep.run(options);
  return sweep.publish(options);
}

}  // namespace convnet
