#include "sweep/comparisons.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "sweep/conclusions.h"
#include "sweep/grid.h"
#include "sweep/statistics.h"

namespace convnet {
namespace {

/// All pairs of ten arms. For more, leads by epoch would be most of summary.json.
constexpr std::size_t most_pairs_by_epoch = 45;

/// Two arms, by their places, with a - b for each seed or fold that both have.
struct Pairing {
  std::size_t a = 0;
  std::size_t b = 0;
  UnitMeans differences;
  bool any_failed = false;
  bool independent = true;

  PairedScores scores() const { return {differences.values(), any_failed, independent}; }
};

Pairing pair_runs(const Summary& summary, std::size_t first, std::size_t second) {
  const ArmSummary& a = summary.arms[first];
  const ArmSummary& b = summary.arms[second];
  Pairing pair{.a = first, .b = second, .independent = !a.repeated && !b.repeated};
  const auto place = [](const SeedResult& run) { return std::pair(run.seed, run.fold); };
  for (const SeedResult& run : a.runs) {
    const auto other = std::ranges::lower_bound(b.runs, place(run), {}, place);
    if (other == b.runs.end() || place(*other) != place(run)) continue;
    // Which class a dead network names is no merit.
    const bool tie = run.failed && other->failed;
    pair.differences.add(summary.unit_of(run),
                         tie ? 0 : summary.score_of(run) - summary.score_of(*other));
    pair.any_failed = pair.any_failed || run.failed || other->failed;
  }
  return pair;
}

/// The tests' error rates hold for one look, at the planned number of seeds.
void withhold_until_complete(const Summary& summary, Comparison& comparison) {
  if (summary.complete || comparison.verdict == Verdict::none) return;
  comparison.verdict = Verdict::inconclusive;
  comparison.seeds_needed.reset();
}

std::vector<Comparison> pairs_within_cells(const Summary& summary) {
  const std::vector<Axis>& varied = summary.varied;
  const auto place = std::ranges::find(varied, summary.compare, &Axis::key) - varied.begin();
  const std::size_t values = varied[place].values.size();
  const std::size_t stride = stride_of(varied, summary.compare);
  std::vector<Axis> others = varied;
  others.erase(others.begin() + place);
  const PointNamer name_of(others);
  std::vector<Comparison> pairs;
  for (std::size_t a = 0; a < summary.arms.size(); ++a) {
    GridPoint cell = summary.arms[a].settings;
    cell.erase(cell.begin() + place);
    for (std::size_t step = 1; a / stride % values + step < values; ++step) {
      pairs.push_back({.a = summary.arms[a].name,
                       .b = summary.arms[a + step * stride].name,
                       .cell = name_of(cell)});
    }
  }
  return pairs;
}

/// The cells' differences for the seeds that they all have; none if there is no such seed.
std::vector<PairedScores> on_common_seeds(const std::vector<const Pairing*>& cells) {
  if (cells.empty()) return {};
  std::vector<std::uint64_t> units = cells.front()->differences.units();
  for (const Pairing* cell : cells) {
    std::erase_if(units, [&](std::uint64_t unit) { return !cell->differences.has(unit); });
  }
  std::vector<PairedScores> scores;
  for (std::size_t i = 0; i < cells.size() && !units.empty(); ++i) {
    PairedScores& cell = scores.emplace_back(PairedScores{.any_failed = cells[i]->any_failed});
    for (const std::uint64_t unit : units) {
      cell.differences.push_back(cells[i]->differences.at(unit));
    }
  }
  return scores;
}

/// Counts the `cells` of one pair of values, which are places among the comparisons. Returns what
/// is to be tested; nothing if the effect has its verdict already, or no seed yet.
std::optional<PairedScores> pool_cells(const Summary& summary, std::span<const Pairing> pairings,
                                       std::span<const std::size_t> cells, Effect& effect) {
  std::vector<const Pairing*> usable;
  Index failed = 0;
  for (const std::size_t place : cells) {
    const Comparison& cell = summary.comparisons[place];
    failed += cell.verdict == Verdict::failed ? 1 : 0;
    if (!has_test(cell)) continue;
    usable.push_back(&pairings[place]);
    const double lead = summary.metric.gain(cell.difference);
    if (lead != 0) ++(lead > 0 ? effect.cells_won : effect.cells_lost);
  }
  effect.cells = std::ssize(usable);
  effect.cells_left_out = std::ssize(cells) - effect.cells;
  if (2 * failed > std::ssize(cells) || usable.empty()) {
    effect.verdict = failed > 0 ? Verdict::failed : Verdict::none;
    return std::nullopt;
  }
  const std::vector<PairedScores> scores = on_common_seeds(usable);
  if (scores.empty()) return std::nullopt;
  effect.interaction_p = interaction_p(scores, summary.folds);
  effect.cells_disagree = summary.complete && effect.interaction_p.value_or(1) < significance &&
                          effect.cells_won > 0 && effect.cells_lost > 0;
  return pooled(scores);
}

/// The effects are a family of their own: they answer the plan's question, and the cells explain.
std::vector<Effect> effects_of(const Summary& summary, std::span<const Pairing> pairings) {
  const auto axis = std::ranges::find(summary.varied, summary.compare, &Axis::key);
  if (axis == summary.varied.end()) return {};
  const std::size_t stride = stride_of(summary.varied, axis->key);
  const auto value_of = [&](std::size_t arm) { return arm / stride % axis->values.size(); };
  std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> cells;
  for (std::size_t i = 0; i < pairings.size(); ++i) {
    cells[{value_of(pairings[i].a), value_of(pairings[i].b)}].push_back(i);
  }

  std::vector<Effect> effects;
  std::vector<PairedScores> family;
  std::vector<std::size_t> tested;
  for (const auto& [values, places] : cells) {
    Effect effect;
    effect.key = axis->key;
    effect.a = axis->values[values.first];
    effect.b = axis->values[values.second];
    if (auto scores = pool_cells(summary, pairings, places, effect)) {
      family.push_back(std::move(*scores));
      tested.push_back(effects.size());
    } else if (has_test(effect)) {
      continue;
    }
    effects.push_back(std::move(effect));
  }
  std::vector<Comparison> results =
      compare_pairs(family, summary.margin, summary.metric, summary.folds);
  for (std::size_t i = 0; i < results.size(); ++i) {
    Comparison& effect = effects[tested[i]];
    results[i].a = effect.a;
    results[i].b = effect.b;
    effect = std::move(results[i]);
    withhold_until_complete(summary, effect);
  }
  for (Effect& effect : effects) {
    // Opposite leads that cancel are no sign that the choice does not matter.
    if (effect.cells_disagree && effect.verdict == Verdict::equivalent) {
      effect.verdict = Verdict::inconclusive;
    }
    effect.conclusion = conclusion_of(summary, effect);
  }
  return effects;
}

}  // namespace

std::vector<Comparison> pairs_to_compare(Compare which, const Summary& summary) {
  if (which == Compare::none) return {};
  if (which == Compare::key) return pairs_within_cells(summary);
  const std::vector<ArmSummary>& arms = summary.arms;
  std::vector<Comparison> pairs;
  std::set<const ArmSummary*> followers;
  for (auto a = arms.begin(); a != arms.end(); ++a) {
    if (which == Compare::first && followers.contains(&*a)) continue;
    for (auto b = a + 1; b != arms.end(); ++b) {
      if (a->reseed != b->reseed || a->data_set != b->data_set) continue;
      followers.insert(&*b);
      pairs.push_back({.a = a->name, .b = b->name});
    }
  }
  return pairs;
}

void compare_arms(Summary& summary, std::span<const ArmCurves> curves) {
  std::map<std::string_view, std::size_t> place_of;
  for (const ArmSummary& arm : summary.arms) place_of.emplace(arm.name, place_of.size());
  std::vector<Pairing> pairings;
  std::vector<PairedScores> family;
  std::vector<std::string> cells;
  for (const Comparison& wanted : summary.comparisons) {
    Pairing pair = pair_runs(summary, place_of.at(wanted.a), place_of.at(wanted.b));
    if (pair.differences.empty()) continue;
    family.push_back(pair.scores());
    pairings.push_back(std::move(pair));
    cells.push_back(wanted.cell);
  }

  summary.comparisons = compare_pairs(family, summary.margin, summary.metric, summary.folds);
  for (std::size_t i = 0; i < pairings.size(); ++i) {
    const ArmSummary& a = summary.arms[pairings[i].a];
    const ArmSummary& b = summary.arms[pairings[i].b];
    Comparison& comparison = summary.comparisons[i];
    comparison.a = a.name;
    comparison.b = b.name;
    comparison.cell = cells[i];
    withhold_until_complete(summary, comparison);
    if (summary.mostly_failed(a) || summary.mostly_failed(b)) {
      comparison.verdict = Verdict::failed;
      comparison.seeds_needed.reset();
    }
    if (has_test(comparison) && pairings.size() <= most_pairs_by_epoch) {
      comparison.by_epoch = lead_by_epoch(summary, curves[pairings[i].a], curves[pairings[i].b]);
    }
    comparison.conclusion = conclusion_of(summary, comparison, a, b);
  }
  summary.effects = effects_of(summary, pairings);
}

}  // namespace convnet
