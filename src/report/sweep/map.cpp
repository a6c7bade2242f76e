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

std::string heat_style(int step) {
  return fmt::format("heat{} on-{}", step, step < heat_steps / 2 ? "dark" : "light");
}

/// `means` is the range that the colours span.
Cell arm_cell(const Summary& summary, const ArmSummary& arm, Interval means) {
  if (!arm.mean) return {.style = "blank", .tooltip = arm.name + ": no run has finished yet"};
  const Metric metric = summary.metric;
  const double worst = heat_of(metric, means.low);
  const double place =
      (heat_of(metric, *arm.mean) - worst) / std::max(heat_of(metric, means.high) - worst, 1e-9);
  Cell cell{
      .style = heat_style(std::clamp(static_cast<int>(place * heat_steps), 0, heat_steps - 1)),
      .text = with_decimals(metric.scale() * *arm.mean, metric.is_loss() ? 3 : 1),
      .tooltip = fmt::format("{}: {}; {} of {} failed", arm.name, metric.level(arm.mean),
                             arm.failed, counted(arm.n, "run"))};
  if (arm.failed == arm.n) {
    cell.style = "lost";
    cell.text = "×";
  } else if (arm.failed > 0) {
    cell.remark = fmt::format("× {}/{}", arm.failed, arm.n);
  }
  if (cell.remark.empty() && arm.n < summary.runs_per_arm()) {
    cell.remark = fmt::format("{} of {}", arm.n, summary.runs_per_arm());
  }
  return cell;
}

/// From the worst mean to the best, for each data set: one range for all would show only which set
/// is the harder.
std::map<Index, Interval> colour_ranges(const Summary& summary) {
  std::map<Index, Interval> ranges;
  for (const ArmSummary& arm : summary.arms) {
    if (!arm.mean || arm.failed == arm.n) continue;
    Interval& range = ranges.emplace(arm.data_set, Interval{*arm.mean, *arm.mean}).first->second;
    if (summary.metric.gain(*arm.mean - range.low) < 0) range.low = *arm.mean;
    if (summary.metric.gain(*arm.mean - range.high) > 0) range.high = *arm.mean;
  }
  return ranges;
}

std::vector<KeyLine> map_key(Metric metric, std::span<const Cell> cells,
                             const std::map<Index, Interval>& ranges) {
  std::vector<KeyLine> key;
  if (!ranges.empty()) {
    const Interval means = ranges.begin()->second;
    key.push_back({{},
                   ranges.size() > 1
                       ? "worst to best within a data set"
                       : metric.level(means.low) + " to " + metric.level(means.high)});
    for (int step = 0; step < heat_steps; ++step) key[0].styles.push_back(heat_style(step));
  }
  for (const auto& [style, meaning] :
       {std::pair("lost", "× every run failed"), {"blank", "no run has finished yet"}}) {
    if (std::ranges::contains(cells, style, &Cell::style)) key.push_back({{style}, meaning});
  }
  return key;
}

}  // namespace

Markup trainability_map(const Summary& summary, const RunPages& pages) {
  const Index keys = std::ssize(summary.varied);
  if (keys < 2) return {};
  const Axis& rows = summary.varied[keys - 2];
  const Axis& columns = summary.varied[keys - 1];
  const Index width = std::ssize(columns.values);
  const Index area = width * std::ssize(rows.values);
  if (area == 0 || summary.runs_finished() == 0) return {};
  const std::map<Index, Interval> ranges = colour_ranges(summary);
  const std::string caption =
      fmt::format("Mean {}{}; brighter is better. × marks runs that diverged or ended at chance.{}",
                  summary.score_name(), summary.metric.in_level_units(),
                  summary.complete ? "" : " “2 of 5” counts the runs that have finished.");

  Markup grids;
  Index first = 0;
  for (; first < most_mapped_arms && first + area <= std::ssize(summary.arms); first += area) {
    std::vector<Cell> cells;
    for (Index i = 0; i < area; ++i) {
      const ArmSummary& arm = summary.arms[first + i];
      const auto range = ranges.find(arm.data_set);
      Cell& cell = cells.emplace_back(
          arm_cell(summary, arm, range != ranges.end() ? range->second : Interval{}));
      cell.page = pages.of(arm);
      cell.row = i / width;
      cell.column = i % width;
    }
    std::string title = keys == 2 ? "All arms" : "";
    for (Index key = 0; key < keys - 2; ++key) {
      const Setting& setting = summary.arms[first].settings.at(key);
      title += fmt::format("{}{} = {}", key > 0 ? ", " : "", setting.key, setting.value);
    }
    grids += card(title,
                  grid_chart({.title = rows.key, .names = rows.values},
                             {.title = columns.key, .names = columns.values}, cells,
                             {38, std::clamp(static_cast<int>(300 / width), 42, 90)},
                             map_key(summary.metric, cells, ranges)),
                  caption);
  }
  return first_only(first, std::ssize(summary.arms), "arms") + cards(grids);
}

}  // namespace convnet::report
