#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sweep/summary.h"

// Estimates and tests. Intervals are 95% and tests two-sided.
namespace convnet {

constexpr double significance = 0.05;

Spread spread_of(std::span<const double> values);
/// The same for values that lie between two limits, which the intervals then do not pass. If each
/// comes from one of so many `folds`, the mean's interval allows for their shared training data.
Spread spread_within(std::span<const double> values, Interval limits, int folds = 0);
/// The runs' mean of each figure on one part; empty unless every run has it.
Figures mean_figures(std::span<const SeedResult> runs, Figures SeedResult::* part);
/// Pearson's. Empty with fewer than three pairs, or if either side is constant.
std::optional<double> correlation_of(std::span<const double> x, std::span<const double> y);
/// Holm's adjustment, in the order given.
std::vector<double> holm_adjusted(std::span<const double> p);

/// Values that are averaged within each seed or fold.
class UnitMeans {
 public:
  void add(std::uint64_t unit, double value);

  bool empty() const { return sums_.empty(); }
  bool has(std::uint64_t unit) const { return sums_.contains(unit); }
  double at(std::uint64_t unit) const;
  /// Both in the order of the units.
  std::vector<std::uint64_t> units() const;
  std::vector<double> values() const;

 private:
  /// With their counts.
  std::map<std::uint64_t, std::pair<double, double>> sums_;
};

/// Two arms' scores on the seeds, or the folds, that both have finished.
struct PairedScores {
  /// a - b; at least one.
  std::vector<double> differences;
  bool any_failed = false;
  bool independent = true;
};

/// Tests each pair and judges them as one family. The arms' names and the conclusions are left to
/// the caller. The t test gives way to the sign test when the differences have no spread, which
/// leaves t undefined, and without folds when a run has failed. Pairs that are not independent get
/// no test.
std::vector<Comparison> compare_pairs(std::span<const PairedScores> pairs, double margin,
                                      Metric metric = {}, int folds = 0);

// In these two, each cell has a difference for the same seeds, in the same order. One seed's runs
// in different cells start from the same numbers, so the seed is the unit, never the run.

/// Each seed's mean over the cells.
PairedScores pooled(std::span<const PairedScores> cells);

/// The p value of all cells having the same difference: each is tested against the mean of the
/// others, with Bonferroni's correction. Unlike an F test, that lets their spreads differ. Empty
/// with fewer than two cells or seeds.
std::optional<double> interaction_p(std::span<const PairedScores> cells, int folds = 0);

}  // namespace convnet
