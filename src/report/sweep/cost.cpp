#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "report/chart/chart.h"
#include "report/sweep/sections.h"
#include "sweep/conclusions.h"
#include "sweep/grid.h"

namespace convnet::report {
namespace {

constexpr std::size_t most_cost_rows = 8;
constexpr std::size_t most_costed_arms = 500;

using Rivals = std::vector<const ArmSummary*>;

/// The varied key whose values the colours stand for; null if they stand for arms.
const Axis* colouring_key(const Summary& summary, const Rivals& arms) {
  const auto fits = [](const Axis& it) {
    return it.values.size() > 1 && it.values.size() <= colour_count;
  };
  const auto compared = std::ranges::find(summary.varied, summary.compare, &Axis::key);
  if (summary.pools_cells() && compared != summary.varied.end() && fits(*compared))
    return &*compared;
  const auto last = std::find_if(summary.varied.rbegin(), summary.varied.rend(), fits);
  return arms.size() <= colour_count || last == summary.varied.rend() ? nullptr : &*last;
}

Markup cost_card(const Summary& summary, const RunPages& pages, const Rivals& arms,
                 const std::string& title, const std::string& suffix,
                 FunctionRef<std::optional<double>(const ArmSummary&)> cost_of) {
  const Axis* key = colouring_key(summary, arms);
  std::vector<Series> all;
  std::vector<double> costs;
  for (const ArmSummary* arm : arms) {
    const std::optional<double> cost = cost_of(*arm);
    if (!cost || !arm->mean) continue;
    std::string name = arms.size() <= colour_count ? arm->name : "";
    if (key != nullptr)
      name = PointNamer({key, 1})({arm->settings.at(key - summary.varied.data())});
    const std::size_t place = std::ranges::find(all, name, &Series::name) - all.begin();
    if (place == all.size()) all.push_back({name, static_cast<int>(place)});
    all[place].estimates.push_back({{costs.emplace_back(*cost), *arm->mean},
                                    arm->ci95,
                                    arm->name + ": " + summary.metric.level(arm->mean),
                                    pages.of(*arm)});
  }
  if (costs.empty()) return {};
  const auto [low, high] = std::ranges::minmax(costs);
  Ruler x{.title = title, .logarithmic = low > 0 && high >= 4 * low, .abbreviated = true};
  // From zero, so that costs which are nearly equal look it.
  if (!x.logarithmic) x.includes = {0};
  return card("By " + title.substr(0, title.find(' ')) + suffix,
              line_chart(x, metric_ruler(summary), all));
}

}  // namespace

Markup cost_charts(const Summary& summary, const RunPages& pages) {
  std::map<Index, Rivals> by_data;
  for (const ArmSummary& arm : summary.arms) {
    Rivals& arms = by_data[arm.data_set];
    if (arm.mean && !summary.mostly_failed(arm) && arms.size() < most_costed_arms)
      arms.push_back(&arm);
  }
  std::erase_if(by_data, [](const auto& it) { return it.second.size() < 2; });
  Markup code;
  std::size_t rows = 0;
  for (const auto& [set, arms] : by_data) {
    if (++rows > most_cost_rows) break;
    const std::string suffix = by_data.size() > 1 ? ", " + arms.front()->data : "";
    using Cost = std::optional<double>;
    code += cards(cost_card(summary, pages, arms, "parameters", suffix,
                            [](const ArmSummary& arm) { return Cost(arm.parameters); }) +
                  cost_card(summary, pages, arms, "multiply-adds for a picture", suffix,
                            [](const ArmSummary& arm) { return Cost(arm.multiply_adds); }) +
                  cost_card(summary, pages, arms, "seconds for a run", suffix,
                            [](const ArmSummary& arm) { return arm.seconds; }));
  }
  if (code.empty()) return code;
  return html(
             "<p>Each dot is the mean of an arm that trained, with its 95% interval. Times depend "
             "on the machine and on what else it ran.</p>") +
         code;
}

}  // namespace convnet::report
