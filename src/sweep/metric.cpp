#include "sweep/metric.h"

#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "core/text.h"

namespace convnet {

Interval Metric::limits() const {
  return {0, is_loss() ? std::numeric_limits<double>::infinity() : 1};
}

double Metric::chance(int classes) const {
  return is_loss() ? std::log(classes) : figure == Monitor::auc ? 0.5 : 1.0 / classes;
}

std::string_view Metric::name() const {
  return figure == Monitor::balanced_accuracy ? "balanced accuracy"
         : figure == Monitor::auc             ? "AUC"
                                              : to_string(figure);
}

std::string Metric::number(std::optional<double> value, bool with_sign) const {
  if (!is_loss() || !value) return in_points(value, with_sign);
  return with_sign ? fmt::format("{:+.4f}", *value) : with_decimals(value, 4);
}

std::string Metric::range(std::optional<Interval> interval, bool with_sign) const {
  if (!interval) return "n/a";
  return number(interval->low, with_sign) + " to " + number(interval->high, with_sign);
}

std::string Metric::level(std::optional<double> value) const {
  return is_loss() ? number(value) : percentage(value);
}

std::string Metric::gap(double difference) const {
  return number(difference) + (is_loss() ? " in loss" : " points");
}

std::string Metric::margin(double difference) const {
  return fmt::format("{:g}{}", scale() * difference, is_loss() ? " in loss" : " points");
}

}  // namespace convnet
