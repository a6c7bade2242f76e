#include "sweep/tuning.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "core/text.h"
#include "sweep/ranges.h"
#include "sweep/statistics.h"

namespace convnet {
namespace {

/// Drawn candidates are halved after each of these shares of their epochs but the last. Sooner
/// would favour low rates, which lead at first under a schedule that anneals.
constexpr int stretches = 3;

/// `axes` with a further value wherever `winner` is at an edge of `tried`. False if it is at none.
bool extend_past(const GridPoint& winner, const Design& design, const std::vector<Axis>& tried,
                 std::vector<Axis>& axes) {
  bool at_edge = false;
  for (std::size_t i = 0; i < tried.size(); ++i) {
    const auto value = value_beyond(tried[i], winner[i].value);
    if (!value) continue;
    if (!std::ranges::contains(axes[i].values, *value)) {
      // It must go with every value of the other keys.
      std::vector<Axis> slice = axes;
      slice[i].values = {*value};
      const auto allowed = [&](const GridPoint& point) { return design.allows(point); };
      if (!std::ranges::all_of(grid_points(slice), allowed)) continue;
      axes[i].values.push_back(*value);
    }
    at_edge = true;
  }
  return at_edge;
}

std::vector<GridPoint> points_added(const std::vector<Axis>& tried, const std::vector<Axis>& axes) {
  std::vector<GridPoint> points = grid_points(axes);
  std::erase_if(points, [&](const GridPoint& point) {
    return std::ranges::equal(point, tried, [](const Setting& setting, const Axis& axis) {
      return std::ranges::contains(axis.values, setting.value);
    });
  });
  return points;
}

/// Goes through tuning's rounds. Each step is false if it must wait for a run.
class TuningReview {
 public:
  TuningReview(const Design& design, Ledger& ledger, bool waits)
      : design_(design), plan_(design.plan()), ledger_(ledger), waits_(waits), tried_(plan_.tuned) {
    tuning_.candidates.resize(plan_.arms.size());
    tuning_.at_edge.resize(plan_.arms.size());
  }

  Tuning result() && {
    if (plan_.tuned.empty()) {
      tuning_.chosen.resize(plan_.arms.size());
    } else if ((plan_.trials > 0 ? search_ranges() : search_grid()) && hold_finals()) {
      for (std::size_t arm = 0; arm < plan_.arms.size(); ++arm) choose(arm);
    }
    return std::move(tuning_);
  }

 private:
  /// Who takes part in a round: an arm, and a place among its candidates.
  using Field = std::vector<std::pair<std::size_t, std::size_t>>;

  std::vector<Entrant> entrants_of(const Field& field) const {
    std::vector<Entrant> entrants;
    for (const auto& [arm, place] : field) {
      entrants.push_back({arm, tuning_.candidates[arm][place].settings});
    }
    return entrants;
  }

  Field enter(const std::vector<GridPoint>& points, int extension) {
    Field field;
    for (const GridPoint& point : points) {
      for (std::size_t arm = 0; arm < plan_.arms.size(); ++arm) {
        field.emplace_back(arm, tuning_.candidates[arm].size());
        tuning_.candidates[arm].push_back({.settings = point, .round = extension});
      }
    }
    return field;
  }

  /// Adds the round's runs so far to their candidates'.
  bool hold_round(const Field& field, std::vector<Trial> trials, std::string reason = {}) {
    trials = ledger_.placed(std::move(trials));
    bool finished = true;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const auto [arm, place] = field[i % field.size()];
      const TrialResult* result = ledger_.result(trials[i]);
      finished = finished && result != nullptr;
      if (result != nullptr) tuning_.candidates[arm][place].runs.push_back(*result);
    }
    for (const auto& [arm, place] : field) {
      Candidate& candidate = tuning_.candidates[arm][place];
      candidate.failed = std::ranges::count(candidate.runs, true, &SeedResult::failed);
      candidate.validation = mean_figures(candidate.runs, &SeedResult::validation);
    }
    tuning_.rounds.push_back({std::move(trials), std::move(reason)});
    return finished || !waits_;
  }

  /// Means that differ by rounding alone are equal.
  double merit_of(const Figures& means) const {
    const std::optional<double> mean = means[plan_.metric.figure];
    return mean ? std::round(plan_.metric.gain(*mean) * 1e12)
                : -std::numeric_limits<double>::infinity();
  }

  /// The places of an arm's finalists, or of the others that have not been dropped, from the best.
  std::vector<std::size_t> ranking(std::size_t arm, bool finalists = false) const {
    const std::vector<Candidate>& candidates = tuning_.candidates[arm];
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < candidates.size(); ++place) {
      const Candidate& it = candidates[place];
      if (it.finalist == finalists && !it.dropped_after) places.push_back(place);
    }
    std::ranges::stable_sort(places, {}, [&](std::size_t place) {
      const Candidate& it = candidates[place];
      return std::pair(plan_.finalists > 0 ? it.failed : 0, -merit_of(it.validation));
    });
    return places;
  }

  /// Null if there is none.
  Candidate* best_of(std::size_t arm, bool finalists = false) {
    const std::vector<std::size_t> places = ranking(arm, finalists);
    return places.empty() ? nullptr : &tuning_.candidates[arm][places.front()];
  }

  /// Grows the grid for as long as it should and may.
  bool search_grid() {
    const Index each = plan_.tune_seeds * plan_.runs_per_seed();
    const auto finished = [&](const Candidate& it) { return std::ssize(it.runs) == each; };
    std::vector<GridPoint> points = plan_.candidates;
    for (int extension = 0;; ++extension) {
      const Field field = enter(points, extension);
      const std::string reason = "a winner is at the edge of the grid, so it grows by " +
                                 counted(std::ssize(field) * each, "run");
      if (!hold_round(field, design_.tuning_trials(entrants_of(field)),
                      extension > 0 ? reason : "")) {
        return false;
      }
      std::vector<Axis> axes = tried_;
      for (std::size_t arm = 0; arm < plan_.arms.size(); ++arm) {
        if (!std::ranges::all_of(tuning_.candidates[arm], finished)) continue;
        extend_past(best_of(arm)->settings, design_, tried_, axes);
      }
      const double runs = grid_size(axes) * static_cast<double>(each * std::ssize(plan_.arms));
      if (grid_size(axes) == grid_size(tried_) || extension == plan_.extensions ||
          runs > max_sweep_runs) {
        return true;
      }
      points = points_added(tried_, axes);
      tried_ = std::move(axes);
    }
  }

  /// Drops the worse half of each arm's candidates, and returns the others.
  Field halve(const Field& field, const std::vector<Trial>& paused, std::size_t keep) {
    std::map<Field::value_type, int> epochs;
    for (std::size_t i = 0; i < field.size(); ++i) epochs[field[i]] = design_.epochs(paused[i]);
    for (std::size_t arm = 0; arm < plan_.arms.size(); ++arm) {
      const std::vector<std::size_t> places = ranking(arm);
      for (std::size_t rank = 0; rank < places.size(); ++rank) {
        Candidate& candidate = tuning_.candidates[arm][places[rank]];
        if (rank < keep) {
          candidate = {.settings = candidate.settings};
        } else {
          candidate.dropped_after = epochs.at({arm, places[rank]});
        }
      }
    }
    Field rest = field;
    std::erase_if(rest, [&](const auto& it) {
      return tuning_.candidates[it.first][it.second].dropped_after.has_value();
    });
    return rest;
  }

  /// Successive halving. A paused run keeps its whole schedule, so one that goes on has the bits of
  /// an unbroken one.
  bool search_ranges() {
    Field field = enter(plan_.candidates, 0);
    for (int stretch = 1; plan_.drops && stretch < stretches; ++stretch) {
      const Index left = std::ssize(field) / std::ssize(plan_.arms);
      const Index keep = std::max({ceil_div(left, 2), plan_.finalists, Index{2}});
      std::vector<Trial> trials = design_.tuning_trials(entrants_of(field));
      bool saves_work = false;
      for (Trial& trial : trials) {
        const int epochs = design_.epochs(trial);
        trial.pause_after = static_cast<int>(ceil_div(Index{epochs} * stretch, stretches));
        saves_work = saves_work || trial.pause_after < epochs;
      }
      if (keep >= left || !saves_work) break;
      if (!hold_round(field, trials)) return false;
      field = halve(field, trials, keep);
    }
    return hold_round(field, design_.tuning_trials(entrants_of(field)));
  }

  /// The best rate is often just below one that fails, and a few seeds hide a rare failure. If all
  /// of an arm's finalists fail at times, every arm sends another.
  bool hold_finals() {
    Index runs = 0;
    for (Index each = plan_.finalists; each > 0;) {
      Field field;
      for (Index nth = 0; nth < each; ++nth) {
        for (std::size_t arm = 0; arm < plan_.arms.size(); ++arm) {
          const std::size_t place = field.emplace_back(arm, ranking(arm).front()).second;
          tuning_.candidates[arm][place].finalist = true;
        }
      }
      const std::vector<Trial> trials = design_.final_trials(entrants_of(field));
      const std::string reason = "each finalist of an arm has failed at times, so others get " +
                                 counted(std::ssize(trials), "run");
      if (!hold_round(field, trials, runs > 0 ? reason : "")) return false;
      runs += std::ssize(trials);
      each = 0;
      for (std::size_t arm = 0; runs < max_sweep_runs && arm < plan_.arms.size(); ++arm) {
        const Candidate* next = best_of(arm);
        if (best_of(arm, true)->failed > 0 && next != nullptr && next->failed == 0) each = 1;
      }
    }
    return true;
  }

  /// The best of many looks too good on the pictures that chose it, so `fold` has no say.
  const GridPoint& choice_without(std::size_t arm, int fold) const {
    const auto merit = [&](const Candidate& candidate) {
      std::vector<SeedResult> others = candidate.runs;
      std::erase_if(others, [&](const SeedResult& run) { return run.fold == fold; });
      return merit_of(mean_figures(others, &SeedResult::validation));
    };
    return std::ranges::max_element(tuning_.candidates[arm], {}, merit)->settings;
  }

  bool lies_at_edge(const GridPoint& winner) const {
    std::vector<Axis> axes = tried_;
    if (plan_.trials == 0) return extend_past(winner, design_, tried_, axes);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (axes[i].range && near_end(axes[i], winner[i].value)) return true;
    }
    return false;
  }

  void choose(std::size_t arm) {
    Choice& choice = tuning_.chosen.emplace_back();
    choice.overall = best_of(arm, plan_.finalists > 0)->settings;
    tuning_.at_edge[arm] = lies_at_edge(choice.overall);
    for (int fold = 1; plan_.tunes_by_other_folds() && fold <= plan_.folds; ++fold) {
      choice.by_fold.push_back(choice_without(arm, fold));
    }
  }

  const Design& design_;
  const Plan& plan_;
  Ledger& ledger_;
  bool waits_;
  /// The grid with its extensions.
  std::vector<Axis> tried_;
  Tuning tuning_;
};

}  // namespace

std::vector<Trial> Tuning::runs() const {
  std::vector<Trial> trials;
  std::map<std::pair<std::size_t, std::string>, std::size_t> places;
  for (const TuningRound& round : rounds) {
    for (const Trial& trial : round.trials) {
      const auto [place, fresh] = places.emplace(std::pair(trial.arm, trial.folder), trials.size());
      (fresh ? trials.emplace_back() : trials[place->second]) = trial;
    }
  }
  return trials;
}

Tuning review_tuning(const Design& design, Ledger& ledger) {
  return TuningReview(design, ledger, /*waits=*/true).result();
}

Tuning foresee_tuning(const Design& design, Ledger& ledger) {
  return TuningReview(design, ledger, /*waits=*/false).result();
}

}  // namespace convnet
