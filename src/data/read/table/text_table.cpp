#include "data/read/table/text_table.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/discover/names.h"
#include "data/read/table/table_head.h"
#include "io/limits.h"
#include "io/source.h"

namespace convnet {

namespace {

/// How far down a header is looked for.
constexpr Index most_titles = 12;

/// No header names a column so.
bool is_datum(std::string_view cell) {
  return parse_number(cell) || has_picture_name(cell) ||
         is_one_of(cell, {"True", "False", "TRUE", "FALSE"});
}

/// Tells a table's first lines apart into titles, the header and rows.
class TextHeadFinder {
 public:
  TextHeadFinder(std::span<const Line> lines, std::string_view label_column)
      : lines_(lines), choice_(lower_case(label_column)) {
    lines = lines.first(std::min<std::size_t>(lines.size(), 256));
    split(lines, find_text_separator(lines));
    // Spaces also lie inside labels such as "Ankle boot".
    if (separator == ' ' && typed_.empty()) split(lines, '\t');
  }

  void find(std::optional<Index> expected_rows) {
    const Index reach = std::min(most_titles, std::ssize(rows_));
    const auto fits = [&](const Fields& row) {
      return std::ranges::all_of(
          typed_, [&](Index column) { return column < std::ssize(row) && is_datum(row[column]); });
    };
    if (typed_.empty() && expected_rows == std::ssize(lines_)) return;
    while (first_row < reach && !fits(rows_[first_row])) ++first_row;
    // Of the full rows above those, one with known names is likelier than one with other words.
    int best = 1;
    for (Index at = 0; at < (typed_.empty() ? reach : first_row); ++at) {
      const int rank = has_known_name(at) ? 3 : typed_.empty() ? 0 : has_datum(at) ? 1 : 2;
      if (std::ssize(rows_[at]) >= width && rank >= best) {
        std::tie(header_row, best) = std::pair(at, rank);
      }
    }
    if (header_row) {
      // A faulty first row must not pass for a title, as a row of units does.
      const Index body = first_row;
      first_row = *header_row + 1;
      while (first_row < body && width > 1 && !has_datum(first_row)) ++first_row;
    }
    // pandas names columns 0, 1, 2 and so on.
    if (!header_row && first_row < reach && expected_rows == std::ssize(lines_) - first_row - 1) {
      const Fields& row = rows_[first_row];
      if (typed_.empty() ? !recurs(first_row, 0)
                         : row[0] == "0" && (width == 1 || counts_up(row))) {
        header_row = first_row++;
      }
    }
  }

  Fields names() const { return header_row ? rows_[*header_row] : Fields(); }

  char separator = ',';
  Index width = 1;
  std::optional<Index> header_row;
  Index first_row = 0;

 private:
  void split(std::span<const Line> lines, char by) {
    separator = by;
    rows_.clear();
    for (const Line& line : lines) {
      rows_.push_back(split_fields(line.text.substr(line.text.starts_with("# ") ? 2 : 0), by));
    }
    width = std::max<Index>(1, commonest_width(rows_));
    // Titles do not reach the second half.
    const std::span later = std::span(rows_).subspan(rows_.size() / 2);
    typed_.clear();
    for (Index column = 0; column < width; ++column) {
      const Index data = std::ranges::count_if(later, [&](const Fields& row) {
        return column < std::ssize(row) && is_datum(row[column]);
      });
      if (5 * data > 4 * std::ssize(later)) typed_.push_back(column);
    }
    // Classes such as 0 to 9 and A to Z are only partly numbers, and may come sorted.
    std::erase_if(typed_, [&](Index column) {
      return std::ssize(rows_[0]) == width && !is_datum(rows_[0][column]) && recurs(0, column);
    });
  }

  bool has_datum(Index row) const { return std::ranges::any_of(rows_[row], is_datum); }

  /// A class comes again below, and a column's name does not.
  bool recurs(Index row, Index column) const {
    return std::any_of(rows_.begin() + row + 1, rows_.end(), [&](const Fields& other) {
      return column < std::ssize(other) && column < std::ssize(rows_[row]) &&
             other[column] == rows_[row][column];
    });
  }

  bool has_known_name(Index at) const {
    const Fields& row = rows_[at];
    for (Index column = 0; column < std::ssize(row); ++column) {
      const bool known = is_id_name(row[column]) || !named_as_labels(row, {column}).empty() ||
                         (!choice_.empty() && lower_case(row[column]) == choice_);
      if (known && (row.size() > 1 || !recurs(at, column)) && (at == 0 || row[column].size() > 1) &&
          std::ranges::none_of(row[column], [](char it) { return it >= '0' && it <= '9'; })) {
        return row.size() == 1 || at == 0 || !recurs(at, column) || !typed_.empty();
      }
    }
    return false;
  }

  std::span<const Line> lines_;
  std::string choice_;
  std::vector<Fields> rows_;
  /// The columns of numbers or of pictures' names.
  Columns typed_;
};

}  // namespace

TextTable read_text_table(Stream stream, std::string_view label_column,
                          std::optional<Index> expected_rows) {
  LineReader reader(std::move(stream));
  TextTable table{.file = reader.name()};
  std::vector<LineBlock> blocks;
  std::vector<Line> lines;
  for (Index bytes = 0; reader.next(blocks.emplace_back());) {
    lines.insert(lines.end(), blocks.back().lines.begin(), blocks.back().lines.end());
    check_file_size(table.file, bytes += std::ssize(blocks.back().text), limits::label_table_bytes);
  }
  std::erase_if(lines, [&](const Line& line) {
    return line.text.starts_with("```") ||
           (line.text.starts_with("# ") && line.number > most_titles);
  });
  if (lines.empty()) throw InputError("{} has no rows", table.file);

  TextHeadFinder head(lines, label_column);
  head.find(expected_rows);
  for (const std::string_view name : head.names()) table.header.push_back(cell_text(name));
  const Index width = std::max(head.width, std::ssize(table.header));
  if (head.header_row && std::ssize(table.header) < width) {
    throw InputError("{}, line {}: the header has {} columns, but the rows have {}", table.file,
                     lines[*head.header_row].number, table.header.size(), width);
  }
  if (width > limits::table_columns || width * std::ssize(lines) > limits::label_table_cells) {
    throw InputError("{} has more cells than the limit of {} for a table of labels", table.file,
                     with_commas(limits::label_table_cells));
  }

  const bool in_words = !std::ranges::all_of(table.header, is_datum);
  table.columns.resize(width);
  std::vector<std::unordered_map<std::string_view, std::int32_t>> known(width);
  for (const Line& line : std::span(lines).subspan(head.first_row)) {
    const bool header_again = in_words && line.text == lines[*head.header_row].text;
    if (header_again || line.text.starts_with("# ")) continue;
    Fields cells = split_fields(line.text, head.separator);
    if (std::ssize(cells) > width) {
      throw InputError("{}, line {}: {} columns, but the other rows have {}", table.file,
                       line.number, cells.size(), width);
    }
    cells.resize(width);
    for (Index at = 0; at < width; ++at) {
      TextColumn& column = table.columns[at];
      const auto [entry, fresh] = known[at].try_emplace(cells[at], column.values.size());
      if (fresh) column.values.push_back(cell_text(cells[at]));
      column.cells.push_back(entry->second);
    }
    table.lines.push_back(line.number);
  }
  if (table.rows() == 0) throw InputError("{} has no rows", table.file);
  return table;
}

}  // namespace convnet
