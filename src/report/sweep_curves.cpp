#include <algorithm>
#include <charconv>
#include <map>

#include <fmt/ranges.h>

#include "report/chart.h"
#include "report/sweep_sections.h"

namespace convnet::report {
namespace {

constexpr Index most_curve_cards = 18;

/// The median over seeds, in a band from the lowest to the highest.
Series band_of(const ArmSummary& arm, int colour, std::map<int, std::vector<double>>& by_epoch) {
  Series series{by_epoch.empty() ? "" : arm.name, colour};
  for (auto& [epoch, values] : by_epoch) {
    std::ranges::sort(values);
    const double x = epoch;
    series.line.push_back({x, (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2});
    series.low.push_back({x, values.front()});
    series.high.push_back({x, values.back()});
  }
  return series;
}

struct Bands {
  std::vector<Series> error;
  std::vector<Series> loss;
  const char* error_title = "validation error, log scale";
};

Bands read_bands(std::span<const ArmSummary> arms, const std::filesystem::path& folder) {
  Bands bands;
  for (const ArmSummary& arm : arms) {
    std::map<int, std::vector<double>> errors;
    std::map<int, std::vector<double>> losses;
    for (const SeedResult& run : arm.runs) {
      for (const EpochRecord& row : read_record(folder / run.folder).value_or(RunRecord{}).epochs) {
        losses[row.epoch].push_back(row.train_loss);
        errors[row.epoch].push_back(1 - row.validation_accuracy.value_or(row.train_accuracy));
        if (!row.validation_accuracy)
          bands.error_title = "error (training, where nothing is held out)";
      }
    }
    const int colour = static_cast<int>(bands.error.size());
    bands.error.push_back(band_of(arm, colour, errors));
    bands.loss.push_back(band_of(arm, colour, losses));
  }
  return bands;
}

std::optional<double> as_number(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

/// The axis of the last tuned key. Numbers stand at their values, and words in the plan's order.
Ruler tuning_ruler(const Axis& axis) {
  std::vector<double> numbers;
  for (const std::string& value : axis.values) {
    const auto number = as_number(value);
    if (!number) return {.title = axis.key, .names = axis.values};
    numbers.push_back(*number);
  }
  const auto [low, high] = std::ranges::minmax(numbers);
  return {.title = axis.key, .logarithmic = low > 0 && high >= 4 * low};
}

/// A line for each combination of the other tuned keys; only the winner's is in colour.
void add_tuning_lines(const ArmSummary& arm, const Ruler& x, int colour, std::vector<Series>& all) {
  std::map<std::string, Series> lines;
  for (const Candidate& candidate : arm.candidates) {
    if (!candidate.validation_accuracy || candidate.settings.empty()) continue;
    std::string name = arm.name;
    for (const Setting& other :
         std::span(candidate.settings).first(candidate.settings.size() - 1)) {
      name += fmt::format(", {}={}", other.key, other.value);
    }
    const std::string& value = candidate.settings.back().value;
    const double place = x.names.empty() ? as_number(value).value_or(0)
                                         : std::ranges::find(x.names, value) - x.names.begin();
    Series& line = lines.try_emplace(name, Series{"", grey}).first->second;
    line.line.push_back({place, 1 - *candidate.validation_accuracy});
    for (const SeedResult& run : candidate.runs) {
      if (run.validation_accuracy) line.dots.push_back({place, 1 - *run.validation_accuracy});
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

/// Gives arms that differ only in the last key that key's names, and returns the others' values.
std::string name_within_family(std::vector<ArmSummary>& arms) {
  std::string shared;
  for (const Setting& setting : arms.front().settings) {
    if (&setting == &arms.front().settings.back()) break;
    shared += fmt::format(", {} {}", setting.key.substr(setting.key.find('.') + 1), setting.value);
  }
  for (ArmSummary& arm : arms) {
    if (!arm.settings.empty()) arm.name = arm.settings.back().value;
  }
  return shared;
}

/// Calls `draw` for groups of arms that fit one chart: all, or those that differ in the last key.
Markup by_group(const Summary& summary,
                FunctionRef<Markup(std::span<const ArmSummary>, const std::string& suffix)> draw) {
  const Index count = std::ssize(summary.arms);
  if (count <= colour_count) return cards(draw(summary.arms, ""));
  const Index family = summary.varied.empty() ? count : std::ssize(summary.varied.back().values);
  const bool by_family = family > 1 && family <= colour_count;
  const Index size = by_family ? family : colour_count;
  Markup code;
  Index first = 0;
  for (; first < count && first < most_curve_cards * size; first += size) {
    const Index end = std::min(first + size, count);
    std::vector arms(summary.arms.begin() + first, summary.arms.begin() + end);
    const std::string suffix =
        by_family ? name_within_family(arms) : fmt::format(", arms {} to {}", first + 1, end);
    code += draw(arms, suffix);
  }
  if (code.empty()) return code;
  return first_only(first, count, "arms") +
         (by_family ? html("<p>Colours stand for {}.</p>", summary.varied.back().key) : Markup{}) +
         cards(code);
}

}  // namespace

Markup arm_curves(const Summary& summary, const std::filesystem::path& folder) {
  const Ruler epochs{.title = "epoch", .whole_numbers = true, .includes = {0, 1}};
  Markup charts =
      by_group(summary, [&](std::span<const ArmSummary> arms, const std::string& suffix) {
        const Bands bands = read_bands(arms, folder);
        Markup error = card(
            "Error" + suffix,
            line_chart(epochs, {.title = bands.error_title, .logarithmic = true, .percent = true},
                       bands.error));
        if (!suffix.empty()) return error;
        return error +
               card("Loss",
                    line_chart(epochs, {.title = "training loss, log scale", .logarithmic = true},
                               bands.loss));
      });
  if (charts.empty()) return charts;
  return html(
             "<p>A line is the median over seeds, and its band runs from the lowest to the "
             "highest. A diverged run "
             "counts only until it diverged.</p>") +
         charts;
}

Markup tuning_curves(const Summary& summary) {
  if (summary.tuned.empty() || summary.tuned.back().values.empty()) return {};
  const Ruler x = tuning_ruler(summary.tuned.back());
  return by_group(summary, [&](std::span<const ArmSummary> arms, const std::string& suffix) {
    std::vector<Series> lines;
    std::vector<std::vector<std::string>> rows{{"arm", "choice"}};
    for (const ArmSummary& arm : arms) {
      add_tuning_lines(arm, x, static_cast<int>(&arm - arms.data()), lines);
      std::vector<std::string> choices;
      for (const Setting& setting : arm.tuned)
        choices.push_back(setting.key + " = " + setting.value);
      if (arm.tuned_at_edge) choices.emplace_back("at the edge of the grid");
      rows.push_back({arm.name, choices.empty() ? "not yet made"
                                                : fmt::format("{}", fmt::join(choices, ", "))});
    }
    return card("Tuning curves" + suffix,
                line_chart(
                    x,
                    {.title = "validation error, log scale", .logarithmic = true, .percent = true},
                    lines),
                "Lines are means and faint dots are runs. Each arm's choice is ringed.") +
           card("Choices" + suffix, table(rows, "<<"), "Made on validation data alone.");
  });
}

}  // namespace convnet::report
