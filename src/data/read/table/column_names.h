#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "convnet/core/shape.h"

// What a header says of its columns, in tables of pixels and of labels alike.
namespace convnet {

using Columns = std::vector<Index>;

Columns all_columns(std::size_t count);

/// A column's name without case and punctuation, and with # for each number.
std::string name_pattern(std::string_view name);

/// Such as "id" and "filename".
bool is_id_name(std::string_view name);
/// What pandas and R call the row numbers that they add: nothing, or "Unnamed: 0".
bool is_row_number_name(std::string_view name);

/// Those of `columns` that are named most like labels. `names` is empty without a header.
Columns named_as_labels(std::span<const std::string_view> names, const Columns& columns);

/// The one that data.label_column asks for: by its name or number, or the first or last of
/// `columns`. `count` is how many the table has.
std::optional<Index> asked_column(std::string_view choice, std::span<const std::string_view> names,
                                  const Columns& columns, Index count);

/// The one that data.group names or numbers, if it asks for any.
std::optional<Index> group_column(std::string_view group, std::span<const std::string_view> names,
                                  Index count);

/// For messages: "'id', 'label'", or "1, 2" without a header.
std::string column_titles(std::span<const std::string_view> names, const Columns& columns);

/// Says that the file lacks the column, and which of `columns` it has.
std::string missing_column_text(const std::string& file, std::string_view choice,
                                std::span<const std::string_view> names, const Columns& columns);
[[noreturn]] void refuse_missing_column(const std::string& file, std::string_view choice,
                                        std::span<const std::string_view> names,
                                        const Columns& columns);
[[noreturn]] void refuse_doubtful_labels(const std::string& file,
                                         std::span<const std::string_view> names,
                                         const Columns& columns);
/// For a column that holds "train", "test" and the like, where rows cannot be told apart by it.
[[noreturn]] void refuse_part_column(const std::string& file, const std::string& title);

}  // namespace convnet
