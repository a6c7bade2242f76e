#pragma once

#include <array>

#include "engine/matrix.h"

namespace convnet::engine {

/// Kinds of memory, by who has a copy.
enum class Area {
  /// Each microbatch: for what lasts through a step on the whole batch.
  kept,
  /// Each microbatch in progress, so that it stays in its worker's cache.
  temporary,
  /// Each task in progress.
  scratch,
  /// All share it: what is made from the weights.
  prepared,
};

inline constexpr std::array<Area, 4> all_areas{Area::kept, Area::temporary, Area::scratch,
                                               Area::prepared};

template <typename T>
struct ByArea : std::array<T, 4> {
  T& operator[](Area area) { return this->data()[static_cast<int>(area)]; }
  const T& operator[](Area area) const { return this->data()[static_cast<int>(area)]; }
};

/// The number of a block of a program's memory.
enum class Region : Index {};

struct Place {
  Area area = Area::temporary;
  Index offset = 0;
};

/// Some consecutive images of the batch, and the memory to work on them in.
struct Microbatch {
  Index index = 0;
  Index first_image = 0;
  Index images = 0;
  int worker = 0;
  ByArea<float*> areas{};
  /// For each region.
  const Place* places = nullptr;

  float* operator[](Region region) const {
    const Place place = places[static_cast<Index>(region)];
    return areas[place.area] + place.offset;
  }
  float* scratch() const { return areas[Area::scratch]; }
};

/// A map is a matrix with a column for each channel and a row for each pixel of each image of a
/// microbatch, images innermost.
struct Layout {
  /// Column-major.
  bool planar = false;
  /// With no gap between its columns, for a layer that takes it as one flat matrix.
  bool packed = false;
};

/// A view of a map, or of some of its channels.
struct FeatureMap : Layout {
  Region region{};
  /// Of the whole map.
  Shape shape;
  Range channels;

  /// `some` count from the first channel of this view.
  FeatureMap take_channels(Range some) const {
    return {*this, region, shape, some.plus(channels.begin)};
  }
  Matrix of(const Microbatch& micro) const {
    Matrix matrix =
        Matrix::over(micro[region], shape.area() * micro.images, shape.channels, planar);
    if (packed) matrix.stride = matrix.line_length();
    return matrix.take_columns(channels);
  }
};

/// Where a layer puts the gradient of a map that it reads. The first reader to go backward assigns
/// it, and the others add to it.
struct GradientTarget {
  FeatureMap map;
  Write write = Write::assign;
};

}  // namespace convnet::engine
