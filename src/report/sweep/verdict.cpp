#include <set>

#include "core/text.h"
#include "report/sweep/sections.h"
#include "sweep/wording.h"

namespace convnet::report {
namespace {

Markup way_on(const Summary& summary, const std::filesystem::path& folder) {
  if (summary.going) return live_notice();
  const Markup how = exists(folder / resume_file_name)
                         ? html("run <code>sh {}</code> in its folder, or ", resume_file_name)
                         : Markup{};
  return notice(html(
      "This sweep is unfinished. To carry on, {}give the same command again. The runs that have "
      "finished are kept.",
      how));
}

}  // namespace

Markup sweep_verdict(const Summary& summary, const std::filesystem::path& folder) {
  const Headline headline = headline_of(summary);
  Markup code = html("<h1 class='sentence'>{}</h1>", headline.title);
  if (!summary.complete) code += way_on(summary, folder);
  // The first line of an unfinished sweep says the same for a terminal.
  for (const std::string& line : std::span(headline.lines).subspan(summary.complete ? 0 : 1)) {
    code += html("<p class='lead'>{}</p>", line);
  }

  Index failed = 0;
  std::set<std::string> data;
  for (const ArmSummary& arm : summary.arms) {
    failed += arm.failed;
    data.insert(arm.data);
  }
  Markup facts =
      fact("Data", data.size() == 1 ? *data.begin() : fmt::format("{} sets", data.size()),
           summary.folds > 0 && summary.score != "test"
               ? fmt::format("scored on {} held-out folds", summary.folds)
               : fmt::format("scored on {} pictures", summary.score));
  facts +=
      fact("Arms", with_commas(std::ssize(summary.arms)),
           fmt::format("seeds {}for each: {}", summary.complete ? "" : "planned ", summary.seeds));
  facts += fact(
      "Runs", with_commas(summary.runs_finished()),
      summary.tuned.empty() ? "no tuning" : with_commas(summary.tune_runs) + " more for tuning");
  facts += fact("Failed", with_commas(failed), "diverged or at chance");
  facts += fact("Margin", summary.metric.margin(summary.margin), "the least that matters");
  return code + html("<dl class='facts'>{}</dl>", facts);
}

}  // namespace convnet::report
