#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "core/text.h"
#include "report/chart/chart.h"
#include "report/sweep/sections.h"

namespace convnet::report {
namespace {

/// Numbers stand at their values, and words in the plan's order.
Ruler tuning_ruler(const Axis& axis) {
  if (axis.range) return {.title = axis.key, .logarithmic = axis.range == Spacing::log};
  std::vector<double> numbers;
  for (const std::string& value : axis.values) {
    const auto number = number_in(value);
    if (!number) return {.title = axis.key, .names = axis.values};
    numbers.push_back(*number);
  }
  const auto [low, high] = std::ranges::minmax(numbers);
  return {.title = axis.key, .logarithmic = low > 0 && high >= 4 * low};
}

double place_on(const Ruler& x, const std::string& value) {
  return x.names.empty() ? number_in(value).value_or(0)
                         : static_cast<double>(std::ranges::find(x.names, value) - x.names.begin());
}

/// Along the last tuned key, a line for each combination of the others; only the winner's is in
/// colour.
void add_tuning_lines(Metric metric, const ArmSummary& arm, const Ruler& x, int colour,
                      std::vector<Series>& all) {
  std::map<std::string, Series> lines;
  for (const Candidate& candidate : arm.candidates) {
    const std::optional<double> mean = candidate.validation[metric.figure];
    if (!mean || candidate.settings.empty()) continue;
    std::string name = arm.name;
    for (const Setting& other :
         std::span(candidate.settings).first(candidate.settings.size() - 1)) {
      name += fmt::format(", {}={}", other.key, other.value);
    }
    const double place = place_on(x, candidate.settings.back().value);
    Series& line = lines.try_emplace(name, Series{"", grey}).first->second;
    line.line.push_back({place, metric.error(*mean)});
    for (const SeedResult& run : candidate.runs) {
      if (const auto value = run.validation[metric.figure])
        line.dots.push_back({place, metric.error(*value)});
    }
    if (candidate.settings == arm.tuned) line.ring = line.line.back();
  }
  for (auto& [name, line] : lines) {
    std::ranges::sort(line.line, {}, &Point::x);
    if (line.ring || lines.size() == 1) {
      line.name = name;
      line.colour = colour;
    }
    all.push_back(std::move(line));
  }
}

Markup grid_card(const Summary& summary, std::span<const ArmSummary> arms,
                 const std::string& suffix) {
  const Ruler x = tuning_ruler(summary.tuned.back());
  std::vector<Series> lines;
  for (const ArmSummary& arm : arms) {
    add_tuning_lines(summary.metric, arm, x, static_cast<int>(&arm - arms.data()), lines);
  }
  return card("Tuning curves" + suffix, line_chart(x, error_ruler(summary.metric), lines),
              "Lines are means and faint dots are runs. Each arm's choice is ringed.");
}

/// Drawn candidates differ in every key at once, so each key has a chart, and nothing is joined.
Markup search_cards(const Summary& summary, std::span<const ArmSummary> arms,
                    const std::string& suffix) {
  Markup code;
  for (std::size_t key = 0; key < summary.tuned.size(); ++key) {
    const Ruler x = tuning_ruler(summary.tuned[key]);
    std::vector<Series> all;
    for (const ArmSummary& arm : arms) {
      Series& series = all.emplace_back(Series{arm.name, static_cast<int>(all.size())});
      for (const Candidate& candidate : arm.candidates) {
        const std::optional<double> mean = candidate.validation[summary.metric.figure];
        if (!mean) continue;
        const std::string& value = candidate.settings.at(key).value;
        const Point point{place_on(x, value), summary.metric.error(*mean)};
        if (candidate.settings == arm.tuned) series.ring = point;
        if (candidate.dropped_after) {
          series.dots.push_back(point);
        } else {
          series.estimates.push_back({point, {}, value + ": " + summary.metric.level(mean)});
        }
      }
    }
    code += card("Trials" + suffix, line_chart(x, error_ruler(summary.metric), all),
                 "Small dots were dropped early, and stand at their best epoch. Each arm's choice "
                 "is ringed.");
  }
  return code;
}

}  // namespace

Markup tuning_curves(const Summary& summary) {
  if (summary.tuned.empty() || summary.tuned.back().values.empty()) return {};
  const bool drawn =
      std::ranges::any_of(summary.tuned, [](const Axis& it) { return bool(it.range); });
  return by_group(summary, [&](std::span<const ArmSummary> arms, const std::string& suffix) {
    std::vector<std::vector<std::string>> rows{{"arm", "choice"}};
    for (const ArmSummary& arm : arms) {
      std::vector<std::string> choices;
      choices.reserve(arm.tuned.size());
      for (const auto& [key, value] : arm.tuned)
        choices.push_back(fmt::format("{} = {}", key, value));
      const auto failing =
          std::ranges::count_if(arm.candidates, [](const Candidate& it) { return it.failed > 0; });
      if (failing > 0 && !choices.empty()) {
        choices.push_back(fmt::format("with failed runs in {} of {}", failing,
                                      counted(std::ssize(arm.candidates), "candidate")));
      }
      if (arm.tuned_at_edge)
        choices.emplace_back(drawn ? "at the edge of the range" : "at the edge of the grid");
      rows.push_back({arm.name, choices.empty() ? "not yet made"
                                                : fmt::format("{}", fmt::join(choices, ", "))});
    }
    return (drawn ? search_cards(summary, arms, suffix) : grid_card(summary, arms, suffix)) +
           card("Choices" + suffix, table(rows, "<<"), "Made on validation data alone.");
  });
}

}  // namespace convnet::report
