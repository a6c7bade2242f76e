#include "sweep/summary_tables.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "core/text.h"
#include "sweep/conclusions.h"
#include "sweep/grid.h"
#include "sweep/wording.h"

namespace convnet {
namespace {

std::string p_cell(std::optional<double> p) {
  return p && *p < 0.001 ? "<0.001" : with_decimals(p, 3);
}

using ArmCell = FunctionRef<std::string(const ArmSummary&)>;

/// A table with a row for each arm that has runs.
class ArmsTable {
 public:
  ArmsTable(const Summary& summary, std::string title) : table_{std::move(title), "<", {{"arm"}}} {
    for (const ArmSummary& arm : summary.arms) {
      if (!arm.mean) continue;
      arms_.push_back(&arm);
      table_.rows.push_back({arm.name});
    }
  }

  bool any(FunctionRef<bool(const ArmSummary&)> holds) const {
    return std::ranges::any_of(arms_, [&](const ArmSummary* arm) { return holds(*arm); });
  }
  void add(std::string name, ArmCell cell) {
    table_.alignment += '>';
    table_.rows[0].push_back(std::move(name));
    for (std::size_t i = 0; i < arms_.size(); ++i) table_.rows[i + 1].push_back(cell(*arms_[i]));
  }
  Table table() && { return std::move(table_); }

 private:
  Table table_;
  std::vector<const ArmSummary*> arms_;
};

std::string count_cell(std::optional<Index> count) { return count ? with_commas(*count) : "n/a"; }

std::string capitalised(std::string text) {
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

/// The cells from the difference to the verdict.
void add_test_cells(const Summary& summary, const Comparison& it, std::vector<std::string>& row) {
  const Metric metric = summary.metric;
  std::string verdict = verdict_word(summary, it);
  if (summary.complete && it.verdict == Verdict::inconclusive && it.bound) {
    verdict += fmt::format("; within {}", metric.number(it.bound));
  }
  row.insert(row.end(),
             {it.n > 0 ? metric.number(it.difference, true) : "n/a", metric.range(it.ci95),
              p_cell(it.p), p_cell(it.p_holm), fmt::format("{}:{}", it.wins, it.losses),
              std::string(it.p ? to_string(it.test) : "n/a"), verdict});
}

Table tests_table(const Summary& summary, std::string_view title, std::vector<std::string> header) {
  std::string alignment = std::string(header.size(), '<') + ">>>>><<";
  header.insert(header.end(),
                {"a - b", "95% interval", "p", "Holm p", "wins:losses", "test", "verdict"});
  return {fmt::format("{}{}; the verdict is on a", title, summary.metric.in_gap_units()),
          std::move(alignment),
          {std::move(header)}};
}

}  // namespace

std::string seconds_text(std::optional<double> seconds) {
  if (seconds && *seconds >= 100) return with_commas(std::llround(*seconds));
  return with_decimals(seconds, seconds >= 10 ? 1 : seconds >= 0.1 ? 2 : 3);
}

Table arms_table(const Summary& summary) {
  const Metric metric = summary.metric;
  ArmsTable table(summary, fmt::format("{}{}, and the cost of a run",
                                       capitalised(summary.score_name()), metric.in_level_units()));
  using Arm = const ArmSummary&;
  for (std::size_t i = 0; i < summary.tuned.size(); ++i) {
    table.add(short_key(summary.tuned[i].key), [&](Arm arm) { return arm.tuned.at(i).value; });
  }
  table.add("n", [](Arm arm) { return fmt::to_string(arm.n); });
  table.add("mean", [&](Arm arm) { return metric.number(arm.mean); });
  table.add("SD", [&](Arm arm) { return metric.number(arm.sd); });
  table.add("95% interval", [&](Arm arm) { return metric.range(arm.ci95); });
  if (table.any([](Arm arm) { return arm.failed > 0; })) {
    table.add("median", [&](Arm arm) { return metric.number(arm.median); });
    table.add("failed", [](Arm arm) { return fmt::to_string(arm.failed); });
  }
  const bool uneven = table.any([](Arm arm) { return arm.uneven; });
  if (metric.figure != Monitor::accuracy) {
    table.add("accuracy", [](Arm arm) { return percentage(arm.means.accuracy); });
  }
  if (uneven) table.add("baseline", [](Arm arm) { return percentage(arm.majority_baseline); });
  if (uneven && metric.figure != Monitor::balanced_accuracy) {
    table.add("balanced", [](Arm arm) { return percentage(arm.means.balanced_accuracy); });
  }
  if (table.any([](Arm arm) { return arm.mean_unseen.has_value(); })) {
    table.add(metric.figure == Monitor::accuracy ? "on unseen" : "accuracy on unseen",
              [](Arm arm) { return in_points(arm.mean_unseen); });
  }
  // With two arms the test decides, and nothing is chosen.
  if (summary.score == "test" && summary.arms.size() > 2 && !summary.best.empty() &&
      !summary.pools_cells()) {
    table.add("validation", [&](Arm arm) { return metric.number(arm.validation_mean); });
  }
  table.add("parameters", [](Arm arm) { return count_cell(arm.parameters); });
  table.add("multiply-adds", [](Arm arm) { return count_cell(arm.multiply_adds); });
  table.add("seconds", [](Arm arm) { return seconds_text(arm.seconds); });
  return std::move(table).table();
}

Table comparisons_table(const Summary& summary) {
  Table table = tests_table(summary, "Paired differences", {"a", "b"});
  for (const Comparison& it : summary.comparisons) {
    add_test_cells(summary, it, table.rows.emplace_back(std::vector{it.a, it.b}));
  }
  return table;
}

Table effects_table(const Summary& summary) {
  Table table =
      tests_table(summary, fmt::format("The effect of {}, pooled over the cells", summary.compare),
                  {"a", "b", "cells won:lost"});
  if (!summary.pools_cells()) return table;
  for (const Effect& it : summary.effects) {
    const std::string cells = fmt::format("{}:{}", it.cells_won, it.cells_lost);
    auto& row = table.rows.emplace_back(std::vector{it.a, it.b, cells});
    add_test_cells(summary, it, row);
    if (it.cells_disagree) row.back() = verdict_word(summary, it) + "; the cells disagree";
  }
  return table;
}

Table recall_table(const OutOfFold& finding) {
  Table table{fmt::format("Out-of-fold recall of '{}', in percent", finding.arm),
              "<>>",
              {{"class", "pictures", "recall"}}};
  for (const ClassRecall& it : finding.classes) {
    table.rows.push_back({it.name, with_commas(it.pictures), in_points(it.recall)});
  }
  return table;
}

Table suspects_table(const OutOfFold& finding, std::size_t most) {
  Table table{fmt::format("Most likely to be mislabelled, by the out-of-fold predictions of '{}'; "
                          "{} ranks every picture",
                          finding.arm, suspects_file_name),
              "<<<>",
              {{"picture", "label", "predicted", "probability"}}};
  for (const Suspect& it :
       std::span(finding.suspects).first(std::min(most, finding.suspects.size()))) {
    table.rows.push_back({it.file.empty() ? fmt::format("index {}", it.index) : it.file, it.label,
                          it.predicted, percentage(it.probability, 1)});
  }
  return table;
}

namespace {

Table extremes_table(const Summary& summary) {
  const Metric metric = summary.metric;
  ArmsTable table(summary, fmt::format("The runs' median and range{}, and their failures",
                                       metric.in_level_units()));
  using Arm = const ArmSummary&;
  table.add("median", [&](Arm arm) { return metric.number(arm.median); });
  table.add("range",
            [&](Arm arm) { return metric.range({{arm.min.value_or(0), arm.max.value_or(0)}}); });
  table.add("failed (95%)", [](Arm arm) {
    const Interval share = arm.failed_ci95.value_or(Interval{});
    return fmt::format("{} ({:.0f} to {:.0f}%)", arm.failed, 100 * share.low, 100 * share.high);
  });
  return std::move(table).table();
}

Table epochs_table(const Summary& summary) {
  const Metric metric = summary.metric;
  Table table{fmt::format("By epoch: paired differences on validation{}, where both arms trained",
                          metric.in_gap_units()),
              "<<>>>>",
              {{"a", "b", "epoch", "a - b", "95% interval", "wins:losses"}}};
  if (summary.comparisons.size() > most_conclusions) return table;
  for (const Comparison& it : summary.comparisons) {
    for (const EpochLead& lead : it.by_epoch) {
      table.rows.push_back({it.a, it.b, fmt::to_string(lead.epoch),
                            metric.number(lead.difference, true), metric.range(lead.ci95),
                            fmt::format("{}:{}", lead.wins, lead.losses)});
    }
  }
  return table;
}

Table tuning_table(const Summary& summary) {
  Table table{"Chosen by tuning", std::string(summary.tuned.size() + 5, '>'), {{"arm"}}};
  table.alignment[0] = '<';
  for (const Axis& axis : summary.tuned) table.rows[0].push_back(axis.key);
  table.rows[0].insert(table.rows[0].end(), {"validation", "runs", "candidates", "that failed"});
  for (const ArmSummary& arm : summary.arms) {
    const auto chosen = std::ranges::find(arm.candidates, arm.tuned, &Candidate::settings);
    if (chosen == arm.candidates.end()) continue;
    auto& row = table.rows.emplace_back(1, arm.name);
    for (const Setting& setting : arm.tuned) row.push_back(setting.value);
    const auto failing =
        std::ranges::count_if(arm.candidates, [](const Candidate& it) { return it.failed > 0; });
    row.insert(row.end(), {summary.metric.number(chosen->validation[summary.metric.figure]),
                           fmt::to_string(chosen->runs.size()),
                           fmt::to_string(arm.candidates.size()), fmt::to_string(failing)});
  }
  return table;
}

Table spread_table(const Summary& summary) {
  Table table{fmt::format("What the seed changes: the SD{}, and test images",
                          summary.metric.in_gap_units()),
              "<>>>>",
              {{"arm", "SD", "95% interval", "always wrong", "depend on the seed"}}};
  for (const ArmSummary& arm : summary.arms) {
    if (!arm.mistakes) continue;
    table.rows.push_back(
        {arm.name, summary.metric.number(arm.sd), summary.metric.range(arm.sd_ci95),
         with_commas(arm.mistakes->always_wrong), with_commas(arm.mistakes->seed_dependent)});
  }
  return table;
}

Table best_seed_table(const Summary& summary) {
  Table table{"The best seed on validation: its lead in accuracy over the mean, in points",
              "<>>>>>",
              {{"arm", "seed", "on validation", "on test", "test rank", "correlation"}}};
  for (const ArmSummary& arm : summary.arms) {
    if (!arm.best_seed) continue;
    const BestSeed& best = *arm.best_seed;
    table.rows.push_back({arm.name, fmt::to_string(best.seed),
                          in_points(best.validation_lead, true), in_points(best.test_lead, true),
                          fmt::format("{} of {}", best.test_rank, arm.n - arm.failed),
                          best.correlation ? fmt::format("{:+.2f}", *best.correlation) : "n/a"});
  }
  return table;
}

}  // namespace

std::vector<Table> tables_of(const Summary& summary, bool in_full) {
  constexpr std::size_t most_listed = 16;
  std::vector<Table> tables{arms_table(summary)};
  if (in_full || summary.effects.size() > most_conclusions) {
    tables.push_back(effects_table(summary));
  }
  if (in_full || (summary.comparisons.size() > most_conclusions && !summary.pools_cells())) {
    tables.push_back(comparisons_table(summary));
  }
  if (in_full) {
    tables.insert(tables.end(),
                  {extremes_table(summary), epochs_table(summary), tuning_table(summary)});
  }
  if (summary.anatomy) {
    tables.insert(tables.end(), {spread_table(summary), best_seed_table(summary)});
  }
  for (const OutOfFold& finding : summary.out_of_fold) {
    const bool uneven = summary.arm_named(finding.arm).uneven;
    if (in_full || (uneven && finding.classes.size() <= most_listed)) {
      tables.push_back(recall_table(finding));
    }
    tables.push_back(suspects_table(finding, most_listed));
  }
  std::erase_if(tables, [](const Table& table) { return table.rows.size() < 2; });
  return tables;
}

}  // namespace convnet
