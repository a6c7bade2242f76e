#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sweep/summary.h"

// Lists of values, and the grids that they span.
namespace convnet {

/// A value for each axis.
using GridPoint = std::vector<Setting>;

/// Whether a plan's key takes a file's name.
bool names_file(std::string_view key);

/// An entry's list. Refuses an empty one, a repeated value and decimal commas.
Axis read_axis(const Entry& entry);

/// A path's last part. Reports get passed around, and paths tell of the machine and its user.
std::string last_name(const std::filesystem::path& path);
/// Each full path cut to as few of its last parts as tell it from the other values.
Axis without_full_paths(Axis axis);

/// A real number, as it may be vast.
double grid_size(std::span<const Axis> axes);
/// Every combination, with the last axis changing fastest.
std::vector<GridPoint> grid_points(std::span<const Axis> axes);

/// How far apart in that list two points lie that differ by one step of `key`.
std::size_t stride_of(std::span<const Axis> axes, std::string_view key);

/// A key without its section, where that is clear: "learning_rate", but "conv1.size".
std::string short_key(const std::string& key);

/// Names points as briefly as is clear: "relu, init_gain=4".
class PointNamer {
 public:
  explicit PointNamer(std::span<const Axis> axes);
  std::string operator()(const GridPoint& point) const;

 private:
  /// For each axis, what goes before its value; nothing if the axis is left out.
  std::vector<std::optional<std::string>> prefixes_;
};

/// A point's name as one safe, short file name. Different names give different results.
std::string folder_name(std::string_view name);

/// If `value` is the least or the greatest on a numeric axis, the next one outwards: by the same
/// step on an evenly spaced axis, and otherwise by the same factor. Nothing lies beyond zero.
std::optional<std::string> value_beyond(const Axis& axis, const std::string& value);

}  // namespace convnet
