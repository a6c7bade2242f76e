#include <cmath>

#include "report/chart/chart.h"

namespace convnet::report {
namespace {

constexpr Index strips_in_a_column = 12;
/// Below its name.
constexpr double strip_height = 38;

Markup marks(const Scale& scale, const Strip& strip, double y) {
  Markup code;
  for (int i = 0; const Dot& dot : strip.dots) {
    // Steps of the golden ratio spread equal values evenly, and the same way each time.
    const double place = y + 10 * std::fmod(0.5 + 0.618 * i++, 1) - 10;
    const double x = scale(dot.value);
    const Markup mark = dot.failed
                            ? html(
                                  "<path class='line c1' d='M{0:.1f} {1:.1f}m-3-3l6 6m0-6l-6 6'/>"
                                  "<circle class='target' cx='{0:.1f}' cy='{1:.1f}' r='5'/>",
                                  x, place)
                            : html("<circle class='seed c{}' cx='{:.1f}' cy='{:.1f}' r='3.5'/>",
                                   strip.colour, x, place);
    code += link(dot.page, html("<g><title>{}</title>{}</g>", dot.tooltip, mark));
  }
  return code;
}

/// `top` moves down by the room that it takes.
Markup draw_name(const Strip& strip, const std::string& name, int width, double& top) {
  const auto lines = wrapped(name, width - text_width(strip.remark) - 8);
  const Markup code =
      link(strip.page, text_block(lines, 0, top + 13, "label")) +
      html("<text class='soft end' x='{}' y='{}'>{}</text>", width, top + 13, strip.remark);
  top += line_height * static_cast<double>(lines.size());
  return code;
}

Markup draw_strip(const Scale& scale, const Strip& strip, double y, int width) {
  Markup code;
  for (const Tick& tick : scale.ticks(width > narrow_width ? 9 : 4)) {
    code += html("<path class='rule' d='M{:.1f} {}v24'/>", scale(tick.value), y - 12);
  }
  Markup summary;
  const double bar = strip.dots.empty() ? y : y + 9;
  if (strip.interval) {
    summary += html("<path class='line' d='M{0:.1f} {2}m0-5v10m0-5H{1:.1f}m0-5v10'/>",
                    scale(strip.interval->low), scale(strip.interval->high), bar);
  }
  if (strip.centre) {
    summary +=
        html("<path class='centre' d='M{:.1f} {}m0-6l6 6-6 6-6-6z'/>", scale(*strip.centre), bar);
  }
  return code + html("<g><title>{}: {}</title>{}</g>", strip.name, strip.remark, summary) +
         marks(scale, strip, y);
}

Markup draw_strips(Scale scale, std::span<const Strip> strips, std::optional<Interval> shaded,
                   int width) {
  scale.lay_out(12, width - 12);
  Markup code;
  double top = 0;
  std::vector<std::string> names;
  for (const Strip& strip : strips) names.push_back(strip.name);
  names = told_apart(names, longest_name);
  for (const Strip& strip : strips) {
    code += draw_name(strip, names[&strip - strips.data()], width, top);
    if (shaded) {
      code += html("<path class='band c2' d='M{0:.1f} {2}H{1:.1f}v24H{0:.1f}z'/>",
                   scale(shaded->low), scale(shaded->high), top + 6);
      code += html("<path class='axis' d='M{:.1f} {}v24'/>", scale(0), top + 6);
    }
    code += draw_strip(scale, strip, top + 18, width);
    top += strip_height;
  }
  for (const Tick& tick : scale.ticks(width > narrow_width ? 9 : 4)) {
    code += html("<text class='soft middle' x='{:.1f}' y='{}'>{}</text>", scale(tick.value),
                 top + 10, tick.label);
  }
  code += html("<text class='soft middle' x='{}' y='{}'>{}</text>", width / 2, top + 27,
               scale.ruler().title);
  return svg(scale.ruler().title, width, top + 32, code);
}

Scale scale_for(const Ruler& ruler, std::span<const Strip> strips, std::optional<Interval> shaded) {
  Scale scale(ruler);
  for (const Strip& strip : strips) {
    for (const Dot& dot : strip.dots) scale.cover(dot.value);
    if (strip.centre) scale.cover(*strip.centre);
    for (const std::optional<Interval>& range : {strip.interval, shaded}) {
      if (!range) continue;
      scale.cover(range->low);
      scale.cover(range->high);
    }
  }
  return scale;
}

}  // namespace

Markup strip_column(const Ruler& ruler, std::span<const Strip> strips) {
  if (strips.empty()) return {};
  return draw_strips(scale_for(ruler, strips, {}), strips, {}, narrow_width);
}

Markup strip_chart(const Ruler& ruler, std::span<const Strip> strips,
                   std::optional<Interval> shaded) {
  if (strips.empty()) return {};
  const Scale scale = scale_for(ruler, strips, shaded);
  const Index count = std::ssize(strips);
  if (count <= strips_in_a_column) {
    return responsive(draw_strips(scale, strips, shaded, wide_width),
                      draw_strips(scale, strips, shaded, narrow_width));
  }
  const Index each = ceil_div(count, round_up(ceil_div(count, 2 * strips_in_a_column), 3));
  Markup columns;
  for (Index first = 0; first < count; first += each) {
    columns += html("<div>{}</div>",
                    draw_strips(scale, strips.subspan(first, std::min(each, count - first)), shaded,
                                narrow_width));
  }
  return html("<div class='columns'>{}</div>", columns);
}

}  // namespace convnet::report
