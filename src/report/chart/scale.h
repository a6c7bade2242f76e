#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "convnet/core/shape.h"

namespace convnet::report {

/// How an axis reads.
struct Ruler {
  std::string title;
  /// Zero then has a place of its own, before a gap, and what is less is left out.
  bool logarithmic = false;
  /// Fractions, shown as percentages.
  bool percent = false;
  bool whole_numbers = false;
  /// Values that it covers whatever the data.
  std::vector<double> includes;
  /// If given, the values 0, 1, ... stand for these.
  std::vector<std::string> names;
  /// Thousands and more, shown as "20k" and "1.5M".
  bool abbreviated = false;
};

struct Tick {
  double value = 0;
  std::string label;
};

/// Maps the values that it was shown to a stretch of a drawing.
class Scale {
 public:
  explicit Scale(Ruler ruler);

  bool can_show(double value) const;
  void cover(double value);
  /// Ends covering: widens the range a little, and lays it between two coordinates.
  void lay_out(double from, double to);

  double operator()(double value) const;
  /// Round values, about `wanted` of them.
  std::vector<Tick> ticks(int wanted) const;
  /// The middle of the gap after a logarithmic scale's zero.
  std::optional<double> gap() const;
  const Ruler& ruler() const { return ruler_; }

 private:
  double warp(double value) const;
  bool is_apart(double value) const { return ruler_.logarithmic && value == 0; }
  std::vector<double> tick_values(int wanted) const;

  Ruler ruler_;
  // Both warped.
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
  /// Whether a logarithmic scale has been shown a zero, and where that goes.
  bool has_zero_ = false;
  double zero_ = 0;
  double from_ = 0;
  double to_ = 1;
  bool only_zero_ = false;
};

/// At most `most` indices below `count`, evenly spread, with the first and the last.
std::vector<Index> evenly_spread(Index count, Index most);

}  // namespace convnet::report
