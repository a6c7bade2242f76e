#include "data/read/table/table_labels.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/discover/names.h"
#include "data/read/table/label_column.h"
#include "io/csv_reader.h"

namespace convnet {

namespace {

std::optional<bool> truth_of(std::string_view cell) {
  const std::string word = lower_case(cell);
  const std::optional<double> number = parse_number(cell);
  if (word == "true" || number == 1.0) return true;
  if (word == "false" || number == 0.0) return false;
  return std::nullopt;
}

/// For each row the one of `columns` that it marks; else `fault` says which row marks how many.
std::vector<Index> marked_columns(const TextTable& table, const Columns& columns,
                                  std::string& fault) {
  std::vector<Index> marked(table.rows());
  std::vector<Index> marks(table.rows());
  for (Index at = 0; at < std::ssize(columns); ++at) {
    const TextColumn& column = table.columns[columns[at]];
    std::vector<bool> truths;
    truths.reserve(column.values.size());
    for (const std::string& value : column.values) truths.push_back(truth_of(value) == true);
    for (Index row = 0; row < table.rows(); ++row) {
      if (truths[column.cells[row]]) marked[row] = at;
      marks[row] += truths[column.cells[row]] ? 1 : 0;
    }
  }
  const auto odd = std::ranges::find_if(marks, [](Index count) { return count != 1; });
  if (odd != marks.end()) {
    fault = fmt::format("line {} marks {} classes", table.lines[odd - marks.begin()], *odd);
  }
  return marked;
}

Labels one_hot_labels(const TextTable& table, const Columns& columns,
                      const std::vector<Index>& marked) {
  LabelNames names(table.file);
  Labels labels;
  for (const Index at : marked) {
    labels.indices.push_back(table.header.empty() ? names.index_of(static_cast<double>(at))
                                                  : names.index_of(table.header[columns[at]]));
  }
  labels.names = names.names();
  return labels;
}

bool is_distinct(const TextTable& table, Index column) {
  return 10 * std::ssize(table.columns[column].values) > 9 * table.rows();
}

/// The one of `columns` that holds the labels, if any can.
std::optional<Index> likeliest_column(const TextTable& table, Columns columns) {
  const auto names = table.names();
  if (Columns named = named_as_labels(names, columns); !named.empty()) {
    columns = std::move(named);
  } else if (columns.size() > 1) {
    const auto holds = [&](Index column, auto test) {
      return std::ranges::all_of(table.columns[column].values, test);
    };
    std::erase_if(columns, [&](Index column) {
      return table.columns[column].values.size() == 1 ||
             (table.rows() > 20 && is_distinct(table, column));
    });
    // Without a header, words among numbers are the class among a box's corners.
    Columns words = columns;
    std::erase_if(words, [&](Index column) {
      return holds(column, [](const std::string& cell) { return parse_number(cell).has_value(); });
    });
    if (names.empty() && words.size() == 1) columns = words;
  }
  if (columns.empty()) return std::nullopt;
  // A class's number beside its name leaves no doubt.
  for (const Index column : columns) {
    if (table.columns[column].cells != table.columns[columns.front()].cells) {
      refuse_doubtful_labels(table.file, names, columns);
    }
  }
  return columns.front();
}

/// The column that tells the rows apart.
std::optional<Index> find_id_column(const TextTable& table) {
  if (table.columns.size() < 2) return std::nullopt;
  for (Index column = 0; column < std::ssize(table.header); ++column) {
    if (is_id_name(table.header[column]) && is_distinct(table, column)) return column;
  }
  const bool is_label = !named_as_labels(table.names(), {0}).empty();
  return is_distinct(table, 0) && table.rows() > 2 && !is_label ? std::optional(0) : std::nullopt;
}

[[noreturn]] void refuse_repeated_id(const TextTable& table, Index key, Index first, Index again) {
  throw InputError("{}, line {}: the id '{}' is that of line {} too", table.file,
                   table.lines[again], table.columns[key][again], table.lines[first]);
}

/// For each picture, the row whose id in `key` is the picture's own.
std::vector<Index> rows_by_id(const TextTable& table, Index key, const RawPart& part,
                              std::string_view pictures) {
  std::unordered_map<std::string, Index> row_of;
  for (Index row = 0; row < table.rows(); ++row) {
    const auto [other, fresh] = row_of.emplace(plain_number(table.columns[key][row]), row);
    if (!fresh) refuse_repeated_id(table, key, other->second, row);
  }
  std::vector<Index> rows;
  for (const std::string& id : part.ids) {
    const auto found = row_of.find(plain_number(id));
    if (found == row_of.end()) {
      throw InputError("{} has no row for the id '{}' of {}", table.file, id, pictures);
    }
    rows.push_back(found->second);
  }
  return rows;
}

/// Ids that count through the pictures are their places. Nothing for any others.
std::optional<std::vector<Index>> rows_by_place(const TextTable& table, Index key) {
  std::vector<double> ids;
  std::optional<Index> word;
  for (Index row = 0; row < table.rows(); ++row) {
    const std::optional<double> id = parse_number(table.columns[key][row]);
    if (id) ids.push_back(*id);
    if (!id && !word) word = row;
  }
  if (word && 10 * std::ssize(ids) < 9 * table.rows()) return std::nullopt;
  if (word) {
    throw InputError("{}, line {}: the id is '{}', where a number is expected", table.file,
                     table.lines[*word], table.columns[key][*word]);
  }
  std::vector<Index> rows(ids.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](Index row) { return ids[row]; });
  for (std::size_t at = 1; at < rows.size(); ++at) {
    if (ids[rows[at]] == ids[rows[at - 1]]) refuse_repeated_id(table, key, rows[at - 1], rows[at]);
  }
  if (ids[rows.back()] - ids[rows.front()] != table.rows() - 1) return std::nullopt;
  if (!std::ranges::is_sorted(rows) && !table.header.empty() &&
      is_row_number_name(table.header[key])) {
    throw InputError(
        "{}: the row numbers in column {} are out of order, and the pictures may have been "
        "shuffled alike or not; name the column \"id\" to join by it, or remove it",
        table.file, key + 1);
  }
  return rows;
}

}  // namespace

std::optional<TableLabels> find_labels(const TextTable& table, const Columns& keys,
                                       std::string_view choice) {
  const auto names = table.names();
  Columns columns = all_columns(table.columns.size());
  std::erase_if(columns, [&](Index column) {
    return std::ranges::find(keys, column) != keys.end() ||
           table.columns[column].values == std::vector<std::string>(1) ||
           (!names.empty() && (is_id_name(names[column]) || is_row_number_name(names[column])));
  });
  Columns binary = columns;
  std::erase_if(binary, [&](Index column) {
    return !std::ranges::all_of(table.columns[column].values,
                                [](const std::string& cell) { return truth_of(cell).has_value(); });
  });
  const Columns named = named_as_labels(names, columns);

  TableLabels found;
  Columns used;
  if (choice.empty() && binary.size() > 1 && std::ranges::includes(binary, named)) {
    std::string fault;
    const std::vector<Index> marked = marked_columns(table, binary, fault);
    if (fault.empty()) {
      found = {one_hot_labels(table, binary, marked), "",
               counted(std::ssize(binary), "one-hot column")};
      used = binary;
    } else if (named.size() != 1 && binary == columns) {
      throw InputError(
          "{} has columns of 0 and 1 that are not one-hot ({}): multi-label data cannot be used, "
          "since a network here names one class for each picture; data.label_column chooses one",
          table.file, fault);
    }
  }
  if (used.empty()) {
    const std::optional<Index> column =
        choice.empty() ? likeliest_column(table, columns)
                       : asked_column(choice, names, columns, std::ssize(table.columns));
    if (!column) return std::nullopt;
    LabelColumn labels(table.file);
    for (Index row = 0; row < table.rows(); ++row) {
      labels.add(table.columns[*column][row], table.lines[row]);
    }
    found = {labels.finish(), names.empty() ? "" : table.header[*column],
             "column " + table.title(*column)};
    used = {*column};
  }
  Columns rest;
  std::ranges::set_difference(columns, used, std::back_inserter(rest));
  found.left_out = column_titles(names, rest);
  return found;
}

std::optional<Index> find_part_column(const TextTable& table) {
  for (Index column = 0; column < std::ssize(table.columns) && table.columns.size() > 1; ++column) {
    if (std::ranges::all_of(table.columns[column].values,
                            [](const std::string& cell) { return part_named(cell).has_value(); }) &&
        named_as_labels(table.names(), {column}).empty()) {
      return column;
    }
  }
  return std::nullopt;
}

void join_labels(const TextTable& table, std::string_view choice, std::string_view group,
                 RawPart& part, std::string_view pictures) {
  const std::optional<Index> key = find_id_column(table);
  const std::optional<Index> parts = find_part_column(table);
  if (parts && choice.empty() && table.columns[*parts].values.size() > 1) {
    refuse_part_column(table.file, table.title(*parts));
  }
  const bool by_id =
      key && !part.ids.empty() && (table.header.empty() || !is_row_number_name(table.header[*key]));
  const Columns all = all_columns(table.columns.size());
  const std::optional<Index> groups = group_column(group, table.names(), std::ssize(all));
  std::optional<TableLabels> found =
      find_labels(table, {key.value_or(-1), groups.value_or(-1)}, choice);
  if (!found) {
    if (!choice.empty()) refuse_missing_column(table.file, choice, table.names(), all);
    throw InputError("{} has no labels in its columns {}; data.label_column names one", table.file,
                     column_titles(table.names(), all));
  }

  const auto rows = by_id ? rows_by_id(table, *key, part, pictures)
                    : key ? rows_by_place(table, *key)
                          : std::nullopt;
  if (!by_id) check_label_count(table.file, table.rows(), pictures, part.data.size());
  // A class that only the rows for other pictures have is none of this part's.
  LabelNames names(table.file);
  if (groups) part.data.groups.clear();
  for (Index sample = 0; sample < part.data.size(); ++sample) {
    const Labels& labels = found->labels;
    const Index row = rows ? (*rows)[sample] : sample;
    part.data.labels.push_back(names.index_of(labels.names[labels.indices[row]]));
    if (groups) part.data.groups.push_back(group_named(table.columns[*groups][row]));
  }
  if (!group.empty() && part.data.groups.empty()) {
    part.why_ungrouped = missing_column_text(table.file, group, table.names(), all);
  }
  part.label_names = names.names();
  part.account = found->account + (rows ? ", joined by column " + table.title(*key) : ", in order");
  if (key && !rows) {
    part.notes.push_back(fmt::format(
        "{}: the ids in column {} are not places in {}, so the labels are taken in order",
        table.file, table.title(*key), pictures));
  }
  if (!found->left_out.empty()) {
    part.notes.push_back(fmt::format("{}: labels are taken from {}; left out column {}", table.file,
                                     found->account, found->left_out));
  }
}

}  // namespace convnet
