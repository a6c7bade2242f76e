#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/read/part.h"
#include "data/read/table/text_table.h"

namespace convnet {

/// The label of each row of a TextTable.
struct TableLabels {
  Labels labels;
  /// The column's name, if there is one column and it has one.
  std::string column;
  /// For the manifest: "column 'label'", "4 one-hot columns".
  std::string account;
  /// The titles of the columns that were passed over; empty if none were.
  std::string left_out;
};

/// Finds the labels among the columns other than `keys`: in the one that `choice` asks for, in
/// one-hot columns, in the one named as labels, or in the only one that could hold them. Nothing if
/// none could, and an InputError if several could.
std::optional<TableLabels> find_labels(const TextTable& table, const Columns& keys,
                                       std::string_view choice);

/// The column that holds nothing but "train", "test" and the like, unless it is named as labels.
std::optional<Index> find_part_column(const TextTable& table);

/// A table's labels for the pictures of `part`, which lie in an array or a table named `pictures`.
/// Rows join them by id, or else go in order. So does the column `group`, if there is one.
void join_labels(const TextTable& table, std::string_view choice, std::string_view group,
                 RawPart& part, std::string_view pictures);

}  // namespace convnet
