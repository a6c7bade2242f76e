#include "report/sweep/sweep_report.h"

#include <algorithm>

#include "io/file.h"
#include "report/sweep/sections.h"
#include "sweep/catch_up.h"
#include "sweep/wording.h"

namespace convnet {
namespace report {

Markup first_rows(Table figures) {
  figures.rows.resize(std::min(std::ssize(figures.rows), 1 + most_listed));
  return card(figures.title, table(figures.rows, figures.alignment));
}

Markup first_only(Index shown, Index all, std::string_view things) {
  if (shown >= all) return {};
  return html("<p>These are the first {} of {} {}; summary.json has them all.</p>", shown, all,
              things);
}

Ruler metric_ruler(const Summary& summary) {
  return {.title = summary.score_name(), .percent = !summary.metric.is_loss()};
}

Ruler error_ruler(Metric metric) {
  const std::string name = metric.is_loss() ? "loss"
                           : metric.figure == Monitor::accuracy
                               ? "error"
                               : fmt::format("1 − {}", metric.name());
  return {.title = fmt::format("validation {}, log scale", name),
          .logarithmic = true,
          .percent = !metric.is_loss()};
}

}  // namespace report

void write_sweep_report(const std::filesystem::path& folder, const Summary& summary) {
  using namespace report;
  Markup body = html("<header><p class='name'>Sweep · {}</p>{}</header>\n", summary.name,
                     sweep_verdict(summary, folder));
  const RunPages pages(folder);
  const Markup anatomy =
      section("Seed anatomy", summary.anatomy ? seed_anatomy(summary) : Markup{});
  if (asks_about_spread(summary)) body += anatomy;
  const bool failures =
      std::ranges::any_of(summary.arms, [](const auto& it) { return it.failed > 0; });
  body += section("Effects", effect_figures(summary));
  body +=
      section(failures ? "Trainability map" : "Map of the arms", trainability_map(summary, pages));
  body += section(summary.folds > 0 ? "Runs" : "Seeds", seed_strips(summary, pages));
  if (!summary.pools_cells()) body += section("Comparisons", comparison_figures(summary));
  body += section("Out of fold", out_of_fold_figures(summary, folder));
  body += section("Cost", cost_charts(summary, pages));
  body += section("Learning", arm_curves(summary, folder));
  body += section("Tuning", tuning_curves(summary));
  if (!asks_about_spread(summary)) body += anatomy;
  Markup method = html("<p class='copy'>{}</p>", summary.method);
  for (const std::string& note : summary.notes) method += html("<p>{}</p>", note);
  body += section("Method", method);
  write_file(folder / report_file_name, page(summary.name + " · convnet sweep", body));
}

void write_sweep_report(const std::filesystem::path& folder, Team& team) {
  Summary summary = current_summary(folder, team);
  summary.going = has_run_under_way(summary, folder);
  write_sweep_report(folder, summary);
}

SweepOptions with_reports(SweepOptions options) {
  options.on_run = [](auto&&... run) { write_run_report(run...); };
  options.on_summary = [](auto&&... sweep) { write_sweep_report(sweep...); };
  return options;
}

}  // namespace convnet
