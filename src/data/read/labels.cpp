#include <algorithm>

#include "convnet/core/error.h"
#include "data/read/arrays.h"
#include "data/read/table/table_labels.h"
#include "io/array.h"
#include "io/format.h"

namespace convnet {

namespace {

/// What one sample's several values come to.
struct LabelRow {
  double first = 0;
  std::int32_t hot_column = 0;
  std::int32_t hot_count = 0;
};

std::vector<std::int32_t> read_numeric_labels(ArrayReader& reader, Index rows, bool idx,
                                              LabelNames& names) {
  const ArrayHeader& header = reader.header();
  const Index columns = header.count() / rows;
  std::vector<LabelRow> table(rows);
  bool binary = true;
  std::vector<double> values;
  Index row = 0;
  Index column = 0;
  for (Index left = header.count(); left > 0; left -= std::ssize(values)) {
    values.resize(std::min<Index>(left, 1 << 12));
    reader.read_numbers(values);
    for (const double value : values) {
      LabelRow& entry = table[row];
      if (column == 0) entry.first = value;
      if (value == 1) entry = {entry.first, static_cast<std::int32_t>(column), entry.hot_count + 1};
      binary = binary && (value == 0 || value == 1);
      if (header.column_major ? ++row == rows : ++column == columns) {
        std::tie(row, column) =
            header.column_major ? std::pair(Index{0}, column + 1) : std::pair(row + 1, Index{0});
      }
    }
  }

  const auto odd = std::ranges::find_if(table, [](auto entry) { return entry.hot_count != 1; });
  const bool one_hot = columns > 1 && binary && odd == table.end();
  constexpr Index qmnist_columns = 8;
  if (columns > 1 && !one_hot && !idx && (binary || columns != qmnist_columns)) {
    throw InputError(
        "{} holds {} values a picture that are not one-hot{}: multi-label data and soft labels "
        "cannot be used, since a network here names one class for each picture",
        reader.name(), columns,
        binary ? fmt::format(" (row {} marks {} classes)", odd - table.begin(), odd->hot_count)
               : "");
  }
  std::vector<std::int32_t> labels(rows);
  std::ranges::transform(table, labels.begin(), [&](const LabelRow& entry) {
    return names.index_of(one_hot ? entry.hot_column : entry.first);
  });
  return labels;
}

}  // namespace

void read_labels(const Location& file, RawPart& part, std::string_view pictures,
                 std::string_view column, std::string_view group) {
  const Index count = part.data.size();
  Stream stream(file);
  const Format format = identify(stream.peek(identifying_bytes)).format;
  if (format == Format::text) {
    join_labels(read_text_table(std::move(stream), column, count), column, group, part, pictures);
    return;
  }

  ArrayReader reader(std::move(stream));
  const ArrayHeader& header = reader.header();
  const bool one_each = header.count() == count;
  if (!one_each) {
    check_label_count(file.path, header.count() == 0 ? 0 : header.rows(), pictures, count);
  }
  if (!one_each && (header.sizes.size() > 2 || header.type.is_text())) {
    throw InputError("{} holds {} values, but each picture needs one label", file.path,
                     to_string(header));
  }
  LabelNames names(file.path);
  if (header.type.is_text()) {
    for (Index at = 0; at < count; ++at) {
      part.data.labels.push_back(names.index_of(reader.read_text()));
    }
  } else {
    part.data.labels = read_numeric_labels(reader, count, format == Format::idx, names);
  }
  part.label_names = names.names();
}

}  // namespace convnet
