#include "sweep/grid.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "config/values.h"
#include "core/text.h"
#include "io/checksum.h"
#include "io/file.h"

namespace convnet {
namespace {

bool all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// "16,32,64" is a list, but "0,1", "0,05,0,1" and "1,000, 2,000" may well be other numbers.
bool has_comma_in_number(const std::string& list, const std::vector<std::string>& items) {
  for (std::size_t i = 1; i < items.size(); ++i) {
    const std::string& before = items[i - 1];
    const std::string& after = items[i];
    if (!all_digits(before) || !all_digits(after)) continue;
    const bool suspect = (after.size() > 1 && after[0] == '0') ||
                         (before == "0" && items.size() == 2) || list.contains(", ");
    if (suspect && list.contains(fmt::format("{},{}", before, after))) return true;
  }
  return false;
}

bool speaks_for_itself(const std::string& value) {
  static const std::set<std::string> vague{"true", "false", "yes",  "no",   "on",
                                           "off",  "auto",  "same", "full", "none"};
  const bool sized = value.find_first_not_of("0123456789x") == std::string::npos;
  return !sized && !number_in(value) && !vague.contains(canonical_name(value));
}

bool evenly_spaced(const std::vector<double>& sorted) {
  const double step = sorted[1] - sorted[0];
  for (std::size_t i = 2; i < sorted.size(); ++i) {
    if (std::abs(sorted[i] - sorted[i - 1] - step) > 1e-6 * step) return false;
  }
  return sorted.size() > 2;
}

}  // namespace

bool names_file(std::string_view key) {
  return key == "arch" || key.ends_with("path") || key.ends_with("init_from");
}

Axis read_axis(const Entry& entry) {
  // Quotes around a whole list change nothing, unless one value could hold a comma.
  const bool free_text = names_file(entry.key) || entry.key == "data.label_column";
  Axis axis{entry.key, Entry{.value = free_text ? entry.value : entry.text()}.items(), entry.place};
  if (axis.values.empty()) refuse(entry, "expected a list of values, with commas between them");
  if (std::ssize(axis.values) <= 1000 && has_comma_in_number(entry.value, axis.values)) {
    refuse(entry,
           "a comma between digits is unclear here; write numbers as 0.1 and 1000, and put a "
           "space after each comma of the list");
  }
  std::set<std::string> seen;
  for (const std::string& value : axis.values) {
    const auto number = number_in(value);
    // Seeds may be too long for a double.
    const bool respelt = number && std::abs(*number) < 1e15;
    if (!seen.insert(respelt ? fmt::to_string(*number) : value).second) {
      refuse(entry, fmt::format("'{}' is listed twice", value));
    }
  }
  return axis;
}

std::string last_name(const std::filesystem::path& path) {
  return (path.has_filename() ? path : path.parent_path()).filename();
}

Axis without_full_paths(Axis axis) {
  if (!names_file(axis.key)) return axis;
  // For each value, the folders that it has lost.
  std::vector<std::filesystem::path> above;
  for (std::string& value : axis.values) {
    std::filesystem::path& path = above.emplace_back();
    if (!value.starts_with('/') && !value.starts_with('~')) continue;
    path = std::exchange(value, last_name(value));
    path = (path.has_filename() ? path : path.parent_path()).parent_path();
  }
  for (bool grew = true; std::exchange(grew, false);) {
    const std::multiset<std::string> names(axis.values.begin(), axis.values.end());
    for (std::size_t i = 0; i < above.size(); ++i) {
      if (!above[i].has_filename() || names.count(axis.values[i]) == 1) continue;
      axis.values[i] = above[i].filename() / axis.values[i];
      above[i] = above[i].parent_path();
      grew = true;
    }
  }
  return axis;
}

std::string short_key(const std::string& key) {
  const bool keep =
      !key.starts_with("data.") && !key.starts_with("net.") && !key.starts_with("train.");
  return keep ? key : key.substr(key.find('.') + 1);
}

double grid_size(std::span<const Axis> axes) {
  double size = 1;
  for (const Axis& axis : axes) size *= static_cast<double>(axis.values.size());
  return size;
}

std::vector<GridPoint> grid_points(std::span<const Axis> axes) {
  std::vector<GridPoint> points(static_cast<std::size_t>(grid_size(axes)));
  std::size_t stride = points.size();
  for (const Axis& axis : axes) {
    stride /= axis.values.size();
    for (std::size_t i = 0; i < points.size(); ++i) {
      points[i].push_back({axis.key, axis.values[i / stride % axis.values.size()]});
    }
  }
  return points;
}

std::size_t stride_of(std::span<const Axis> axes, std::string_view key) {
  const auto axis = std::ranges::find(axes, key, &Axis::key);
  return static_cast<std::size_t>(grid_size({std::next(axis), axes.end()}));
}

PointNamer::PointNamer(std::span<const Axis> axes) {
  std::map<std::string, int> uses;
  for (const Axis& axis : axes) {
    for (const std::string& value : axis.values) ++uses[value];
  }
  const bool single = grid_size(axes) == 1;
  for (const Axis& axis : axes) {
    const bool clear =
        axis.key != "reseed" && std::ranges::all_of(axis.values, [&](const auto& it) {
          return uses[it] == 1 && speaks_for_itself(it);
        });
    auto& prefix = prefixes_.emplace_back();
    if (single || axis.values.size() > 1) prefix = clear ? "" : short_key(axis.key) + '=';
  }
}

std::string PointNamer::operator()(const GridPoint& point) const {
  std::string name;
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (const auto& prefix = prefixes_[i]) {
      name += fmt::format("{}{}{}", name.empty() ? "" : ", ", *prefix, point[i].value);
    }
  }
  return name;
}

std::string folder_name(std::string_view name) {
  constexpr std::size_t longest = 100;
  std::string safe;
  bool faithful = !name.empty() && name.size() <= longest;
  for (std::size_t at = 0; at < std::min(name.size(), longest); ++at) {
    const char letter = name[at];
    const bool separator = name.substr(at).starts_with(", ");
    const bool plain = std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
                       (at > 0 && (separator || std::string_view("._-+=").find(letter) < 5));
    safe += plain ? letter : '_';
    faithful = faithful && plain;
    if (separator) ++at;
  }
  return faithful ? safe : fmt::format("{}@{}", safe, checksum(name));
}

std::optional<std::string> value_beyond(const Axis& axis, const std::string& value) {
  std::vector<double> numbers;
  for (const std::string& text : axis.values) {
    const auto number = number_in(text);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  const double edge = number_in(value).value_or(0);
  if (numbers.size() < 2 || edge <= 0 || (edge != numbers.front() && edge != numbers.back())) {
    return std::nullopt;
  }
  const double inner = edge == numbers.front() ? numbers[1] : numbers[numbers.size() - 2];
  const double stepped = 2 * edge - inner;
  const bool by_step = inner == 0 || (evenly_spaced(numbers) && stepped > 1e-6 * edge);
  const double next = by_step ? stepped : edge * edge / inner;
  const bool whole = std::ranges::all_of(axis.values, all_digits) && next >= 1;
  std::string text = whole ? fmt::format("{:.0f}", next) : fmt::format("{:.4g}", next);
  // Rounding may bring it back.
  const double rounded = number_in(text).value_or(edge);
  return (rounded - edge) * (edge - inner) > 0 ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace convnet
