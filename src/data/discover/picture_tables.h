#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/discover/picture_index.h"
#include "data/read/table/table_labels.h"

namespace convnet {

/// A table that names pictures, and may label them or put them in parts.
struct PictureTable {
  const DataFile* file = nullptr;
  /// For each row its picture, or -1, and its part.
  std::vector<Index> pictures;
  std::vector<std::optional<Part>> parts;
  std::vector<Index> lines;
  std::optional<TableLabels> labels;
  /// The column that data.group names, or else why there is none.
  std::optional<TextColumn> groups;
  std::string why_ungrouped;
  /// The title of the column that names the pictures.
  std::string key;
  /// A message for each row whose picture is missing.
  std::vector<std::string> missing;
  /// Why it cannot be used; that matters only if its labels are needed.
  std::string fault;
};

/// Whether any cell of the first rows passes, whatever the separator is.
bool any_early_cell(const Location& table, FunctionRef<bool(std::string_view)> test);

/// Reads the tables among `found.files` that name these pictures, the training part's first. One
/// that was taken for a table of pixels becomes text.
std::vector<PictureTable> read_picture_tables(Survey& found, std::span<const Picture> pictures,
                                              const FolderReading& reading, const Choices& choices);

}  // namespace convnet
