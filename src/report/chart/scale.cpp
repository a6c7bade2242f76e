#include "report/chart/scale.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "report/labels.h"

namespace convnet::report {
namespace {

/// Multiples of 1, 2 or 5 times a power of ten.
std::vector<double> round_values(double low, double high, int wanted, double least_step) {
  const double rough = (high - low) / wanted;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double ratio = rough / decade;
  const double step = std::max(least_step, decade * (ratio < 1.4 ? 1
                                                     : ratio < 3 ? 2
                                                     : ratio < 7 ? 5
                                                                 : 10));
  std::vector<double> values;
  for (auto i = std::llround(std::ceil(low / step)); i * step <= high; ++i) {
    values.push_back(i * step);
  }
  return values;
}

/// "0.001", but "1e-4" for what would take more room.
std::string tick_label(double value) {
  const double size = std::abs(value);
  if (size == 0 || (size > 9e-4 && size < 1e5)) return fmt::format("{:.6g}", value);
  const double exponent = std::floor(std::log10(size) + 1e-9);
  return fmt::format("{:.4g}e{}", value / std::pow(10, exponent), static_cast<int>(exponent));
}

std::string abbreviated_label(double value) {
  std::string_view suffix;
  for (const std::string_view larger : {"k", "M", "G", "T"}) {
    if (value < 999.9) break;
    value /= 1000;
    suffix = larger;
  }
  return tick_label(value).append(suffix);
}

}  // namespace

Scale::Scale(Ruler ruler) : ruler_(std::move(ruler)) {
  for (const double value : ruler_.includes) cover(value);
}

double Scale::warp(double value) const { return ruler_.logarithmic ? std::log10(value) : value; }

bool Scale::can_show(double value) const {
  return is_apart(value) || std::abs(warp(value)) < 1e100;
}

void Scale::cover(double value) {
  has_zero_ = has_zero_ || is_apart(value);
  if (is_apart(value) || !can_show(value)) return;
  low_ = std::min(low_, warp(value));
  high_ = std::max(high_, warp(value));
}

void Scale::lay_out(double from, double to) {
  only_zero_ = has_zero_ && low_ > high_;
  if (low_ > high_) low_ = high_ = 0;
  const double size = std::max(std::abs(low_), ruler_.logarithmic ? 1 : 1e-30);
  double room = (high_ - low_) * 0.04;
  if (room <= size * 1e-6) room = low_ == 0 && !ruler_.logarithmic ? 0.01 : size * 0.05;
  if (!ruler_.names.empty()) room = 0.3;
  low_ -= room;
  high_ += room;
  zero_ = std::lerp(from, to, 0.03);
  from_ = has_zero_ ? std::lerp(from, to, 0.13) : from;
  to_ = to;
}

std::optional<double> Scale::gap() const {
  return has_zero_ && !only_zero_ ? std::optional((zero_ + from_) / 2) : std::nullopt;
}

double Scale::operator()(double value) const {
  if (is_apart(value)) return zero_;
  return std::lerp(from_, to_, (warp(value) - low_) / (high_ - low_));
}

std::vector<double> Scale::tick_values(int wanted) const {
  const bool whole = ruler_.whole_numbers || !ruler_.names.empty();
  if (!ruler_.logarithmic) return round_values(low_, high_, wanted, whole ? 1 : 0);
  if (high_ - low_ < 0.9) return round_values(std::pow(10, low_), std::pow(10, high_), wanted, 0);
  std::vector<double> values;
  if (high_ - low_ > 2.4) {
    for (const double power : round_values(low_, high_, wanted, 1)) {
      values.push_back(std::pow(10, power));
    }
    return values;
  }
  for (int power = static_cast<int>(std::floor(low_)); power <= high_; ++power) {
    for (const int digit : {1, 2, 5}) {
      const double value = digit * std::pow(10, power);
      if (warp(value) >= low_ && warp(value) <= high_) values.push_back(value);
    }
  }
  return values;
}

std::vector<Tick> Scale::ticks(int wanted) const {
  std::vector<Tick> ticks;
  if (has_zero_) ticks.push_back({0, "0"});
  if (only_zero_) return ticks;
  const std::vector<std::string> names =
      told_apart(ruler_.names, 48 / std::clamp(static_cast<int>(ruler_.names.size()), 1, 6));
  for (const double value : tick_values(wanted)) {
    if (!names.empty()) {
      ticks.push_back({value, names.at(std::lround(value))});
    } else if (!ruler_.percent) {
      ticks.push_back({value, ruler_.abbreviated ? abbreviated_label(value) : tick_label(value)});
    } else if (value >= 0 && value <= 1 + 1e-9) {
      ticks.push_back({value, tick_label(100 * value) + "%"});
    }
  }
  return ticks;
}

std::vector<Index> evenly_spread(Index count, Index most) {
  std::vector<Index> indices(std::min(count, most));
  for (Index i = 1; i < std::ssize(indices); ++i) {
    indices[i] = i * (count - 1) / (std::ssize(indices) - 1);
  }
  return indices;
}

}  // namespace convnet::report
