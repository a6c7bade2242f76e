#include <algorithm>
#include <atomic>
#include <numeric>
#include <optional>

#include "convnet/model/build.h"
#include "convnet/train/run.h"
#include "core/stopwatch.h"
#include "sweep/runner.h"
#include "sweep/side_by_side.h"

namespace convnet {
namespace {

constexpr Index most_probes = 8;
constexpr double probe_seconds = 0.15;

/// In training samples. Scoring one costs about a third as much.
double effort_of(const Design& design, const Trial& trial) {
  const int epochs = design.epochs(trial);
  const RunData& data = design.data(trial);
  const Index scored =
      epochs * data.validation.size() + (design.scores_test(trial) ? data.test.size() : 0);
  return static_cast<double>(epochs * data.train.size()) + static_cast<double>(scored) / 3 + 1;
}

/// The seconds that the whole run would take on one worker.
double probe_trial(const Design& design, const Trial& trial, Team& alone) {
  Config config = design.config(trial);
  // A run that diverges at once would tell nothing of the others.
  config.recipe.learning_rate = std::min(config.recipe.learning_rate, 1e-6);
  const Stopwatch clock;
  std::atomic<bool> enough = false;
  RunOptions options{.score_test = false, .stop = &enough};
  options.on_progress = [&](const RunProgress& /*now*/) {
    enough = clock.seconds() > probe_seconds;
  };
  const RunRecord record = train(config, design.data(trial), alone, options).record;
  if (record.finished() || record.train_images_per_second <= 0) return clock.seconds();
  return clock.seconds() - record.train_seconds +
         effort_of(design, trial) / record.train_images_per_second;
}

}  // namespace

double estimate_trials(const Design& design, const std::vector<Trial>& trials, int at_once,
                       Team& team) {
  // The trials are grouped by cost, and one of each group stands for the rest.
  std::vector<std::pair<double, const Trial*>> costs;
  for (const Trial& trial : trials) {
    const Config config = design.config(trial);
    const RunData& data = design.data(trial);
    const Index each = multiply_adds(build_architecture(config, data.shape(), data.classes()));
    costs.emplace_back(effort_of(design, trial) * static_cast<double>(each), &trial);
  }
  std::ranges::stable_sort(costs, {},
                           [](const auto& it) { return std::pair(it.first, it.second->arm); });

  const Index count = std::ssize(costs);
  std::vector<double> seconds(std::min(count, most_probes));
  const Index groups = std::ssize(seconds);
  side_by_side(team, {at_once}, groups, [&](Index group, Team& alone) {
    const Index begin = group * count / groups;
    const Index end = (group + 1) * count / groups;
    const auto& [cost, trial] = costs[(begin + end) / 2];
    const double rate = probe_trial(design, *trial, alone) / cost;
    for (Index i = begin; i < end; ++i) seconds[group] += rate * costs[i].first;
  });
  const Index workers = std::clamp<Index>(count, 1, at_once);
  return std::reduce(seconds.begin(), seconds.end()) / static_cast<double>(workers);
}

}  // namespace convnet
