#include <algorithm>
#include <cmath>

#include "report/chart/chart.h"

namespace convnet::report {
namespace {

constexpr int longest_grid_label = 26;
/// The small font's size, over the usual one's.
constexpr double small_font = 9.0 / 11;
constexpr int swatch = 12;

struct Labels {
  explicit Labels(const Ruler& ruler)
      : names(ruler.names), shown(told_apart(ruler.names, longest_grid_label)) {
    for (const std::string& label : shown) room = std::max(room, text_width(label));
  }

  /// The label, with the whole name as its tooltip.
  Markup text(Index i) const {
    return shown[i] == names[i] ? html("{}", shown[i])
                                : html("{}<title>{}</title>", shown[i], names[i]);
  }

  const std::vector<std::string>& names;
  std::vector<std::string> shown;
  double room = 0;
};

Markup draw_cell(const Cell& cell, double left, double top, Extent size) {
  const double x = left + cell.column * size.width;
  const double y = top + cell.row * size.height;
  Markup code = html("<rect x='{:.0f}' y='{:.0f}' width='{}' height='{}' opacity='{:.2f}'/>", x, y,
                     size.width - 1, size.height - 1, cell.opacity);
  const auto write = [&](const std::string& text, double shift, std::string_view style) {
    if (text.empty()) return;
    code += html("<text class='middle {}' x='{:.1f}' y='{:.1f}'>{}</text>", style,
                 x + (size.width - 1) / 2.0, y + size.height / 2.0 + shift, text);
  };
  const bool crowded = size.width < text_width(cell.text) + 3;
  write(cell.text, cell.remark.empty() ? 3 : -3, crowded ? "small" : "");
  write(cell.remark, 10, "small");
  return link(cell.page,
              html("<g class='{}'><title>{}</title>{}</g>", cell.style, cell.tooltip, code));
}

/// `size` grows by the room that it takes.
Markup draw_key(std::span<const KeyLine> key, Point& size) {
  Markup code;
  for (const KeyLine& line : key) {
    size.y += swatch + 5;
    double x = 2;
    for (const std::string& style : line.styles) {
      code += html("<g class='{0}'><rect x='{1}' y='{2}' width='{3}' height='{3}'/></g>", style, x,
                   size.y - swatch, swatch);
      x += swatch;
    }
    code += html("<text class='soft' x='{}' y='{}'>{}</text>", x + 5, size.y - 2, line.meaning);
    size.x = std::max(size.x, x + 5 + text_width(line.meaning));
  }
  return code;
}

}  // namespace

Markup grid_chart(const Ruler& rows, const Ruler& columns, std::span<const Cell> cells,
                  Extent cell_size, std::span<const KeyLine> key) {
  for (const Cell& cell : cells) {
    const double needed = small_font * std::max(text_width(cell.text), text_width(cell.remark));
    cell_size.width = std::max(cell_size.width, static_cast<int>(needed) + 4);
  }
  const Labels row_labels(rows);
  const Labels column_labels(columns);
  const bool turned = column_labels.room > cell_size.width;
  const double left = std::ceil(22 + row_labels.room);
  const double top = std::ceil(22 + (turned ? column_labels.room : 12));
  const double width = std::ssize(columns.names) * cell_size.width;
  const double height = std::ssize(rows.names) * cell_size.height;

  Markup code =
      html("<text class='soft middle' x='{}' y='11'>{}</text>", left + width / 2, columns.title);
  Markup pinned = html(
      "<rect class='backdrop' x='-1' width='{}' height='{}'/>"
      "<text class='soft middle' transform='translate(11 {})rotate(-90)'>{}</text>",
      left, top + height + 1, std::max(top + height / 2, text_width(rows.title) / 2), rows.title);
  for (Index i = 0; i < std::ssize(rows.names); ++i) {
    const double y = top + i * cell_size.height;
    code += html("<path class='rule' d='M{} {}h{}'/>", left, y + cell_size.height - 0.5, width);
    pinned += html("<text class='end' x='{}' y='{}'>{}</text>", left - 5,
                   y + cell_size.height / 2.0 + 3, row_labels.text(i));
  }
  for (Index i = 0; i < std::ssize(columns.names); ++i) {
    const double x = left + i * cell_size.width;
    code += html("<path class='rule' d='M{} {}v{}'/>", x + cell_size.width - 0.5, top, height);
    code += html("<text class='{}' transform='translate({} {}){}'>{}</text>",
                 turned ? "" : "middle", x + cell_size.width / 2.0 + (turned ? 3 : 0), top - 6,
                 turned ? "rotate(-90)" : "", column_labels.text(i));
  }
  for (const Cell& cell : cells) code += draw_cell(cell, left, top, cell_size);
  Point size{left + std::max(width, (width + text_width(columns.title)) / 2),
             std::max(top + height, text_width(rows.title)) + 4};
  pinned += draw_key(key, size);
  return html("<div class='scroll' tabindex='0'>{}</div>",
              svg(rows.title + " by " + columns.title, size.x + 2, size.y + 2,
                  code + html("<g class='pinned'>{}</g>", pinned)));
}

}  // namespace convnet::report
