#include "sweep/ranges.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/ranges.h>
#include <boost/algorithm/string/trim.hpp>
#include <boost/random/sobol.hpp>

#include "config/values.h"
#include "convnet/core/error.h"
#include "core/random.h"
#include "core/text.h"

namespace convnet {
namespace {

Interval ends_of(const Axis& range) {
  return {number_in(range.values.at(0)).value_or(0), number_in(range.values.at(1)).value_or(0)};
}

/// The value at `place`, from 0 to 1, between the ends.
double value_along(Interval ends, std::optional<Spacing> spacing, double place) {
  if (spacing != Spacing::log) return std::lerp(ends.low, ends.high, place);
  return std::exp(std::lerp(std::log(ends.low), std::log(ends.high), place));
}

/// "0..1" may be either, so the key decides. Refuses an end that the key does not take.
bool takes_whole_numbers(const Axis& range, ConfigText config) {
  for (const std::string& end : range.values) config.set({range.key, end, range.place}).resolve();
  const Interval ends = ends_of(range);
  if (ends.low != std::floor(ends.low) || ends.high != std::floor(ends.high)) return false;
  try {
    config.set({range.key, fmt::to_string(ends.low + 0.5), range.place}).resolve();
  } catch (const InputError&) {
    return true;
  }
  return false;
}

std::string drawn_value(const Axis& axis, bool whole, double place) {
  if (!axis.range) {
    return axis.values[static_cast<std::size_t>(place * static_cast<double>(axis.values.size()))];
  }
  const Interval ends = ends_of(axis);
  if (whole) {
    const double value = value_along({ends.low - 0.5, ends.high + 0.5}, axis.range, place);
    return fmt::format("{:.0f}", std::clamp(std::floor(value + 0.5), ends.low, ends.high));
  }
  // Short enough for a folder's name and a paper, with more digits where the range is narrow.
  const double narrowness = std::max(-ends.low, ends.high) / (ends.high - ends.low);
  const int digits = 3 + std::max(0, static_cast<int>(std::lround(std::log10(narrowness))));
  std::string text = fmt::format("{:.{}g}", value_along(ends, axis.range, place), digits);
  const double rounded = number_in(text).value_or(ends.low);
  if (rounded < ends.low || rounded > ends.high) return axis.values[rounded < ends.low ? 0 : 1];
  return text;
}

}  // namespace

bool is_range(const Entry& entry) {
  return !names_file(entry.key) && entry.key != "data.label_column" &&
         (entry.value.contains("..") || entry.value.starts_with("log "));
}

Axis read_range(const Entry& entry) {
  std::string text = lower_case(entry.text());
  const bool logarithmic = text.starts_with("log");
  if (logarithmic) text.erase(0, 3);
  Axis axis{entry.key, {}, entry.place, logarithmic ? Spacing::log : Spacing::linear};
  // In "0.01...1", the third dot could belong to either number.
  if (const std::size_t dots = text.find(".."); dots == text.rfind("..") && dots < text.size()) {
    axis.values = {boost::trim_copy(text.substr(0, dots)), boost::trim_copy(text.substr(dots + 2))};
  }
  const auto is_number = [](const std::string& it) {
    return std::isfinite(number_in(it).value_or(NAN));
  };
  if (axis.values.empty() || !std::ranges::all_of(axis.values, is_number)) {
    refuse(entry, "expected a range of two numbers, as in 0..0.5 or log 0.001..1");
  }
  const Interval ends = ends_of(axis);
  if (ends.low >= ends.high) refuse(entry, "a range goes from a lower number to a higher one");
  if (logarithmic && ends.low <= 0) refuse(entry, "a log range must start above 0");
  return axis;
}

std::string values_text(const Axis& axis) {
  return fmt::format("{}{}", axis.range == Spacing::log ? "log " : "",
                     fmt::join(axis.values, axis.range ? ".." : ", "));
}

std::vector<GridPoint> draw_points(std::span<const Axis> axes, const ConfigText& config,
                                   Index count, std::uint64_t seed) {
  constexpr std::size_t most_keys = 100;
  constexpr Index draws_for_each = 64;
  if (axes.size() > most_keys) {
    throw InputError("{}: more than the limit of {} keys for a search with trials",
                     axes[most_keys].place, most_keys);
  }
  // Flipping the same bits of every point moves them all, and keeps them as evenly spread.
  Random random(seed, Purpose::synthetic);
  std::vector<std::uint32_t> flips;
  std::vector<bool> whole;
  for (const Axis& axis : axes) {
    flips.push_back(random.bits());
    whole.push_back(axis.range && takes_whole_numbers(axis, config));
  }
  boost::random::sobol_engine<std::uint32_t, 32> sobol(axes.size());
  std::vector<GridPoint> points;
  std::set<std::vector<std::string>> drawn;
  for (Index nth = 0; std::ssize(points) < count && nth < draws_for_each * count; ++nth) {
    std::vector<std::string> values;
    GridPoint point;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      // Boost leaves out the sequence's first point, the origin.
      const std::uint32_t bits = (nth == 0 ? 0 : sobol()) ^ flips[i];
      values.push_back(drawn_value(axes[i], whole[i], std::ldexp(bits, -32)));
      point.push_back({axes[i].key, values.back()});
    }
    if (drawn.insert(std::move(values)).second) points.push_back(std::move(point));
  }
  return points;
}

bool near_end(const Axis& range, const std::string& value) {
  const Interval ends = ends_of(range);
  const double number = number_in(value).value_or(0);
  return (ends.low != 0 && number < value_along(ends, range.range, 0.1)) ||
         (ends.high != 0 && number > value_along(ends, range.range, 0.9));
}

}  // namespace convnet
