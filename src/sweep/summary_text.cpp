// A summary set for the terminal, Markdown and LaTeX.

#include <map>

#include <fmt/ranges.h>

#include "core/text.h"
#include "sweep/summary.h"
#include "sweep/summary_tables.h"
#include "sweep/wording.h"

namespace convnet {
namespace {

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
  return replace_letters(printable(text), escapes);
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
                                                        {'`', "\\`{}"},
                                                        {'\n', " "}};
  std::string safe = replace_letters(printable(text), escapes);
  // Two hyphens would be set as a dash.
  for (std::size_t at = 0; (at = safe.find("--", at)) != safe.npos;) safe.insert(++at, "{}");
  return safe;
}

std::string joined_cells(std::vector<std::string> row, std::string (*escape)(std::string_view),
                         std::string_view separator) {
  for (std::string& cell : row) cell = escape(cell);
  return fmt::to_string(fmt::join(row, separator));
}

}  // namespace

std::string to_text(const Summary& summary, bool in_full) {
  std::string text;
  for (const std::string& line : headline_of(summary).lines) text += line + '\n';
  for (const Table& table : tables_of(summary, in_full)) {
    text += fmt::format("\n{}\n{}", table.title, format_table(table.rows, table.alignment));
  }
  if (in_full) text += fmt::format("\n{}\n", summary.method);
  for (const std::string& note : summary.notes) text += fmt::format("\n{}\n", note);
  return printable(text);
}

std::string to_markdown(const Summary& summary) {
  std::string text = fmt::format("# {}\n", markdown_text(summary.name));
  for (const std::string& line : headline_of(summary).lines) {
    text += fmt::format("\n{}\n", markdown_text(line));
  }
  for (const Table& table : tables_of(summary)) {
    text += fmt::format("\n## {}\n\n", markdown_text(table.title));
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
  for (const std::string& line : headline_of(summary).lines) text += latex_text(line) + '\n';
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
