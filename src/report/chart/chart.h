#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "convnet/train/evaluation.h"
#include "report/chart/scale.h"
#include "report/markup.h"

// Charts as inline SVG. Each is empty if it has nothing to show.
namespace convnet::report {

/// Widths at which text keeps its size on a phone, and across a page.
constexpr int narrow_width = 340;
constexpr int wide_width = 1040;
/// Colours that readers with any common colour blindness can tell apart.
constexpr int colour_count = 7;
constexpr int grey = -1;
/// Names up to this long are shown whole, on several lines if need be.
constexpr int longest_name = 150;
constexpr double line_height = 14;

/// The frame of any drawing. `description` is for screen readers.
Markup svg(std::string_view description, double width, double height, const Markup& content);
/// Lines of text, of which the first stands at `y`.
Markup text_block(std::span<const std::string> lines, double x, double y,
                  std::string_view style = {});

struct Point {
  double x = 0;
  double y = 0;
};

/// A measurement, with its interval on the upright axis.
struct Estimate {
  Point point;
  std::optional<Interval> interval;
  std::string tooltip;
  /// The file that a click opens, if any.
  std::filesystem::path page;
};

struct Series {
  /// Empty leaves it out of the legend.
  std::string name;
  int colour = 0;
  bool dashed = false;
  std::vector<Point> line;
  /// The edges of a band around the line.
  std::vector<Point> low;
  std::vector<Point> high;
  /// Points apart from the line.
  std::vector<Point> dots;
  /// A point to single out.
  std::optional<Point> ring;
  std::vector<Estimate> estimates;
  /// Ends the line with a cross.
  bool failed = false;
  /// In place of the name.
  std::string tooltip;
  /// Ties it to the table's row with this number.
  std::optional<Index> number;
};

/// A place on the level axis at which something went wrong.
struct Failure {
  double x = 0;
  std::string label;
};

Markup line_chart(const Ruler& x, const Ruler& y, std::span<const Series> series,
                  const std::optional<Failure>& failure = {});

struct Dot {
  double value = 0;
  /// Makes it a cross.
  bool failed = false;
  std::string tooltip;
  std::filesystem::path page;
};

/// Values along one line, with their centre and its interval.
struct Strip {
  std::string name;
  /// Stands opposite the name.
  std::string remark;
  int colour = 0;
  std::vector<Dot> dots;
  std::optional<double> centre;
  std::optional<Interval> interval;
  std::filesystem::path page;
};

/// Strips on one scale, over a shaded range if given. A long list is cut into columns.
Markup strip_chart(const Ruler& ruler, std::span<const Strip> strips,
                   std::optional<Interval> shaded = {});
/// The same for a card that shares its row.
Markup strip_column(const Ruler& ruler, std::span<const Strip> strips);

struct Cell {
  Index row = 0;
  Index column = 0;
  /// A class of chart.css.
  std::string style;
  double opacity = 1;
  /// These two show where there is room.
  std::string text;
  std::string remark;
  std::string tooltip;
  std::filesystem::path page;
};

/// A line of a grid's key: cells' styles side by side, and what they mean.
struct KeyLine {
  std::vector<std::string> styles;
  std::string meaning;
};

/// Both rulers have names.
Markup grid_chart(const Ruler& rows, const Ruler& columns, std::span<const Cell> cells,
                  Extent cell_size, std::span<const KeyLine> key);

}  // namespace convnet::report
