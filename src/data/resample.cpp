#include <algorithm>
#include <cmath>

#include "data/plane.h"

namespace convnet {

namespace {

/// What one target pixel takes from the source along one axis.
struct Taps {
  int first = 0;
  std::vector<float> weights;
};

std::vector<Taps> filter_taps(int source, double start, double length, int target,
                              bool zeros_outside) {
  const double step = length / target;
  const double reach = std::max(1.0, step);
  std::vector<Taps> all(target);
  for (int at = 0; at < target; ++at) {
    const double centre = start + (at + 0.5) * step;
    const int first = std::floor(centre - reach + 0.5);
    Taps& taps = all[at];
    taps.first = std::clamp(first, 0, source);
    double total = 0;
    for (int from = first; from + 0.5 < centre + reach; ++from) {
      const double weight = std::max(0.0, 1 - std::abs(from + 0.5 - centre) / reach);
      const bool inside = from >= 0 && from < source;
      if (inside) taps.weights.push_back(weight);
      if (inside || zeros_outside) total += weight;
    }
    for (float& weight : taps.weights) weight /= total;
  }
  return all;
}

/// Rows first: that pass reads the source in order, and leaves little for the second.
template <typename Value>
Plane resample_values(const Value* values, Shape shape, int channel, Window window, Extent size,
                      bool zeros_outside) {
  const auto rows =
      filter_taps(shape.height, window.top, window.height, size.height, zeros_outside);
  const auto columns =
      filter_taps(shape.width, window.left, window.width, size.width, zeros_outside);
  Plane result(size);
  std::vector<float> mixed(shape.width);
  const Index channels = shape.channels;
  for (int row = 0; row < size.height; ++row) {
    std::ranges::fill(mixed, 0);
    const Value* source = values + Index{rows[row].first} * shape.width * channels;
    for (const float weight : rows[row].weights) {
      for (int at = 0; at < shape.width; ++at) {
        mixed[at] += weight * source[at * channels + channel];
      }
      source += shape.width * channels;
    }
    for (int column = 0; column < size.width; ++column) {
      const float* from = mixed.data() + columns[column].first;
      float sum = 0;
      for (const float weight : columns[column].weights) sum += weight * *from++;
      result.at(row, column) = sum;
    }
  }
  return result;
}

}  // namespace

Plane resample(const Image& picture, int channel, Window window, Extent size) {
  return resample_values(picture.pixels.data(), picture.shape, channel, window, size, false);
}

Plane resample(const Plane& plane, Window window, Extent size) {
  return resample_values(plane.values.data(), {1, plane.height, plane.width}, 0, window, size,
                         true);
}

std::uint8_t nearest_byte(float value) { return std::lrint(std::clamp(value, 0.0F, 255.0F)); }

}  // namespace convnet
