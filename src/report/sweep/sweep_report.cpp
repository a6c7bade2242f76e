#include "report/sweep/sweep_report.h"

#include "io/file.h"
#include "report/sweep/sections.h"

namespace convnet {
namespace report {

Markup first_only(Index shown, Index all, std::string_view things) {
  if (shown >= all) return {};
  return html("<p>These are the first {} of {} {}; summary.json has them all.</p>", shown, all,
              things);
}

}  // namespace report

void write_sweep_report(const std::filesystem::path& folder, const Summary& summary) {
  using namespace report;
  Markup body = html("<header><p class='name'>Sweep · {}</p>{}</header>\n", summary.name,
                     sweep_verdict(summary));
  body += section("Trainability map", trainability_map(summary));
  body += section("Seeds", seed_strips(summary));
  body += section("Comparisons", comparison_figures(summary));
  body += section("Learning", arm_curves(summary, folder));
  body += section("Tuning", tuning_curves(summary));
  body += section("Seed anatomy", seed_anatomy(summary));
  Markup method = html("<p class='copy'>{}</p>", summary.method);
  for (const std::string& note : summary.notes) method += html("<p>{}</p>", note);
  body += section("Method", method);
  write_file(folder / report_file_name, page(summary.name + " · convnet sweep", body));
}

SweepOptions with_reports(SweepOptions options) {
  options.on_run = [](auto&&... run) { write_run_report(run...); };
  options.on_summary = [](auto&&... sweep) { write_sweep_report(sweep...); };
  return options;
}

}  // namespace convnet
