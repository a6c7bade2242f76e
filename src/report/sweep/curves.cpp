#include <algorithm>
#include <map>

#include "report/chart/chart.h"
#include "report/run/sections.h"
#include "report/sweep/sections.h"
#include "sweep/run_files.h"
#include "sweep/trial_result.h"

namespace convnet::report {
namespace {

/// The median over seeds, in a band from the lowest to the highest.
Series band_of(const ArmSummary& arm, int colour, std::map<int, std::vector<double>>& by_epoch) {
  Series series{by_epoch.empty() ? "" : arm.name, colour};
  series.failed = arm.diverged == arm.n;
  if (arm.failed > 0) series.name += fmt::format(" ({} of {} failed)", arm.failed, arm.n);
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
  Ruler ruler;
};

Bands read_bands(Metric metric, std::span<const ArmSummary> arms,
                 const std::filesystem::path& folder) {
  Bands bands{.ruler = error_ruler(metric)};
  for (const ArmSummary& arm : arms) {
    std::map<int, std::vector<double>> errors;
    std::map<int, std::vector<double>> losses;
    for (const SeedResult& run : arm.runs) {
      for (const EpochRecord& row :
           intact_record(folder / run.folder).value_or(RunRecord{}).epochs) {
        losses[row.epoch].push_back(row.train_loss);
        if (const std::optional<double> value = figures_after(row)[metric.figure]) {
          errors[row.epoch].push_back(metric.error(*value));
        } else if (metric.figure == Monitor::accuracy) {
          errors[row.epoch].push_back(1 - row.train_accuracy);
          bands.ruler.title = "error (training, where nothing is held out)";
        }
      }
    }
    const int colour = static_cast<int>(bands.error.size());
    bands.error.push_back(band_of(arm, colour, errors));
    bands.loss.push_back(band_of(arm, colour, losses));
  }
  return bands;
}

/// A line for each comparison, in a band of its interval.
Markup lead_by_epoch_chart(const Summary& summary) {
  const double scale = summary.metric.scale();
  std::vector<Series> all;
  for (const Comparison& pair : summary.comparisons) {
    if (pair.by_epoch.size() < 2) continue;
    Series& series =
        all.emplace_back(Series{pair.a + " − " + pair.b, static_cast<int>(all.size())});
    for (const EpochLead& lead : pair.by_epoch) {
      const double epoch = lead.epoch;
      series.line.push_back({epoch, scale * lead.difference});
      if (!lead.ci95) continue;
      series.low.push_back({epoch, scale * lead.ci95->low});
      series.high.push_back({epoch, scale * lead.ci95->high});
    }
  }
  if (all.size() > colour_count) return {};
  return line_chart(
      {.title = "epoch", .whole_numbers = true},
      {.title = fmt::format("difference on validation{}", summary.metric.in_gap_units()),
       .includes = {0}},
      all);
}

}  // namespace

Markup arm_curves(const Summary& summary, const std::filesystem::path& folder) {
  const Ruler epochs = epoch_ruler();
  Markup charts =
      by_group(summary, [&](std::span<const ArmSummary> arms, const std::string& suffix) {
        const Bands bands = read_bands(summary.metric, arms, folder);
        Markup error = card("Error" + suffix, line_chart(epochs, bands.ruler, bands.error));
        if (!suffix.empty()) return error;
        return error +
               card("Loss",
                    line_chart(epochs, {.title = "training loss, log scale", .logarithmic = true},
                               bands.loss)) +
               card("The lead by epoch", lead_by_epoch_chart(summary),
                    "Means with 95% intervals, over the runs in which both arms trained.");
      });
  if (charts.empty()) return charts;
  return html(
             "<p>A line is the median over runs, and its band runs from the lowest to the "
             "highest. A diverged run counts only until it diverged, and a cross marks where the "
             "last of an arm's did.</p>") +
         charts;
}

}  // namespace convnet::report
