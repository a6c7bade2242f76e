#include "data/read/table/column_names.h"

#include <algorithm>
#include <numeric>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/discover/names.h"
#include "io/file.h"

namespace convnet {

namespace {

/// Lower is likelier; nothing for a name that says nothing of labels.
std::optional<int> label_rank(std::string_view name) {
  const std::string pattern = name_pattern(name);
  if (is_one_of(pattern, {"label", "labels"})) return 0;
  if (is_one_of(pattern, {"class", "target"})) return 1;
  if (is_one_of(pattern, {"digit", "category", "character", "letter"})) return 2;
  for (const std::string& word : words_of(name)) {
    if (is_one_of(word, {"label", "class", "target", "category", "classname", "classid"})) return 3;
  }
  return pattern == "y" ? std::optional(4) : std::nullopt;
}

}  // namespace

Columns all_columns(std::size_t count) {
  Columns columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

std::string name_pattern(std::string_view name) {
  std::string pattern;
  for (const std::string& word : words_of(name)) {
    for (const char letter : word + ' ') {
      const bool digit = letter >= '0' && letter <= '9';
      if (!digit || !pattern.ends_with('#')) pattern += digit ? '#' : letter;
    }
  }
  std::erase(pattern, ' ');
  return pattern;
}

bool is_id_name(std::string_view name) {
  return is_one_of(name_pattern(name), {"id", "index", "idx", "imageid", "imgid", "sampleid", "row",
                                        "file", "filename", "path", "filepath", "imagename"});
}

bool is_row_number_name(std::string_view name) {
  return name.empty() || name_pattern(name) == "unnamed#";
}

Columns named_as_labels(std::span<const std::string_view> names, const Columns& columns) {
  Columns best;
  int best_rank = 0;
  for (const Index column : names.empty() ? Columns() : columns) {
    const std::optional<int> rank = label_rank(names[column]);
    if (!rank || (!best.empty() && *rank > best_rank)) continue;
    if (*rank < best_rank) best.clear();
    best_rank = *rank;
    best.push_back(column);
  }
  return best;
}

std::optional<Index> asked_column(std::string_view choice, std::span<const std::string_view> names,
                                  const Columns& columns, Index count) {
  const std::string word = lower_case(choice);
  if (word == "first" || word == "last") {
    if (columns.empty()) return std::nullopt;
    return word == "first" ? columns.front() : columns.back();
  }
  const auto found = std::ranges::find(names, word, lower_case);
  if (found != names.end()) return found - names.begin();
  const Index number = number_in<Index>(word).value_or(0);
  return number >= 1 && number <= count ? std::optional(number - 1) : std::nullopt;
}

std::optional<Index> group_column(std::string_view group, std::span<const std::string_view> names,
                                  Index count) {
  if (group.empty()) return std::nullopt;
  return asked_column(group, names, all_columns(count), count);
}

std::string column_titles(std::span<const std::string_view> names, const Columns& columns) {
  std::vector<std::string> titles;
  for (const Index column : columns) {
    titles.push_back(names.empty() ? std::to_string(column + 1)
                                   : fmt::format("'{}'", decode_text(names[column].substr(0, 40))));
  }
  return list_some(titles);
}

std::string missing_column_text(const std::string& file, std::string_view choice,
                                std::span<const std::string_view> names, const Columns& columns) {
  return fmt::format(
      "{} has no column '{}'; it has {}", file, choice,
      names.empty() ? "no header, so say first, last or a number" : column_titles(names, columns));
}

void refuse_missing_column(const std::string& file, std::string_view choice,
                           std::span<const std::string_view> names, const Columns& columns) {
  throw InputError("{}", missing_column_text(file, choice, names, columns));
}

void refuse_doubtful_labels(const std::string& file, std::span<const std::string_view> names,
                            const Columns& columns) {
  throw InputError("{}: any of the columns {} may hold the labels; choose with data.label_column",
                   file, column_titles(names, columns));
}

void refuse_part_column(const std::string& file, const std::string& title) {
  throw InputError(
      "{}: column {} divides the rows into parts, which is read only for picture files; save each "
      "part in a file of its own, or name the labels with data.label_column to take all rows as "
      "one",
      file, title);
}

}  // namespace convnet
