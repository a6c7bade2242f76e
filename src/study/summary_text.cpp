// One set of tables, set for the terminal, Markdown and LaTeX.

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/ranges.h>

#include "convnet/model/table.h"
#include "convnet/study/summary.h"

namespace convnet {
namespace {

struct Table {
  std::string title;
  /// '<' or '>' for each column.
  std::string alignment;
  /// The first is the header.
  std::vector<std::vector<std::string>> rows;
};

/// A fraction in percent or points.
std::string hundredths(std::optional<double> value) {
  return value ? fmt::format("{:.2f}", 100 * *value) : "n/a";
}

std::string signed_hundredths(double value) { return fmt::format("{:+.2f}", 100 * value); }

std::string range_cell(std::optional<Interval> range) {
  return range ? fmt::format("{} to {}", hundredths(range->low), hundredths(range->high)) : "n/a";
}

std::string p_cell(double p) { return p < 0.001 ? "<0.001" : fmt::format("{:.3f}", p); }

Table arms_table(const Summary& summary) {
  Table table{fmt::format("Accuracy on the {} part, in percent", summary.score),
              "<>>>>>>>",
              {{"arm", "n", "mean", "SD", "95% interval", "median", "range", "diverged (95%)"}}};
  for (const ArmSummary& arm : summary.arms) {
    if (!arm.diverged_ci95) continue;
    table.rows.push_back(
        {arm.name, fmt::to_string(arm.n), hundredths(arm.mean), hundredths(arm.sd),
         range_cell(arm.ci95), hundredths(arm.median),
         fmt::format("{} to {}", hundredths(arm.min), hundredths(arm.max)),
         fmt::format("{} ({:.0f} to {:.0f}%)", arm.diverged, 100 * arm.diverged_ci95->low,
                     100 * arm.diverged_ci95->high)});
  }
  return table;
}

Table comparisons_table(const Summary& summary) {
  Table table{
      "Paired differences, in points; the verdict is on a",
      "<<>>>>><<",
      {{"a", "b", "a - b", "95% interval", "p", "Holm p", "wins:losses", "test", "verdict"}}};
  for (const Comparison& it : summary.comparisons) {
    std::string verdict(to_string(it.verdict));
    if (it.seeds_needed) verdict += fmt::format("; needs {} seeds", with_commas(*it.seeds_needed));
    table.rows.push_back({it.a, it.b, signed_hundredths(it.difference), range_cell(it.ci95),
                          p_cell(it.p), p_cell(it.p_holm), fmt::format("{}:{}", it.wins, it.losses),
                          std::string(to_string(it.test)), verdict});
  }
  return table;
}

Table tuning_table(const Summary& summary) {
  Table table{"Chosen by tuning", std::string(summary.tuned.size() + 3, '>'), {{"arm"}}};
  table.alignment[0] = '<';
  for (const Axis& axis : summary.tuned) table.rows[0].push_back(axis.key);
  table.rows[0].insert(table.rows[0].end(), {"validation %", "candidates"});
  for (const ArmSummary& arm : summary.arms) {
    const auto chosen = std::ranges::find(arm.candidates, arm.tuned, &Candidate::settings);
    if (chosen == arm.candidates.end()) continue;
    auto& row = table.rows.emplace_back(1, arm.name);
    for (const Setting& setting : arm.tuned) row.push_back(setting.value);
    row.insert(row.end(),
               {hundredths(chosen->validation_accuracy), fmt::to_string(arm.candidates.size())});
  }
  return table;
}

Table spread_table(const Summary& summary) {
  Table table{"What the seed changes: the SD in points, and test images",
              "<>>>>",
              {{"arm", "SD", "95% interval", "always wrong", "depend on the seed"}}};
  for (const ArmSummary& arm : summary.arms) {
    if (!arm.mistakes) continue;
    table.rows.push_back({arm.name, hundredths(arm.sd), range_cell(arm.sd_ci95),
                          with_commas(arm.mistakes->always_wrong),
                          with_commas(arm.mistakes->seed_dependent)});
  }
  return table;
}

Table best_seed_table(const Summary& summary) {
  Table table{"The best seed on validation: its lead over the mean, in points",
              "<>>>>>",
              {{"arm", "seed", "on validation", "on test", "test rank", "correlation"}}};
  for (const ArmSummary& arm : summary.arms) {
    if (!arm.best_seed) continue;
    const BestSeed& best = *arm.best_seed;
    table.rows.push_back({arm.name, fmt::to_string(best.seed),
                          signed_hundredths(best.validation_lead),
                          signed_hundredths(best.test_lead),
                          fmt::format("{} of {}", best.test_rank, arm.n - arm.at_chance),
                          best.correlation ? fmt::format("{:+.2f}", *best.correlation) : "n/a"});
  }
  return table;
}

std::vector<Table> tables_of(const Summary& summary) {
  std::vector<Table> tables{arms_table(summary), comparisons_table(summary), tuning_table(summary)};
  // With fewer, these say little and would bury a large grid's result.
  constexpr Index fewest_seeds_for_anatomy = 3;
  if (summary.seeds >= fewest_seeds_for_anatomy) {
    tables.insert(tables.end(), {spread_table(summary), best_seed_table(summary)});
  }
  std::erase_if(tables, [](const Table& table) { return table.rows.size() < 2; });
  return tables;
}

/// What goes first: a few conclusions in full, or else a tally.
std::vector<std::string> headlines_of(const Summary& summary) {
  std::vector<std::string> lines;
  if (!summary.complete) lines.emplace_back("This sweep is unfinished.");
  constexpr std::size_t most_in_full = 3;
  if (!summary.comparisons.empty() && summary.comparisons.size() <= most_in_full) {
    for (const Comparison& comparison : summary.comparisons) lines.push_back(comparison.conclusion);
    return lines;
  }
  // Such a sweep asks about spread; its means differ by luck alone.
  if (summary.varied.size() == 1 && summary.varied[0].key == "reseed" && summary.seeds > 1) {
    std::vector<std::string> spreads;
    for (const ArmSummary& arm : summary.arms) {
      spreads.push_back(fmt::format("{} {}", arm.reseed, hundredths(arm.sd)));
    }
    lines.push_back(
        fmt::format("The SD in points, by what is reseeded: {}.", fmt::join(spreads, ", ")));
    return lines;
  }
  const auto best = std::ranges::max_element(summary.arms, {}, &ArmSummary::mean);
  if (best == summary.arms.end() || !best->mean) return lines;
  lines.push_back(fmt::format("'{}' has {} mean {} accuracy{} {}%, over {}.", best->name,
                              summary.arms.size() > 1 ? "the highest" : "a", summary.score,
                              summary.arms.size() > 1 ? "," : " of", hundredths(best->mean),
                              counted(best->n, "seed")));
  if (summary.comparisons.empty()) return lines;
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(summary.comparisons, verdict, &Comparison::verdict);
  };
  lines.push_back(fmt::format("Of {} comparisons: {} different, {} equivalent, {} inconclusive.",
                              summary.comparisons.size(),
                              count(Verdict::better) + count(Verdict::worse),
                              count(Verdict::equivalent), count(Verdict::inconclusive)));
  return lines;
}

std::string replace_letters(std::string_view text, const std::map<char, std::string_view>& with) {
  std::string safe;
  for (const char letter : text) {
    const auto found = with.find(letter);
    safe += found != with.end() ? found->second : std::string_view(&letter, 1);
  }
  return safe;
}

std::string markdown_text(std::string_view text) {
  static const std::map<char, std::string_view> escapes{
      {'\\', "\\\\"}, {'`', "\\`"},  {'*', "\\*"},   {'_', "\\_"}, {'[', "\\["},
      {']', "\\]"},   {'|', "\\|"},  {'~', "\\~"},   {'$', "\\$"}, {'#', "\\#"},
      {'<', "&lt;"},  {'>', "&gt;"}, {'&', "&amp;"}, {'\n', " "}};
  return replace_letters(text, escapes);
}

std::string latex_text(std::string_view text) {
  // After the \\ that ends a row, LaTeX takes a bare [ or * as its own.
  static const std::map<char, std::string_view> escapes{{'\\', "\\textbackslash{}"},
                                                        {'^', "\\textasciicircum{}"},
                                                        {'~', "\\textasciitilde{}"},
                                                        {'<', "\\textless{}"},
                                                        {'>', "\\textgreater{}"},
                                                        {'|', "\\textbar{}"},
                                                        {'{', "\\{"},
                                                        {'}', "\\}"},
                                                        {'$', "\\$"},
                                                        {'&', "\\&"},
                                                        {'#', "\\#"},
                                                        {'_', "\\_"},
                                                        {'%', "\\%"},
                                                        {'[', "{[}"},
                                                        {'*', "{*}"},
                                                        {'\n', " "}};
  return replace_letters(text, escapes);
}

std::string joined_cells(std::vector<std::string> row, std::string (*escape)(std::string_view),
                         std::string_view separator) {
  for (std::string& cell : row) cell = escape(cell);
  return fmt::to_string(fmt::join(row, separator));
}

}  // namespace

std::string to_text(const Summary& summary) {
  std::string text;
  for (const std::string& line : headlines_of(summary)) text += line + '\n';
  for (const Table& table : tables_of(summary)) {
    text += fmt::format("\n{}\n{}", table.title, format_table(table.rows, table.alignment));
  }
  for (const std::string& note : summary.notes) text += fmt::format("\n{}\n", note);
  return text;
}

std::string to_markdown(const Summary& summary) {
  std::string text = fmt::format("# {}\n", markdown_text(summary.name));
  for (const std::string& line : headlines_of(summary))
    text += fmt::format("\n{}\n", markdown_text(line));
  for (const Table& table : tables_of(summary)) {
    text += fmt::format("\n## {}\n\n", table.title);
    for (const auto& row : table.rows) {
      text += fmt::format("| {} |\n", joined_cells(row, markdown_text, " | "));
      if (&row != table.rows.data()) continue;
      text +=
          fmt::format("|{}\n", replace_letters(table.alignment, {{'<', "---|"}, {'>', "--:|"}}));
    }
  }
  text += fmt::format("\n## Method\n\n{}\n", markdown_text(summary.method));
  for (const std::string& note : summary.notes) text += fmt::format("\n{}\n", markdown_text(note));
  return text;
}

std::string to_latex(const Summary& summary) {
  std::string text = "% Needs \\usepackage{booktabs}.\n" + latex_text(summary.method) + '\n';
  for (const std::string& line : headlines_of(summary)) text += latex_text(line) + '\n';
  for (const std::string& note : summary.notes) text += latex_text(note) + '\n';
  for (const Table& table : tables_of(summary)) {
    text += fmt::format(
        "\n\\begin{{table}}\n\\centering\\footnotesize\n\\caption{{{}.}}\n"
        "\\begin{{tabular}}{{{}}}\n\\toprule\n",
        latex_text(table.title), replace_letters(table.alignment, {{'<', "l"}, {'>', "r"}}));
    for (const auto& row : table.rows) {
      text += joined_cells(row, latex_text, " & ") + " \\\\\n";
      if (&row == table.rows.data()) text += "\\midrule\n";
    }
    text += "\\bottomrule\n\\end{tabular}\n\\end{table}\n";
  }
  return text;
}

}  // namespace convnet
