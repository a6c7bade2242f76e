#include "report/chart/chart.h"

namespace convnet::report {

Markup svg(std::string_view description, double width, double height, const Markup& content) {
  // Screen readers look no further into an image, and so would miss its links.
  const bool has_links = content.code.contains("<a ");
  return html(
      "<svg class='chart' role='{0}' aria-label='{1}' viewBox='0 0 {2:.0f} {3:.0f}' "
      "width='{2:.0f}' height='{3:.0f}' style='--width:{2:.0f}px'>{4}</svg>",
      has_links ? "group" : "img", description, width, height, content);
}

Markup text_block(std::span<const std::string> lines, double x, double y, std::string_view style) {
  Markup code;
  for (const std::string& line : lines) {
    code += html("<text class='{}' x='{:.0f}' y='{:.0f}'>{}</text>", style, x, y, line);
    y += line_height;
  }
  return code;
}

}  // namespace convnet::report
