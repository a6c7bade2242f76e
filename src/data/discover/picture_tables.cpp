#include "data/discover/picture_tables.h"

#include <algorithm>
#include <tuple>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/file_names.h"
#include "io/csv_reader.h"

namespace convnet {

namespace {

/// Competitions' sample submissions and a model's predictions look like labels, but are not.
bool holds_guesses(std::string_view name) {
  return std::ranges::any_of(words_of(name), [](const std::string& word) {
    return is_one_of(
        word, {"submission", "prediction", "predictions", "predicted", "probability", "mistakes"});
  });
}

/// The column whose cells name the pictures.
std::optional<Index> find_picture_column(const TextTable& table, const DataFile& file,
                                         const PictureIndex& index, Index pictures) {
  std::optional<Index> best;
  std::tuple<bool, bool, bool, Index> best_fit;
  for (Index column = 0; column < std::ssize(table.columns); ++column) {
    const std::vector<std::string>& values = table.columns[column].values;
    const bool files = has_picture_name(values.back());
    const std::string_view name =
        table.header.empty() ? "?" : std::string_view(table.header[column]);
    // Classes 0 to 9 are no ids, though there may be pictures 0.png to 9.png.
    if (!files && (2 * std::ssize(values) <= table.rows() ||
                   !named_as_labels(table.names(), {column}).empty())) {
      continue;
    }
    const Index tried = std::min<Index>(std::ssize(values), 256);
    Index hits = 0;
    for (Index at = 0; at < tried; ++at) {
      hits += index.find(values[at * values.size() / tried], file, file.hints.part).empty() ? 0 : 1;
    }
    if (hits == 0 || (!files && 2 * hits * std::ssize(values) <
                                    tried * std::min(std::ssize(values), pictures))) {
      continue;
    }
    const std::tuple fit(files, !is_row_number_name(name), is_id_name(name), 256 * hits / tried);
    if (!best || fit > best_fit) std::tie(best, best_fit) = std::pair(column, fit);
  }
  return best;
}

void find_pictures_of_rows(const TextTable& table, Index key, const PictureIndex& index,
                           std::span<const Picture> pictures, PictureTable& listing) {
  for (Index row = 0; row < table.rows(); ++row) {
    const std::string& cell = table.columns[key][row];
    const std::vector<Index> found = index.find(cell, *listing.file, listing.parts[row]);
    if (found.size() > 1) {
      throw InputError("{}, line {}: '{}' may be {} or {}; choose a folder with data.subset",
                       table.file, table.lines[row], cell, pictures[found[0]].file.path,
                       pictures[found[1]].file.path);
    }
    listing.pictures.push_back(found.empty() ? -1 : found.front());
    if (found.empty()) {
      listing.missing.push_back(
          fmt::format("{}, line {}: there is no picture '{}'", table.file, table.lines[row], cell));
    }
  }
}

/// Returns the column that gives the parts, if the table's own name does not.
std::optional<Index> find_parts_of_rows(const TextTable& table, PictureTable& listing) {
  listing.parts.assign(table.rows(), listing.file->hints.part);
  const std::optional<Index> column = find_part_column(table);
  if (!column) return std::nullopt;
  std::vector<std::optional<Part>> parts;
  for (const std::string& value : table.columns[*column].values) parts.push_back(part_named(value));
  for (Index row = 0; row < table.rows(); ++row) {
    listing.parts[row] = parts[table.columns[*column].cells[row]];
  }
  return column;
}

/// `train_column` is the name under which the training part's table has its labels. A test part's
/// table that lacks it has none, whatever other columns it has.
void find_labels_of_rows(const TextTable& table, const Columns& keys, const Choices& choices,
                         const std::string& train_column, PictureTable& listing) {
  const Columns all = all_columns(table.columns.size());
  const bool follows = choices.label_column.empty() && !table.header.empty() &&
                       listing.file->hints.part.value_or(Part::train) != Part::train &&
                       named_as_labels(table.names(), all).empty();
  listing.labels = find_labels(table, keys, follows ? train_column : choices.label_column);
  if (!listing.labels && !choices.label_column.empty() && listing.file->hints.part != Part::test) {
    refuse_missing_column(table.file, choices.label_column, table.names(), all);
  }
}

/// Returns the column that gives the groups.
std::optional<Index> find_groups_of_rows(const TextTable& table, const std::string& group,
                                         PictureTable& listing) {
  const Columns all = all_columns(table.columns.size());
  const std::optional<Index> column = group_column(group, table.names(), std::ssize(all));
  if (column) listing.groups = table.columns[*column];
  if (!column) listing.why_ungrouped = missing_column_text(table.file, group, table.names(), all);
  return column;
}

}  // namespace

bool any_early_cell(const Location& table, FunctionRef<bool(std::string_view)> test) {
  Stream stream(table);
  const std::string_view text = stream.peek(1 << 14);
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_of(",;\t| \"\r\n", start), text.size());
    if (test(text.substr(start, end - start))) return true;
  }
  return false;
}

std::vector<PictureTable> read_picture_tables(Survey& found, std::span<const Picture> pictures,
                                              const FolderReading& reading,
                                              const Choices& choices) {
  const bool named = choices.names_labels();
  const DataFile* const chosen = named ? &found.files.back() : nullptr;
  const std::string group = choices.group == "folder" ? "" : choices.group;
  // Tables that may not label the pictures may still give their groups.
  const bool only_groups = choices.label_column == "none";
  std::vector<DataFile*> files;
  for (DataFile& file : found.files) {
    const bool text = file.kind == DataFile::text || file.kind == DataFile::table;
    const bool overruled = choices.labels == "none" && !file.location.archive;
    // The named table takes the place of those of its part.
    const std::optional<Part> part = found.files.back().hints.part;
    const bool replaced = named && (!part || file.hints.part.value_or(*part) == part);
    const std::string_view name = file.location.file_name();
    if (&file == chosen ||
        (text && !overruled && !replaced && (!only_groups || !group.empty()) &&
         !is_paperwork(name) && name != class_name_file && !holds_guesses(name))) {
      files.push_back(&file);
    }
  }
  if (files.empty()) return {};
  std::ranges::stable_sort(files, {}, [](const DataFile* file) { return file->hints.part; });

  const PictureIndex index(pictures, found, reading);
  std::vector<PictureTable> listings;
  std::string train_column;
  for (DataFile* file : files) {
    // One-hot labels are as wide as pixels, but their rows name pictures.
    const auto names_picture = [&](std::string_view cell) {
      return !parse_number(cell) && !index.find(cell, *file, std::nullopt).empty();
    };
    if (file->kind == DataFile::table && !any_early_cell(file->location, names_picture)) continue;
    file->kind = DataFile::text;
    PictureTable listing{.file = file};
    try {
      TextTable table = read_text_table(Stream(file->location), choices.label_column);
      if (file != chosen && std::ranges::any_of(table.header, holds_guesses)) continue;
      const std::optional<Index> key =
          find_picture_column(table, *file, index, std::ssize(pictures));
      if (!key && file == chosen) {
        throw InputError("{} has no column that names the pictures", table.file);
      }
      if (!key) continue;
      // Words above words are a header if they name no picture.
      const std::string first = table.columns[*key][0];
      if (table.header.empty() && !parse_number(first) && !has_picture_name(first) &&
          index.find(first, *file, std::nullopt).empty()) {
        table = read_text_table(Stream(file->location), choices.label_column, table.rows() - 1);
      }
      listing.key = table.title(*key);
      listing.lines = table.lines;
      const Columns keys{*key, find_parts_of_rows(table, listing).value_or(*key),
                         find_groups_of_rows(table, group, listing).value_or(*key)};
      find_pictures_of_rows(table, *key, index, pictures, listing);
      if (only_groups && file != chosen) {
        listing.parts.assign(table.rows(), std::nullopt);
      } else {
        find_labels_of_rows(table, keys, choices, train_column, listing);
      }
      if (listing.labels && train_column.empty()) train_column = listing.labels->column;
    } catch (const InputError& error) {
      if (file == chosen) throw;
      // Any text file may fail to be a table.
      if (listing.key.empty() && file->hints.role != Role::labels &&
          !is_one_of(extension_of(file->name), {"csv", "tsv"})) {
        continue;
      }
      listing.fault = error.what();
      if (listing.pictures.size() < listing.lines.size()) listing.pictures.clear();
    }
    listings.push_back(std::move(listing));
  }
  return listings;
}

}  // namespace convnet
