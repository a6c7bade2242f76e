#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sweep/grid.h"

// Ranges of values, and the points that are drawn from them.
namespace convnet {

/// Whether the entry is meant as `LOW..HIGH` or `log LOW..HIGH`.
bool is_range(const Entry& entry);
Axis read_range(const Entry& entry);

/// A list or a range, as a plan has it.
std::string values_text(const Axis& axis);

/// The first `count` distinct points of a Sobol sequence that `seed` shifts, so more points begin
/// with the same ones. There are fewer if the axes do not hold so many. A list is one more
/// dimension. `config` tells which keys take only whole numbers, and must take each range's ends.
std::vector<GridPoint> draw_points(std::span<const Axis> axes, const ConfigText& config,
                                   Index count, std::uint64_t seed);

/// Whether `value` lies in the outer tenth of a range, at an end other than zero.
bool near_end(const Axis& range, const std::string& value);

}  // namespace convnet
