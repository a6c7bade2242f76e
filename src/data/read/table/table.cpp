#include "data/read/table/table.h"

#include <algorithm>

#include "convnet/core/error.h"
#include "data/discover/names.h"
#include "data/read/table/label_column.h"
#include "data/read/table/label_end.h"
#include "data/read/table/table_rows.h"

namespace convnet {

namespace {

/// One reading of a table's rows, with the label at one end and the pixels on one scale.
class TablePass {
 public:
  TablePass(const TableLayout& found, bool label_last, PixelRange range, const std::string& name,
            const Team& team)
      : found_(found),
        layout_(chosen_layout(found, label_last)),
        parser_(layout_, range, name),
        name_(name),
        labels_(name),
        ends_(found),
        values_(team.workers()) {
    part_.data.shape = found.shape;
    part_.range = range;
  }

  /// Empty if the rows so far do not say.
  std::optional<bool> label_is_last() const {
    return found_.label_end_unknown ? ends_.is_last() : false;
  }

  StoredValues values() const {
    StoredValues all;
    for (const StoredValues& some : values_) all.add(some);
    all.pictures = count_;
    return all;
  }

  /// `beside` runs on the team as one more task. `progress` is how much of the file ends here.
  void add(std::span<const Line> lines, double progress, Team& team, FunctionRef<void()> beside) {
    std::vector<Line> rows;
    std::ranges::copy_if(lines, std::back_inserter(rows),
                         [&](const Line& line) { return parser_.is_row(line); });
    const Index before = count_;
    make_room(count_ += std::ssize(rows), progress);

    constexpr Index rows_a_task = 32;
    std::vector<std::string_view> labels(rows.size());
    std::vector ends(ceil_div(std::ssize(rows), rows_a_task), LabelEnd(found_));
    Dataset& data = part_.data;
    if (layout_.group) data.groups.resize(count_);
    team.for_each(1 + std::ssize(ends), [&](Index task, int worker) {
      if (task-- == 0) return beside();
      LabelEnd seen = ends[task];
      for (Index row = task * rows_a_task;
           row < std::min((task + 1) * rows_a_task, std::ssize(rows)); ++row) {
        labels[row] = parser_.parse(rows[row], &data.pixels[(before + row) * data.shape.size()],
                                    values_[worker]);
        if (layout_.group) data.groups[before + row] = group_in(rows[row], *layout_.group);
        if (found_.label_end_unknown) seen.add(rows[row]);
      }
      ends[task] = seen;
    });
    for (const LabelEnd& seen : ends) ends_.add(seen);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (layout_.label) labels_.add(cell_text(labels[row]), rows[row].number);
      if (!layout_.label && layout_.id) part_.ids.push_back(cell_text(labels[row]));
    }
  }

  /// Adds `block`, which is the first, and all that follow. Each is read while the last is parsed.
  void add_all(LineReader& reader, LineBlock& block, Team& team) {
    LineBlock next;
    const Index bytes = std::clamp(team.size(), 2, 16) * (Index{1} << 19);
    while (!block.lines.empty()) {
      add(block.lines, reader.progress(), team, [&] { reader.next(next, bytes); });
      std::swap(block, next);
    }
  }

  RawPart finish() {
    if (count_ == 0) throw InputError("{} has no rows of pixels", name_);
    part_.data.pixels.resize(count_ * part_.data.shape.size());
    part_.notes = layout_.notes;
    part_.why_ungrouped = layout_.why_ungrouped;
    part_.values = values();
    Labels labels = labels_.finish();
    part_.data.labels = std::move(labels.indices);
    part_.label_names = std::move(labels.names);
    if (layout_.label) part_.account = fmt::format("labels in column {}", *layout_.label + 1);
    return std::move(part_);
  }

 private:
  static TableLayout chosen_layout(TableLayout layout, bool label_last) {
    if (label_last) layout.move_label_to_last();
    return layout;
  }

  std::string group_in(const Line& row, Index column) const {
    const std::vector<std::string_view> fields = split_fields(row.text, layout_.separator);
    return column < std::ssize(fields) ? group_named(cell_text(fields[column])) : "";
  }

  /// Pages that are never written cost nothing, so a generous guess is cheaper than growing.
  void make_room(Index rows, double progress) {
    if (rows <= part_.data.size()) return;
    try {
      resize_dataset(part_.data, progress < 1 ? 1.3 * rows / progress : rows, name_);
    } catch (const InputError&) {
      resize_dataset(part_.data, rows, name_);
    }
  }

  const TableLayout& found_;
  TableLayout layout_;
  RowParser parser_;
  std::string name_;
  RawPart part_;
  Index count_ = 0;
  LabelColumn labels_;
  LabelEnd ends_;
  /// One for each worker.
  std::vector<StoredValues> values_;
};

}  // namespace

RawPart read_table(FunctionRef<Stream()> open, const TableOptions& options, Team& team) {
  LineReader reader(open());
  const std::string name = reader.name();
  LineBlock block;
  reader.next(block, Index{1} << 20, 4);
  const TableLayout layout = find_table_layout(block.lines, options, name);

  TablePass trial(layout, false, {}, name, team);
  trial.add(std::span(block.lines).first(std::min<std::size_t>(block.lines.size(), 64)), 1, team,
            [] {});
  const PixelRange range = options.range.value_or(choose_range(trial.values()));
  for (bool last = trial.label_is_last().value_or(false);; last = !last) {
    TablePass pass(layout, last, range, name, team);
    pass.add_all(reader, block, team);
    if (!pass.label_is_last()) {
      throw InputError(
          "{}: the labels may be in column {} or in column {}, and the values do not say which; "
          "name the column \"label\" in a header, or set data.label_column to first or last",
          name, layout.label.value_or(0) + 1, layout.pixel_columns.back() + 1);
    }
    if (pass.label_is_last() == last) {
      RawPart part = pass.finish();
      if (layout.label_end_unknown) {
        part.notes.push_back(
            fmt::format("{}: labels are taken from the {} column", name, last ? "last" : "first"));
      }
      interleave_if_planar(part, name);
      return part;
    }
    reader = LineReader(open());
    reader.next(block);
  }
}

}  // namespace convnet
