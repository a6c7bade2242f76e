#include "sweep/statistics.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include <boost/iterator/counting_iterator.hpp>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>

#include "sweep/plan.h"

namespace convnet {
namespace {

constexpr double wanted_power = 0.8;
/// Accuracies are ratios of counts, so a spread below this is rounding.
constexpr double no_spread = 1e-12;

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The sum of products about the means.
double scatter_of(std::span<const double> x, std::span<const double> y) {
  const double x_mean = mean_of(x);
  const double y_mean = mean_of(y);
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += (x[i] - x_mean) * (y[i] - y_mean);
  return sum;
}

double t_quantile(Index n, double probability) {
  return quantile(boost::math::students_t(static_cast<double>(n - 1)), probability);
}

/// The probability of at most `k` successes in `n` trials.
double at_most(Index k, Index n, double chance = 0.5) {
  return cdf(boost::math::binomial(static_cast<double>(n), chance), static_cast<double>(k));
}

/// By bisection, the first number from `begin` that `holds`, or else `end`.
Index first_where(Index begin, Index end, const auto& holds) {
  using Counter = boost::counting_iterator<Index>;
  return *std::partition_point(Counter(begin), Counter(end), [&](Index n) { return !holds(n); });
}

/// How few successes, at most, make `n` fair trials significant at `level`; -1 if none would.
Index sign_threshold(Index n, double level) {
  return first_where(0, n / 2 + 1, [&](Index k) { return 2 * at_most(k, n) > level; }) - 1;
}

/// The order statistics that the sign test does not reject. There are none below six values.
std::optional<Interval> median_interval(std::vector<double> values) {
  const Index outside = sign_threshold(std::ssize(values), significance);
  if (outside < 0) return std::nullopt;
  std::ranges::sort(values);
  return Interval{values[outside], values[values.size() - 1 - outside]};
}

/// Any two folds' models share most of their training data, so the folds vary less than new data
/// would. Nadeau and Bengio (2003) add the ratio of held-out to training pictures to the usual 1/n.
double standard_error(const Spread& spread, int folds) {
  const double shared = folds > 0 ? 1.0 / (folds - 1) : 0;
  return spread.sd.value_or(0) * std::sqrt(1 / static_cast<double>(spread.n) + shared);
}

Comparison test_pair(const PairedScores& pair, Metric metric, int folds) {
  const Spread spread = spread_within(pair.differences, metric.difference_limits(), folds);
  Comparison result{.n = spread.n};
  for (const double difference : pair.differences) {
    if (difference != 0) ++(metric.gain(difference) > 0 ? result.wins : result.losses);
  }
  if (!pair.independent) {
    result.difference = spread.mean.value_or(0);
    result.verdict = Verdict::none;
  } else if ((pair.any_failed && folds == 0) || spread.sd.value_or(0) == 0) {
    result.test = PairedTest::sign;
    result.difference = spread.median.value_or(0);
    result.ci95 = median_interval(pair.differences);
    result.p = std::min(
        1.0, 2 * at_most(std::min(result.wins, result.losses), result.wins + result.losses));
  } else {
    result.test = folds > 0 ? PairedTest::corrected_t : PairedTest::t;
    result.difference = spread.mean.value_or(0);
    result.ci95 = spread.ci95;
    result.p = 2 * cdf(boost::math::students_t(static_cast<double>(spread.n - 1)),
                       -std::abs(result.difference) / standard_error(spread, folds));
  }
  if (result.ci95) result.bound = std::max(-result.ci95->low, result.ci95->high);
  return result;
}

/// The fewest seeds above `now` that are `enough`, if a sweep may have that many.
std::optional<Index> fewest_seeds(Index now, const auto& enough) {
  const Index found = first_where(now + 1, max_sweep_runs + 1, enough);
  return found > max_sweep_runs ? std::nullopt : std::optional(found);
}

/// Takes what was seen for the truth. `level` is the one that Holm's first step would use.
std::optional<Index> seeds_for_verdict(const Comparison& seen, const PairedScores& pair,
                                       double margin, double level) {
  if (seen.n < 2) return std::nullopt;
  const double size = std::abs(seen.difference);
  if (seen.test == PairedTest::t) {
    const double sd = spread_of(pair.differences).sd.value_or(0);
    return fewest_seeds(seen.n, [&](Index n) {
      const double error = sd / std::sqrt(static_cast<double>(n));
      // Equivalence can fail at either end of the interval.
      const double to_differ = t_quantile(n, 1 - level / 2) + t_quantile(n, wanted_power);
      const double to_match =
          t_quantile(n, 1 - significance / 2) + t_quantile(n, (1 + wanted_power) / 2);
      return to_differ * error <= size || to_match * error <= margin - size;
    });
  }
  // The sign test gives a verdict when few enough pairs lie on the wrong side of a line: of zero
  // for a difference, of both margins for equivalence.
  const auto share = [&](auto on_wrong_side) {
    return static_cast<double>(std::ranges::count_if(pair.differences, on_wrong_side)) /
           static_cast<double>(seen.n);
  };
  const double untied = share([](double it) { return it != 0; });
  const double against =
      std::min(share([](double it) { return it > 0; }), share([](double it) { return it < 0; }));
  const double beyond = std::max(share([&](double it) { return it >= margin; }),
                                 share([&](double it) { return it <= -margin; }));
  const auto few_enough = [](Index n, double chance, double at_level) {
    const Index threshold = sign_threshold(n, at_level);
    return threshold >= 0 && at_most(threshold, n, chance) >= wanted_power;
  };
  return fewest_seeds(seen.n, [&](Index n) {
    return (!pair.any_failed && few_enough(n, beyond, significance)) ||
           (untied > 0 &&
            few_enough(std::llround(untied * static_cast<double>(n)), against / untied, level));
  });
}

}  // namespace

Spread spread_of(std::span<const double> values) {
  Spread spread{.n = std::ssize(values)};
  if (values.empty()) return spread;
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const double mean = mean_of(values);
  spread.mean = mean;
  spread.median = (sorted[(spread.n - 1) / 2] + sorted[spread.n / 2]) / 2;
  spread.min = sorted.front();
  spread.max = sorted.back();
  if (spread.n < 2) return spread;

  const auto freedom = static_cast<double>(spread.n - 1);
  const bool constant = sorted.back() - sorted.front() < no_spread;
  const double sd = constant ? 0 : std::sqrt(scatter_of(values, values) / freedom);
  const double reach = t_quantile(spread.n, 1 - significance / 2) * sd / std::sqrt(freedom + 1);
  const auto sd_bound = [&](double probability) {
    return sd * std::sqrt(freedom / quantile(boost::math::chi_squared(freedom), probability));
  };
  spread.sd = sd;
  spread.ci95 = {mean - reach, mean + reach};
  spread.sd_ci95 = {sd_bound(1 - significance / 2), sd_bound(significance / 2)};
  return spread;
}

Spread spread_within(std::span<const double> values, Interval limits, int folds) {
  Spread spread = spread_of(values);
  if (!spread.mean || !spread.sd_ci95) return spread;
  const double reach = t_quantile(spread.n, 1 - significance / 2) * standard_error(spread, folds);
  spread.ci95 = {std::max(*spread.mean - reach, limits.low),
                 std::min(*spread.mean + reach, limits.high)};
  const double widest = std::max((limits.high - limits.low) / 2, spread.sd.value_or(0));
  spread.sd_ci95->high = std::min(spread.sd_ci95->high, widest);
  return spread;
}

Figures mean_figures(std::span<const SeedResult> runs, Figures SeedResult::* part) {
  Figures means;
  for (const Monitor figure : every_figure) {
    std::vector<double> values;
    for (const SeedResult& run : runs) {
      if (const auto value = (run.*part)[figure]) values.push_back(*value);
    }
    if (!runs.empty() && values.size() == runs.size()) means[figure] = mean_of(values);
  }
  return means;
}

std::optional<double> correlation_of(std::span<const double> x, std::span<const double> y) {
  if (x.size() < 3) return std::nullopt;
  const double x_size = std::sqrt(scatter_of(x, x));
  const double y_size = std::sqrt(scatter_of(y, y));
  if (std::min(x_size, y_size) < no_spread) return std::nullopt;
  return scatter_of(x, y) / x_size / y_size;
}

std::vector<double> holm_adjusted(std::span<const double> p) {
  std::vector<std::size_t> order(p.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return p[i]; });
  std::vector<double> adjusted(p.size());
  double highest = 0;
  for (std::size_t rank = 0; rank < p.size(); ++rank) {
    highest = std::max(highest, static_cast<double>(p.size() - rank) * p[order[rank]]);
    adjusted[order[rank]] = std::min(1.0, highest);
  }
  return adjusted;
}

void UnitMeans::add(std::uint64_t unit, double value) {
  auto& [sum, count] = sums_[unit];
  sum += value;
  ++count;
}

double UnitMeans::at(std::uint64_t unit) const {
  const auto [sum, count] = sums_.at(unit);
  // Differences that cancel are a tie, however they were rounded.
  return std::abs(sum) < no_spread ? 0 : sum / count;
}

std::vector<std::uint64_t> UnitMeans::units() const {
  std::vector<std::uint64_t> all;
  all.reserve(sums_.size());
  for (const auto& [unit, sum] : sums_) all.push_back(unit);
  return all;
}

std::vector<double> UnitMeans::values() const {
  std::vector<double> all;
  all.reserve(sums_.size());
  for (const auto& [unit, sum] : sums_) all.push_back(at(unit));
  return all;
}

std::vector<Comparison> compare_pairs(std::span<const PairedScores> pairs, double margin,
                                      Metric metric, int folds) {
  std::vector<Comparison> results;
  std::vector<double> p;
  for (const PairedScores& pair : pairs) {
    if (const auto tested = results.emplace_back(test_pair(pair, metric, folds)).p) {
      p.push_back(*tested);
    }
  }
  const std::vector<double> adjusted = holm_adjusted(p);
  // An end that lies on the margin is not within it, however it was rounded.
  const double within = margin - no_spread;
  for (std::size_t i = 0, tested = 0; i < results.size(); ++i) {
    Comparison& result = results[i];
    if (!result.p) continue;
    result.p_holm = adjusted[tested++];
    // An arm that fails now and then is no stand-in for another, however close their medians.
    const bool close = !pairs[i].any_failed && result.bound && *result.bound < within;
    if (result.p_holm < significance) {
      const bool ahead = result.test == PairedTest::sign ? result.wins > result.losses
                                                         : metric.gain(result.difference) > 0;
      result.verdict = ahead ? Verdict::better : Verdict::worse;
    } else if (close) {
      result.verdict = Verdict::equivalent;
    } else if (folds == 0) {
      result.seeds_needed =
          seeds_for_verdict(result, pairs[i], within, significance / static_cast<double>(p.size()));
    }
  }
  return results;
}

PairedScores pooled(std::span<const PairedScores> cells) {
  PairedScores all{std::vector(cells.front().differences.size(), 0.0)};
  for (const PairedScores& cell : cells) {
    std::ranges::transform(all.differences, cell.differences, all.differences.begin(), std::plus());
    all.any_failed = all.any_failed || cell.any_failed;
    all.independent = all.independent && cell.independent;
  }
  for (double& sum : all.differences) {
    sum = std::abs(sum) < no_spread ? 0 : sum / static_cast<double>(cells.size());
  }
  return all;
}

std::optional<double> interaction_p(std::span<const PairedScores> cells, int folds) {
  if (cells.size() < 2 || cells.front().differences.size() < 2) return std::nullopt;
  const PairedScores all = pooled(cells);
  double least = 1;
  for (const PairedScores& cell : cells) {
    // Its distance from the mean of all is a fixed multiple of that from the mean of the others.
    PairedScores apart;
    for (std::size_t i = 0; i < all.differences.size(); ++i) {
      const double distance = cell.differences[i] - all.differences[i];
      apart.differences.push_back(std::abs(distance) < no_spread ? 0 : distance);
    }
    least = std::min(least, test_pair(apart, {}, folds).p.value_or(1));
  }
  // Two cells make the same test twice.
  return std::min(1.0, least * static_cast<double>(cells.size() == 2 ? 1 : cells.size()));
}

}  // namespace convnet
