#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "convnet/core/buffer.h"
#include "convnet/core/shape.h"

namespace convnet {

/// A sample's place in a Dataset. Splits and batch orders are lists of these, not copies of pixels.
using SampleId = std::uint32_t;

/// Pictures of one shape, kept as bytes.
struct Dataset {
  Shape shape;
  /// Sample after sample, each by row, column, channel.
  Buffer<std::uint8_t> pixels;
  /// A class index for each sample; empty when the data has no labels.
  std::vector<std::int32_t> labels;
  /// Each sample's picture file, with an archive as if it were a folder; empty for other data.
  std::vector<std::string> files;
  /// Each sample's group, such as its patient; empty unless a request asked for groups. A sample
  /// whose group has no name is one by itself.
  std::vector<std::string> groups;
  /// In place of `pixels`, which is then empty: a caller's array, which must outlive this.
  std::span<const std::uint8_t> borrowed;

  /// Every sample's pixels, whoever owns them.
  std::span<const std::uint8_t> bytes() const { return borrowed.empty() ? pixels : borrowed; }
  Index size() const { return bytes().empty() ? 0 : std::ssize(bytes()) / shape.size(); }
  std::span<const std::uint8_t> image(Index sample) const {
    return bytes().subspan(sample * shape.size(), shape.size());
  }
};

}  // namespace convnet
