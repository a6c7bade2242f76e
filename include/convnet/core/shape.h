#pragma once

#include <cstdint>
#include <string>

namespace convnet {

/// Counts and offsets. Signed, so that differences need no care.
using Index = std::int64_t;

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index unit) { return ceil_div(value, unit) * unit; }

/// A quantity along both axes of a picture: a kernel's size, a stride, a padding.
struct Extent {
  int height = 0;
  int width = 0;

  Index area() const { return Index{height} * width; }
  bool operator==(const Extent&) const = default;
};

/// One picture or feature map. In memory its order is row, column, channel.
struct Shape {
  int channels = 0;
  int height = 0;
  int width = 0;

  Extent extent() const { return {height, width}; }
  Index area() const { return extent().area(); }
  Index size() const { return area() * channels; }
  bool operator==(const Shape&) const = default;
};

/// "HxW".
std::string to_string(Extent extent);
/// "HxWxC", as the layer table shows it.
std::string to_string(Shape shape);

}  // namespace convnet
