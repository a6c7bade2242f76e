#include "data/read/table/table_layout.h"

#include <algorithm>
#include <cstdio>
#include <map>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/discover/names.h"
#include "data/read/part.h"
#include "data/read/table/column_names.h"
#include "data/read/table/table_head.h"

namespace convnet {

namespace {

/// Narrows a table's columns down to its pixels and its label.
class LayoutFinder {
 public:
  LayoutFinder(const TableHead& head, const TableOptions& options, const std::string& name)
      : head_(head), options_(options), name_(name), choice_(lower_case(options.label_column)) {
    for (const std::string_view column : head.names) patterns_.push_back(name_pattern(column));
    pixels_ = all_columns(head.columns);
  }

  TableLayout find() {
    drop_index();
    layout_.group = group_column(options_.group, head_.names, head_.columns);
    if (layout_.group) std::erase(pixels_, *layout_.group);
    take_named_label();
    set_others_aside();
    set_part_column_aside();
    if (!layout_.label && choice_ != "none") find_unnamed_label();
    if (!layout_.label_end_unknown) order_by_name();
    const std::optional<Shape> shape = shape_for(std::ssize(pixels_));
    if (!shape) {
      throw InputError(
          "{} has {} columns of pixels{}, which make no square picture; if none is "
          "missing or extra, give the size as data.size = HxW",
          name_, pixels_.size(), layout_.label ? "" : " and perhaps a label");
    }
    if (!others_.empty()) {
      layout_.notes.push_back(fmt::format("{}: left out column {}", name_, titles_of(others_)));
    }
    if (!options_.group.empty() && !layout_.group) {
      layout_.why_ungrouped =
          missing_column_text(name_, options_.group, head_.names,
                              others_.empty() ? all_columns(head_.columns) : others_);
    }
    layout_.shape = *shape;
    layout_.pixel_columns = std::move(pixels_);
    return std::move(layout_);
  }

 private:
  Fields values_of(Index column) const {
    Fields values;
    for (const Fields& row : head_.rows) values.push_back(row[column]);
    return values;
  }

  bool holds_numbers(Index column) const {
    return 2 * std::ranges::count_if(
                   head_.rows,
                   [&](const Fields& row) { return parse_number(row[column]).has_value(); }) >=
           std::ssize(head_.rows);
  }

  std::string titles_of(const Columns& columns) const {
    return column_titles(head_.names, columns);
  }

  /// Names such as Kaggle's "28x28" give the size too.
  std::optional<Shape> shape_for(Index count) const {
    Extent last;
    if (!head_.names.empty() && !pixels_.empty() && patterns_[pixels_.back()] == "#x#" &&
        std::sscanf(lower_case(head_.names[pixels_.back()]).c_str(), "%6dx%6d", &last.height,
                    &last.width) == 2 &&
        last.height > 0 && last.area() == count) {
      return Shape{1, last.height, last.width};
    }
    return shape_of_row(count, options_.size);
  }

  void take_label(Index column) {
    layout_.label = column;
    std::erase(pixels_, column);
    std::erase(others_, column);
  }

  void drop_index() {
    const Index count = std::ssize(pixels_);
    if (head_.names.empty()) {
      // Labels may count up for a while too, but not for long, and not beside another label.
      const bool spare = !shape_for(count) && (!shape_for(count - 1) || head_.rows.size() >= 30);
      if (spare && choice_ != "first" && counts_up(values_of(0))) pixels_.erase(pixels_.begin());
      return;
    }
    std::erase_if(pixels_, [&](Index column) {
      const std::string_view name = head_.names[column];
      if (!choice_.empty() && lower_case(name) == choice_) return false;
      if (is_id_name(name) && !layout_.id) layout_.id = column;
      return is_id_name(name) || is_row_number_name(name);
    });
  }

  void take_named_label() {
    if (pixels_.empty() || choice_ == "none") return;
    // Where the pixels alone make a picture, the choice is for the table of labels.
    if (options_.has_labels_beside && shape_for(std::ssize(pixels_))) return;
    if (!choice_.empty()) {
      const auto column = asked_column(choice_, head_.names, pixels_, head_.columns);
      if (column) return take_label(*column);
      if (options_.has_labels_beside) return;
      refuse_missing_column(name_, options_.label_column, head_.names, pixels_);
    }
    const Columns named = named_as_labels(head_.names, pixels_);
    if (named.size() > 1) refuse_doubtful_labels(name_, head_.names, named);
    if (!named.empty()) take_label(named.front());
  }

  /// Training on all rows would train on the test part.
  void set_part_column_aside() {
    for (const Index column : choice_.empty() ? Columns(others_) : Columns()) {
      if (!std::ranges::all_of(values_of(column),
                               [](auto cell) { return part_named(cell).has_value(); })) {
        continue;
      }
      if (!hints_of(name_.substr(name_.rfind('/') + 1)).part) {
        refuse_part_column(name_, titles_of({column}));
      }
      std::erase(others_, column);
    }
  }

  /// Where most names follow one pattern, those are the pixels; else the columns of numbers are.
  void set_others_aside() {
    std::map<std::string_view, std::size_t> counts;
    for (const std::string& pattern : patterns_) ++counts[pattern];
    const auto common = std::ranges::find_if(
        counts, [&](const auto& entry) { return 3 * entry.second >= 2 * pixels_.size(); });
    const bool by_name = common != counts.end();
    std::erase_if(pixels_, [&](Index column) {
      const bool other = by_name ? patterns_[column] != common->first : !holds_numbers(column);
      if (other) others_.push_back(column);
      return other;
    });
    // Names that run "p", "p.1", "p.2" or "a" to "z", "aa" are all pixels nonetheless.
    if (by_name && !shape_for(std::ssize(pixels_)) && !shape_for(std::ssize(pixels_) - 1)) {
      Columns merged = pixels_;
      std::ranges::copy_if(others_, std::back_inserter(merged),
                           [&](Index column) { return holds_numbers(column); });
      if (!layout_.label || !shape_for(std::ssize(merged))) return;
      std::erase_if(others_, [&](Index column) { return holds_numbers(column); });
      std::ranges::sort(pixels_ = merged);
    }
  }

  void find_unnamed_label() {
    const Index count = std::ssize(pixels_);
    const auto whole = shape_for(count);
    const auto less_one = shape_for(count - 1);
    if (less_one && (!whole || less_one->channels < whole->channels)) {
      take_label(pixels_.front());
      layout_.label_end_unknown = true;
      return;
    }
    std::erase_if(others_, [&](Index column) {
      return std::ranges::all_of(values_of(column), &std::string_view::empty);
    });
    if (options_.has_labels_beside) return;
    if (others_.size() > 1 && whole) refuse_doubtful_labels(name_, head_.names, others_);
    if (others_.size() == 1) {
      layout_.notes.push_back(
          fmt::format("{}: labels are taken from column {}", name_, titles_of(others_)));
      take_label(others_.front());
    }
  }

  /// Tools reorder columns: "pixel10" may come before "pixel2", or all may be reversed.
  void order_by_name() {
    if (head_.names.empty() || pixels_.empty()) return;
    const std::string& pattern = patterns_[pixels_.front()];
    if (!std::ranges::all_of(pixels_, [&](Index at) { return patterns_[at] == pattern; })) return;
    std::vector<std::string> keys;
    for (const std::string_view name : head_.names) keys.push_back(natural_key(lower_case(name)));
    const auto key = [&](Index column) -> const std::string& { return keys[column]; };
    // With two numbers in a name, either may be the row, so only a plain reversal is undone.
    if (std::ranges::count(pattern, '#') == 1 ||
        std::ranges::is_sorted(pixels_, std::greater(), key)) {
      std::ranges::stable_sort(pixels_, {}, key);
    }
  }

  const TableHead& head_;
  const TableOptions& options_;
  const std::string& name_;
  std::string choice_;
  std::vector<std::string> patterns_;
  Columns pixels_;
  Columns others_;
  TableLayout layout_;
};

}  // namespace

void TableLayout::move_label_to_last() {
  pixel_columns.insert(pixel_columns.begin(), label.value_or(0));
  label = pixel_columns.back();
  pixel_columns.pop_back();
}

TableLayout find_table_layout(std::span<const Line> lines, const TableOptions& options,
                              const std::string& name) {
  const TableHead head = read_table_head(lines, name);
  TableLayout layout = LayoutFinder(head, options, name).find();
  layout.separator = head.separator;
  layout.first_line = head.first_line;
  layout.header = head.header_line;
  layout.columns = head.columns;
  if (head.titles > 0) {
    layout.notes.push_back(fmt::format("{}: the data starts at line {}", name, head.first_line));
  }
  return layout;
}

}  // namespace convnet
