#pragma once

#include <algorithm>
#include <filesystem>
#include <span>
#include <vector>

#include "convnet/core/function_ref.h"
#include "report/chart/scale.h"
#include "report/markup.h"
#include "report/sweep/run_pages.h"
#include "sweep/summary.h"
#include "sweep/summary_tables.h"

// The parts of a sweep's report. Each is empty if the sweep has nothing for it.
namespace convnet::report {

/// The verdict, and what a reader must know beside it.
Markup sweep_verdict(const Summary& summary, const std::filesystem::path& folder);
/// Every seed as a point, then the differences between arms.
Markup seed_strips(const Summary& summary, const RunPages& pages);
Markup comparison_figures(const Summary& summary);
/// Each effect, with its cells.
Markup effect_figures(const Summary& summary);
/// The metric against parameters, multiply-adds and time.
Markup cost_charts(const Summary& summary, const RunPages& pages);
/// Each class's recall, and the pictures that may be mislabelled.
Markup out_of_fold_figures(const Summary& summary, const std::filesystem::path& folder);
/// A heat grid over the last two varied keys, for each value of the others.
Markup trainability_map(const Summary& summary, const RunPages& pages);
Markup arm_curves(const Summary& summary, const std::filesystem::path& folder);
Markup tuning_curves(const Summary& summary);
Markup seed_anatomy(const Summary& summary);

/// For the metric's values, and for their distance from a perfect one.
Ruler metric_ruler(const Summary& summary);
Ruler error_ruler(Metric metric);

/// How many arms, comparisons or classes a page shows.
constexpr Index most_listed = 144;

template <typename T>
std::span<const T> first_of(const std::vector<T>& items, Index most) {
  return std::span(items).first(std::min(std::ssize(items), most));
}
/// A card with that many of its rows.
Markup first_rows(Table figures);
/// A paragraph that says so, if only `shown` of `all` are shown.
Markup first_only(Index shown, Index all, std::string_view things);

/// Calls `draw` for groups of arms that fit one chart: all, or those that differ in the last key.
Markup by_group(const Summary& summary,
                FunctionRef<Markup(std::span<const ArmSummary>, const std::string& suffix)> draw);

}  // namespace convnet::report
