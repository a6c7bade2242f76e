#include <string>
#include <utility>
#include <vector>

#include "report/chart/chart.h"
#include "report/sweep/sections.h"
#include "sweep/conclusions.h"

namespace convnet::report {
namespace {

constexpr Index most_drawn_pairs = 12;
constexpr Index most_drawn_effects = 6;

/// A difference without a test says nothing of the arms, and would dwarf those that do.
void add_strip(const Summary& summary, const Comparison& pair, std::string name,
               std::vector<Strip>& strips) {
  if (!has_test(pair)) return;
  const double scale = summary.metric.scale();
  Strip& strip = strips.emplace_back(Strip{
      .name = std::move(name),
      .remark = summary.metric.number(pair.difference, true) + ", " + verdict_word(summary, pair),
      .centre = scale * pair.difference});
  if (pair.ci95) strip.interval = {scale * pair.ci95->low, scale * pair.ci95->high};
}

Markup differences_card(const Summary& summary, std::string_view title,
                        std::span<const Strip> strips) {
  const Metric metric = summary.metric;
  const double margin = metric.scale() * summary.margin;
  return card(title,
              strip_chart({.title = fmt::format("difference in {}{}", metric.name(),
                                                metric.in_gap_units())},
                          strips, Interval{-margin, margin}),
              "With 95% intervals. A difference within the shaded margin is too small to matter.");
}

Markup comparisons_card(const Summary& summary) {
  return first_only(most_listed, std::ssize(summary.comparisons), "comparisons") +
         first_rows(comparisons_table(summary));
}

}  // namespace

Markup comparison_figures(const Summary& summary) {
  if (summary.comparisons.empty()) return {};
  std::vector<Strip> strips;
  for (const Comparison& pair : first_of(summary.comparisons, most_drawn_pairs)) {
    add_strip(summary, pair, pair.a + " − " + pair.b, strips);
  }
  Markup figures = comparisons_card(summary);
  if (strips.empty() || std::ssize(summary.comparisons) > most_drawn_pairs) return figures;
  return differences_card(summary, "Paired differences", strips) +
         (strips.size() < summary.comparisons.size() ? figures : folded("The figures", figures));
}

Markup effect_figures(const Summary& summary) {
  if (!summary.pools_cells()) return {};
  Markup code;
  for (const Effect& effect : first_of(summary.effects, most_drawn_effects)) {
    std::vector<Strip> strips;
    add_strip(summary, effect, "All cells, pooled", strips);
    for (const Comparison* cell : summary.cells_of(effect)) {
      if (std::ssize(strips) < most_listed) add_strip(summary, *cell, cell->cell, strips);
    }
    code += differences_card(
        summary, value_name(summary, effect.a) + " − " + value_name(summary, effect.b), strips);
  }
  const Markup figures = first_rows(effects_table(summary)) + comparisons_card(summary);
  const bool all_drawn = !code.empty() && std::ssize(summary.effects) <= most_drawn_effects;
  return code + (all_drawn ? folded("The figures", figures) : figures);
}

}  // namespace convnet::report
