#pragma once

#include <cstdint>
#include <span>

#include "convnet/core/buffer.h"
#include "convnet/core/shape.h"
#include "convnet/model/model.h"
#include "core/warp.h"

namespace convnet::engine {

/// Turns pictures of bytes into the floats that a network takes. Each worker needs its own.
class PixelReader {
 public:
  PixelReader(Shape shape, const Normalization& normalization);

  /// The tables that one reader keeps.
  static Index bytes_needed(Shape shape, bool warps) { return shape.size() * (warps ? 25 : 8); }

  void read(std::span<const std::uint8_t> bytes, std::span<float> pixels) const;

  /// The same, warped with bilinear sampling. The erased square takes the mean of the corners.
  void read(std::span<const std::uint8_t> bytes, const Warp& warp, std::span<float> pixels);

 private:
  void prepare_for_warps();
  void erase(std::span<const std::uint8_t> bytes, const Warp& warp, std::span<float> pixels) const;

  Shape shape_;
  /// pixel = byte * scale + shift, repeated so that whole vectors can be loaded.
  Buffer<float> scale_;
  Buffer<float> shift_;
  /// For each float of a picture: its place relative to the centre, and its channel.
  Buffer<float> across_;
  Buffer<float> down_;
  Buffer<float> channel_;
  Buffer<std::uint8_t> padded_;
  Buffer<std::int32_t> neighbours_;
};

}  // namespace convnet::engine
