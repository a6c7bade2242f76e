#include <algorithm>
#include <map>
#include <utility>

#include "core/text.h"
#include "report/chart/chart.h"
#include "report/run/sections.h"
#include "report/sweep/sections.h"

namespace convnet::report {
namespace {

constexpr Index most_anatomy_strips = 12;

using Rows = std::vector<std::vector<std::string>>;

Markup anatomy_table(const Summary& summary) {
  Rows rows{{"arm", "seed varies", "SD", "always wrong", "seed-dependent", "best on validation",
             "its lead there", "on test", "test rank"}};
  for (const ArmSummary& arm : first_of(summary.arms, most_listed)) {
    if (!arm.sd) continue;
    std::vector<std::string> row{arm.name, arm.reseed, summary.metric.number(arm.sd)};
    if (arm.mistakes) {
      row.insert(row.end(), {with_commas(arm.mistakes->always_wrong),
                             with_commas(arm.mistakes->seed_dependent)});
    }
    row.resize(5, "n/a");
    if (const auto& best = arm.best_seed) {
      row.insert(row.end(),
                 {fmt::format("seed {}", best->seed), in_points(best->validation_lead, true),
                  in_points(best->test_lead, true),
                  fmt::format("{} of {}", best->test_rank, arm.n - arm.failed)});
    }
    row.resize(rows.front().size(), "n/a");
    rows.push_back(std::move(row));
  }
  return rows.size() > 1 ? table(rows, "<<>>>>>>>") : Markup{};
}

Markup validation_against_test(const Summary& summary) {
  std::vector<Series> all;
  for (const ArmSummary& arm : summary.arms) {
    if (!arm.best_seed) continue;
    Series& series = all.emplace_back(Series{arm.name, static_cast<int>(all.size())});
    for (const SeedResult& run : arm.runs) {
      if (run.failed || !run.validation.accuracy || !run.test.accuracy) continue;
      series.dots.push_back({*run.validation.accuracy, *run.test.accuracy});
      if (run.seed == arm.best_seed->seed) series.ring = series.dots.back();
    }
  }
  if (all.size() > colour_count) return {};
  return line_chart({.title = "validation accuracy", .percent = true},
                    {.title = "test accuracy", .percent = true}, all);
}

Dot run_dot(const Summary& summary, const ArmSummary& arm, const SeedResult& run,
            const RunPages& pages) {
  const double score = summary.score_of(run);
  const std::string level = summary.metric.level(score);
  const std::string outcome = run.status == RunStatus::diverged
                                  ? "diverged, so it counts as " + level
                              : run.failed ? "failed, and ended at chance with " + level
                                           : level;
  return {score, run.failed, run_name(arm.name, run.seed, run.fold) + ": " + outcome,
          pages.of(arm, run)};
}

Markup linked_arms_table(const Summary& summary, const RunPages& pages) {
  const Table figures = arms_table(summary);
  std::vector<std::vector<Markup>> rows;
  for (const auto& row : first_of(figures.rows, 1 + most_listed)) {
    Markup& name = rows.emplace_back(as_markup(row)).front();
    if (rows.size() > 1) name = link(pages.of(summary.arm_named(row.front())), name);
  }
  return card(figures.title, table(rows, figures.alignment));
}

}  // namespace

Markup seed_strips(const Summary& summary, const RunPages& pages) {
  // A scale for each data set, with its name.
  std::map<Index, std::pair<std::string, std::vector<Strip>>> by_data;
  for (const ArmSummary& arm : first_of(summary.arms, most_listed)) {
    if (!arm.mean) continue;
    Strip strip{.name = arm.name, .remark = summary.metric.level(arm.mean), .centre = arm.mean};
    if (summary.arms.size() <= colour_count) {
      strip.colour = static_cast<int>(&arm - summary.arms.data());
    }
    strip.page = pages.of(arm);
    strip.interval = arm.ci95;
    for (const SeedResult& run : arm.runs) strip.dots.push_back(run_dot(summary, arm, run, pages));
    by_data[arm.data_set].first = arm.data;
    by_data[arm.data_set].second.push_back(std::move(strip));
  }
  if (by_data.empty()) return {};
  Markup code =
      html("<p>A dot opens its run's report, and an arm's name that of its first run.</p>") +
      first_only(most_listed, std::ssize(summary.arms), "arms");
  for (const auto& [set, named] : by_data) {
    code += card(fmt::format("Every {}{}", summary.folds > 0 ? "run" : "seed",
                             by_data.size() > 1 ? ", " + named.first : ""),
                 strip_chart(metric_ruler(summary), named.second),
                 fmt::format("A dot is a run, and a cross a failed one, at chance. The diamond is "
                             "the mean, with its 95% interval over {}s.",
                             summary.unit_name()));
  }
  return code + linked_arms_table(summary, pages);
}

Markup seed_anatomy(const Summary& summary) {
  const double scale = summary.metric.scale();
  std::vector<Strip> spreads;
  for (const ArmSummary& arm : summary.arms) {
    if (!arm.sd || !arm.sd_ci95) continue;
    spreads.push_back({.name = arm.name,
                       .remark = summary.metric.number(arm.sd),
                       .centre = scale * *arm.sd,
                       .interval = Interval{scale * arm.sd_ci95->low, scale * arm.sd_ci95->high}});
  }
  if (std::ssize(spreads) > most_anatomy_strips) spreads.clear();
  return cards(card("How much the seed matters",
                    strip_column({.title = fmt::format("standard deviation over seeds{}",
                                                       summary.metric.in_gap_units()),
                                  .includes = {0}},
                                 spreads),
                    "With 95% intervals.") +
               card("Does the best seed stay ahead?", validation_against_test(summary),
                    "A dot is a run that learned. Each arm's best on validation is ringed.")) +
         card("Pictures and seeds", anatomy_table(summary),
              "Always wrong counts the test pictures that every seed gets wrong, and "
              "seed-dependent those that only some do. Leads are in points of accuracy.");
}

}  // namespace convnet::report
