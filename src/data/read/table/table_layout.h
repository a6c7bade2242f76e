#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "convnet/core/preparation.h"
#include "io/csv_reader.h"

namespace convnet {

struct TableOptions {
  /// As in DataRequest.
  std::string label_column;
  std::optional<Extent> size;
  bool has_labels_beside = false;
  /// Unset: the one that the first rows suggest.
  std::optional<PixelRange> range;
  /// As in DataRequest.
  std::string group;
};

/// How a table of one picture a row is laid out. Columns count from 0.
struct TableLayout {
  char separator = ',';
  /// The lines above this one are titles and headers.
  Index first_line = 0;
  /// As written, to know it again in files that were joined; empty if there is none.
  std::string header;
  Index columns = 0;
  /// The column that each pixel comes from.
  std::vector<Index> pixel_columns;
  std::optional<Index> label;
  /// What a table of labels may know the rows by.
  std::optional<Index> id;
  std::optional<Index> group;
  std::string why_ungrouped;
  /// The label is at one end of the pixels, and only the values can say at which: so far `label` is
  /// the first column, and `pixel_columns` are those after it.
  bool label_end_unknown = false;
  Shape shape;
  std::vector<std::string> notes;

  void move_label_to_last();
};

/// Judges from a table's first lines. `name` is for messages.
TableLayout find_table_layout(std::span<const Line> lines, const TableOptions& options,
                              const std::string& name);

}  // namespace convnet
