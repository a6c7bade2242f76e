#include <algorithm>
#include <cmath>
#include <map>

#include "core/text.h"
#include "report/chart/chart.h"
#include "report/sweep/sections.h"

namespace convnet::report {
namespace {

constexpr int heat_steps = 8;
constexpr Index most_mapped_arms = 2000;

/// On the log of the error, so that 90% and 98% look as different as they are.
double heat_of(Metric metric, double value) { return -std::log(metric.error(value) + 0.001); }

Cell arm_cell(Metric metric, const ArmSummary& arm, double mean, Interval heat) {
  const double place = (heat_of(metric, mean) - heat.low) / std::max(heat.high - heat.low, 1e-9);
  const int step = std::clamp(static_cast<int>(place * heat_steps), 0, heat_steps - 1);
  Cell cell{.style = fmt::format("heat{} on-{}", step, step < heat_steps / 2 ? "dark" : "light"),
            .text = with_decimals(metric.scale() * mean, metric.is_loss() ? 3 : 1),
            .tooltip = fmt::format("{}: {}; {} of {} failed", arm.name, metric.level(mean),
                                   arm.failed, counted(arm.n, "run"))};
  if (arm.failed == arm.n) {
    cell.style = "lost";
    cell.text = "×";
  } else if (arm.failed > 0) {
    cell.remark = fmt::format("× {}/{}", arm.failed, arm.n);
  }
  return cell;
}

}  // namespace

Markup trainability_map(const Summary& summary) {
  const Index keys = std::ssize(summary.varied);
  if (keys < 2) return {};
  const Axis& rows = summary.varied[keys - 2];
  const Axis& columns = summary.varied[keys - 1];
  const Index width = std::ssize(columns.values);
  const Index area = width * std::ssize(rows.values);
  // Each data set has its own range of colours, or they would show only which is the harder.
  std::map<Index, Interval> heats;
  for (const ArmSummary& arm : summary.arms) {
    if (!arm.mean) continue;
    const double own = heat_of(summary.metric, *arm.mean);
    Interval& heat = heats.emplace(arm.data_set, Interval{own, own}).first->second;
    heat = {std::min(heat.low, own), std::max(heat.high, own)};
  }
  if (area == 0 || heats.empty()) return {};

  Markup grids;
  Index first = 0;
  for (; first < most_mapped_arms && first + area <= std::ssize(summary.arms); first += area) {
    std::vector<Cell> cells;
    for (Index i = 0; i < area; ++i) {
      const ArmSummary& arm = summary.arms[first + i];
      if (!arm.mean) continue;
      Cell& cell =
          cells.emplace_back(arm_cell(summary.metric, arm, *arm.mean, heats.at(arm.data_set)));
      cell.row = i / width;
      cell.column = i % width;
    }
    std::string title = keys == 2 ? "All arms" : "";
    for (Index key = 0; key < keys - 2; ++key) {
      const Setting& setting = summary.arms[first].settings.at(key);
      title += fmt::format("{}{} = {}", key > 0 ? ", " : "", setting.key, setting.value);
    }
    grids += card(title, grid_chart({.title = rows.key, .names = rows.values},
                                    {.title = columns.key, .names = columns.values}, cells,
                                    {38, std::clamp(static_cast<int>(300 / width), 42, 90)}));
  }
  return html(
             "<p>Mean {}{}; brighter is better{}. × marks runs that failed: they "
             "diverged or ended at chance.</p>",
             summary.score_name(), summary.metric.in_level_units(),
             heats.size() > 1 ? " within a data set" : "") +
         first_only(first, std::ssize(summary.arms), "arms") + cards(grids);
}

}  // namespace convnet::report
