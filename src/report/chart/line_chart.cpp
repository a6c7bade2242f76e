#include <algorithm>
#include <cmath>

#include "report/chart/chart.h"

namespace convnet::report {
namespace {

constexpr double plot_left = 46;
constexpr double plot_right = narrow_width - 8;
constexpr double plot_top = 22;
constexpr double plot_bottom = 202;
constexpr Index most_line_points = 300;
constexpr Index most_marked_points = 25;

class Plot {
 public:
  Plot(const Ruler& x, const Ruler& y, std::span<const Series> all,
       const std::optional<Failure>& failure)
      : x_(x), y_(y) {
    if (failure) x_.cover(failure->x);
    for (const Series& series : all) {
      for (const auto* points : {&series.line, &series.low, &series.high, &series.dots}) {
        for (const Point point : *points) cover(point);
      }
      for (const Estimate& it : series.estimates) {
        const Interval reach = it.interval.value_or(Interval{it.point.y, it.point.y});
        for (const double end : {reach.low, reach.high}) cover({it.point.x, end});
      }
    }
    x_.lay_out(plot_left, plot_right);
    y_.lay_out(plot_bottom, plot_top);
  }

  bool empty() const { return empty_; }

  Markup axes() const {
    Markup code = html("<text class='soft' y='11'>{}</text>", y_.ruler().title);
    for (const Tick& tick : y_.ticks(5)) {
      code += html(
          "<path class='rule' d='M{0} {1:.1f}H{2}'/>"
          "<text class='soft end' x='{3}' y='{1:.1f}' dy='4'>{4}</text>",
          plot_left, y_(tick.value), plot_right, plot_left - 5, tick.label);
    }
    code += html("<path class='axis' d='M{} {}H{}'/>", plot_left, plot_bottom, plot_right);
    for (const Tick& tick : x_.ticks(6)) {
      code += html(
          "<path class='axis' d='M{0:.1f} {1}v4'/>"
          "<text class='soft middle' x='{0:.1f}' y='{1}' dy='16'>{2}</text>",
          x_(tick.value), plot_bottom, tick.label);
    }
    if (const auto gap = y_.gap()) {
      code += html("<path class='axis' d='M{} {:.1f}m-8 0l10-3m-10 6l10-3'/>", plot_left, *gap);
    }
    if (const auto gap = x_.gap()) {
      code += html("<path class='axis' d='M{:.1f} {}m-3 5l3-10m0 10l3-10'/>", *gap, plot_bottom);
    }
    return code + html("<text class='soft middle' x='{}' y='{}'>{}</text>",
                       (plot_left + plot_right) / 2, plot_bottom + 32,
                       shortened(x_.ruler().title, 44));
  }

  Markup draw(const Series& series) const {
    Markup code;
    std::vector<Point> outline = placed(series.high);
    std::ranges::reverse(outline);
    for (const Point point : placed(series.low)) outline.push_back(point);
    code += path("band", outline, "L", "");
    const std::vector<Point> line = placed(series.line);
    code += path(series.dashed ? "line dashed" : "line", line, "L", "");
    code += path("dots faint", placed(series.dots), "M", "h0");
    if (std::ssize(line) <= most_marked_points && marks_) code += path("dots", line, "M", "h0");
    for (const Estimate& it : series.estimates) code += draw(it);
    if (series.ring && shows(*series.ring)) {
      code += html("<circle class='line' r='7' cx='{:.1f}' cy='{:.1f}'/>", x_(series.ring->x),
                   y_(series.ring->y));
    }
    if (series.failed && !line.empty()) {
      code += html("<path class='line' d='M{:.1f} {:.1f}m-6-6l12 12m0-12l-12 12'/>", line.back().x,
                   line.back().y);
    }
    return html("<g class='c{}'{}><title>{}</title>{}</g>", series.colour,
                series.number ? html(" data-series='{}'", *series.number) : Markup{},
                series.tooltip.empty() ? series.name : series.tooltip, code);
  }

  /// Shades all that follows.
  Markup draw(const Failure& failure) const {
    const double x = x_(failure.x);
    const bool on_left = x > (plot_left + plot_right) / 2;
    return html(
        "<g class='failure'><path class='band' d='M{0:.1f} {1}H{3}V{2}H{0:.1f}z'/>"
        "<path class='line' d='M{0:.1f} {1}V{2}'/>"
        "<text class='{4}' x='{0:.1f}' dx='{5}' y='{1}' dy='13'>{6}</text></g>",
        x, plot_top, plot_bottom, plot_right, on_left ? "end" : "", on_left ? -8 : 8,
        failure.label);
  }

 private:
  Markup draw(const Estimate& it) const {
    if (!shows(it.point)) return {};
    Markup code = html("<circle class='seed' cx='{:.1f}' cy='{:.1f}' r='4'/>", x_(it.point.x),
                       y_(it.point.y));
    if (it.interval) {
      code +=
          path("line", placed({{it.point.x, it.interval->low}, {it.point.x, it.interval->high}}),
               "L", "");
    }
    return link(it.page, html("<g><title>{}</title>{}</g>", it.tooltip, code));
  }

  bool shows(Point point) const { return x_.can_show(point.x) && y_.can_show(point.y); }

  void cover(Point point) {
    if (!shows(point)) return;
    x_.cover(point.x);
    y_.cover(point.y);
    empty_ = false;
  }

  std::vector<Point> placed(const std::vector<Point>& points) const {
    std::vector<Point> places;
    for (const Index i : evenly_spread(std::ssize(points), most_line_points)) {
      if (shows(points[i])) places.push_back({x_(points[i].x), y_(points[i].y)});
    }
    return places;
  }

  static Markup path(std::string_view style, const std::vector<Point>& places,
                     std::string_view join, std::string_view after) {
    if (places.empty()) return {};
    std::string steps;
    for (const Point place : places) {
      // Whole numbers are several times quicker to print than fractions.
      const long x = std::lround(place.x * 10);
      const long y = std::lround(place.y * 10);
      fmt::format_to(std::back_inserter(steps), "{}{}.{} {}.{}{}", steps.empty() ? "M" : join,
                     x / 10, x % 10, y / 10, y % 10, after);
    }
    return html("<path class='{}' d='{}'/>", style, Markup{steps});
  }

  Scale x_;
  Scale y_;
  bool empty_ = true;
  /// Against a share, the points of a line are a curve's corners rather than measurements.
  bool marks_ = !x_.ruler().percent;
};

/// Wraps like text. `bottom` moves down by the room that it takes.
Markup legend(std::span<const Series> all, double& bottom) {
  constexpr double sample_width = 21;
  std::vector<std::string> names;
  for (const Series& series : all) names.push_back(series.name);
  names = told_apart(names, longest_name);
  Markup code;
  double x = narrow_width;
  for (const Series& series : all) {
    const auto lines = wrapped(names[&series - all.data()], narrow_width - sample_width);
    if (lines.empty()) continue;
    const double width = lines.size() > 1 ? narrow_width : sample_width + text_width(lines[0]);
    if (x + width > narrow_width) {
      x = 2;
      bottom += line_height + 2;
    }
    code += html("<path class='line c{}{}' d='M{:.0f} {}h16'/>", series.colour,
                 series.dashed ? " dashed" : "", x, bottom - 6);
    code += text_block(lines, x + sample_width, bottom - 2);
    bottom += line_height * static_cast<double>(lines.size() - 1);
    x += width + 8;
  }
  return code;
}

}  // namespace

Markup line_chart(const Ruler& x, const Ruler& y, std::span<const Series> series,
                  const std::optional<Failure>& failure) {
  const Plot plot(x, y, series, failure);
  if (plot.empty()) return {};
  Markup code = plot.axes();
  if (failure) code += plot.draw(*failure);
  for (const Series& one : series) code += plot.draw(one);
  double bottom = plot_bottom + 40;
  code += legend(series, bottom);
  return svg(y.title + " against " + x.title, narrow_width, bottom + 2, code);
}

}  // namespace convnet::report
