#include <set>

#include "core/text.h"
#include "report/sweep/sections.h"
#include "sweep/wording.h"

namespace convnet::report {

Markup sweep_verdict(const Summary& summary) {
  const Headline headline = headline_of(summary);
  Markup code = html("<h1 class='sentence'>{}</h1>", headline.title);
  for (const std::string& line : headline.lines) {
    const bool warns = !summary.complete && &line == headline.lines.data();
    code += warns ? notice(line) : html("<p class='lead'>{}</p>", line);
  }

  Index tuning_runs = 0;
  Index failed = 0;
  std::set<std::string> data;
  for (const ArmSummary& arm : summary.arms) {
    failed += arm.failed;
    for (const Candidate& candidate : arm.candidates) tuning_runs += std::ssize(candidate.runs);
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
  facts +=
      fact("Runs", with_commas(summary.runs_finished()),
           summary.tuned.empty() ? "no tuning" : with_commas(tuning_runs) + " more for tuning");
  facts += fact("Failed", with_commas(failed), "diverged or at chance");
  facts += fact("Margin", summary.metric.margin(summary.margin), "the least that matters");
  return code + html("<dl class='facts'>{}</dl>", facts);
}

}  // namespace convnet::report
