#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "convnet/model/config.h"
#include "convnet/train/evaluation.h"

namespace convnet {

/// The figure that a sweep is judged by, and how it reads. All but the loss are fractions, which
/// are shown in percent and differ by points.
struct Metric {
  Monitor figure = Monitor::accuracy;

  bool is_loss() const { return figure == Monitor::loss; }
  /// A value or a difference, turned so that more is better. Turning twice gives it back.
  double gain(double value) const { return is_loss() ? 0 - value : value; }
  /// How far a value is from a perfect one.
  double error(double value) const { return is_loss() ? value : 1 - value; }
  /// What a value can be, and a difference.
  Interval limits() const;
  Interval difference_limits() const { return {-limits().high, limits().high}; }
  /// What a network scores that knows nothing.
  double chance(int classes) const;

  /// "balanced accuracy".
  std::string_view name() const;
  /// What a value is multiplied by to be shown.
  double scale() const { return is_loss() ? 1 : 100; }
  /// ", in percent" and ", in points"; nothing for the loss.
  std::string_view in_level_units() const { return is_loss() ? "" : ", in percent"; }
  std::string_view in_gap_units() const { return is_loss() ? "" : ", in points"; }

  // These give "n/a" for nothing.
  /// "98.76", "+0.12" or "0.0432".
  std::string number(std::optional<double> value, bool with_sign = false) const;
  /// "0.54 to 0.77".
  std::string range(std::optional<Interval> interval, bool with_sign = false) const;
  /// "98.76%".
  std::string level(std::optional<double> value) const;
  /// "0.12 points".
  std::string gap(double difference) const;
  /// "0.1 points": as the plan has it.
  std::string margin(double difference) const;
};

}  // namespace convnet
