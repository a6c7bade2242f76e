#include "engine/pixels.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "engine/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/pixels.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace convnet::engine::HWY_NAMESPACE {
namespace {

void convert(const std::uint8_t* bytes, const float* scale, const float* shift,
             std::span<float> pixels) {
  const hn::Rebind<std::uint8_t, Floats> narrow;
  const Index count = std::ssize(pixels);
  float* to = pixels.data();
  Index at = 0;
  for (; at + lanes <= count; at += lanes) {
    const Vector value =
        hn::ConvertTo(floats, hn::PromoteTo(Integers(), hn::LoadU(narrow, bytes + at)));
    Whole().store(hn::MulAdd(value, Whole().load(scale + at), Whole().load(shift + at)), to + at);
  }
  for (; at < count; ++at) {
    to[at] = hn::GetLane(hn::MulAdd(splat(bytes[at]), splat(scale[at]), splat(shift[at])));
  }
}

/// Packs each byte with its neighbours to the right, below, and below right, so that one gather
/// fetches all that a bilinear sample needs. The compiler vectorises this loop.
void pack_neighbours(const std::uint8_t* HWY_RESTRICT bytes, Shape shape,
                     std::int32_t* HWY_RESTRICT packed) {
  const Index size = shape.size();
  const Index right = shape.channels;
  const Index below = right * shape.width;
  for (Index i = 0; i < size; ++i) {
    packed[i] =
        static_cast<std::int32_t>(bytes[i] | bytes[i + right] << 8 | bytes[i + below] << 16 |
                                  std::uint32_t{bytes[i + below + right]} << 24);
  }
}

void resample(const std::int32_t* packed, Shape shape, Warp warp,
              std::array<const float*, 5> tables, std::span<float> pixels) {
  const Integers integers;
  const float* across = tables[0];
  const float* down = tables[1];
  const float* channel = tables[2];
  const float* scale = tables[3];
  const float* shift = tables[4];
  float* to = pixels.data();
  for_vectors(std::ssize(pixels), [=](Index at, auto access) CONVNET_INLINE_LAMBDA {
    const auto source = [&](const std::array<float, 3>& from, int size) CONVNET_INLINE_LAMBDA {
      Vector place = hn::MulAdd(
          access.load(across + at), splat(from[0]),
          hn::MulAdd(access.load(down + at), splat(from[1]), splat(from[2] + 0.5F * (size - 1))));
      if (warp.reflects) {
        const Vector period = splat(HWY_MAX(2 * (size - 1), 1));
        place = hn::NegMulAdd(hn::Floor(place / period), period, place);
        place = hn::Min(place, period - place);
      }
      return hn::Min(hn::Max(place, splat(0)), splat(size - 1));
    };
    const Vector x = source(warp.x_from, shape.width);
    const Vector y = source(warp.y_from, shape.height);
    const Vector left = hn::Floor(x);
    const Vector top = hn::Floor(y);
    const auto place =
        hn::ConvertTo(integers, top) * hn::Set(integers, shape.width * shape.channels) +
        hn::ConvertTo(integers, hn::MulAdd(left, splat(shape.channels), access.load(channel + at)));
    const auto four = hn::GatherIndex(integers, packed, place);
    const auto low_byte = [&](auto word) CONVNET_INLINE_LAMBDA {
      return hn::ConvertTo(floats, hn::And(word, hn::Set(integers, 0xFF)));
    };
    const auto between = [](Vector a, Vector b, Vector share)
                             CONVNET_INLINE_LAMBDA { return hn::MulAdd(b - a, share, a); };
    const Vector upper = between(low_byte(four), low_byte(hn::ShiftRight<8>(four)), x - left);
    const Vector lower =
        between(low_byte(hn::ShiftRight<16>(four)), low_byte(hn::ShiftRight<24>(four)), x - left);
    access.store(hn::MulAdd(between(upper, lower, y - top), access.load(scale + at),
                            access.load(shift + at)),
                 to + at);
  });
}

}  // namespace
}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace convnet::engine {

HWY_EXPORT(convert);
HWY_EXPORT(pack_neighbours);
HWY_EXPORT(resample);

namespace {

/// torchvision's adjustments, each clipped to black and white, with one rounding at the end.
void jitter_colours(std::span<std::uint8_t> bytes, int channels, const Warp& warp) {
  constexpr std::array luma{0.2989F, 0.587F, 0.114F};
  const bool is_rgb = channels == 3;
  const auto stretch = [](float value, float centre, float factor) {
    return std::clamp(centre + factor * (value - centre), 0.0F, 255.0F);
  };
  // Until saturation, a byte's new value depends on its old one alone.
  std::array<float, 256> levels{};
  for (int byte = 0; byte < 256; ++byte) levels[byte] = stretch(byte, 0, warp.brightness);
  const auto grey_at = [&](Index at) {
    float grey = 0;
    for (int c = 0; c < channels; ++c) {
      grey += levels[bytes[at + c]] * (is_rgb ? luma[c] : 1.0F / channels);
    }
    return grey;
  };
  double sum = 0;
  for (Index at = 0; at < std::ssize(bytes); at += channels) sum += grey_at(at);
  const auto mean = static_cast<float>(sum * channels / bytes.size());
  for (float& level : levels) level = stretch(level, mean, warp.contrast);
  for (Index at = 0; at < std::ssize(bytes); at += channels) {
    const float grey = grey_at(at);
    for (std::uint8_t& byte : bytes.subspan(at, channels)) {
      byte = PixelRange{}.to_byte(stretch(levels[byte], grey, is_rgb ? warp.saturation : 1));
    }
  }
}

}  // namespace

PixelReader::PixelReader(Shape shape, const Normalization& normalization)
    : shape_(shape), scale_(shape.size()), shift_(shape.size()) {
  if (std::ssize(normalization.mean) != shape.channels ||
      std::ssize(normalization.deviation) != shape.channels) {
    throw std::invalid_argument("the normalization needs a mean and a deviation for each channel");
  }
  for (Index i = 0; i < shape.size(); ++i) {
    const double deviation = normalization.deviation[i % shape.channels];
    scale_[i] = 1 / (255 * deviation);
    shift_[i] = -normalization.mean[i % shape.channels] / deviation;
  }
}

void PixelReader::read(std::span<const std::uint8_t> bytes, std::span<float> pixels) const {
  CONVNET_DISPATCH(convert)(bytes.data(), scale_.data(), shift_.data(), pixels);
}

void PixelReader::prepare_for_warps() {
  for (int y = 0; y < shape_.height; ++y) {
    for (int x = 0; x < shape_.width; ++x) {
      for (int channel = 0; channel < shape_.channels; ++channel) {
        across_.push_back(x - 0.5F * (shape_.width - 1));
        down_.push_back(y - 0.5F * (shape_.height - 1));
        channel_.push_back(channel);
      }
    }
  }
  // Neighbours past the last row and column are read, with a weight of zero.
  padded_.resize(shape_.size() + (shape_.width + 1) * shape_.channels);
  neighbours_.resize(shape_.size());
}

void PixelReader::read(std::span<const std::uint8_t> bytes, const Warp& warp,
                       std::span<float> pixels) {
  if (padded_.empty()) prepare_for_warps();
  std::memcpy(padded_.data(), bytes.data(), bytes.size());
  if (warp.brightness != 1 || warp.contrast != 1 || warp.saturation != 1) {
    jitter_colours(std::span(padded_).first(bytes.size()), shape_.channels, warp);
  }
  CONVNET_DISPATCH(pack_neighbours)(padded_.data(), shape_, neighbours_.data());
  CONVNET_DISPATCH(resample)
  (neighbours_.data(), shape_, warp,
   {across_.data(), down_.data(), channel_.data(), scale_.data(), shift_.data()}, pixels);
  if (warp.erased_side > 0) erase(padded_, warp, pixels);
}

void PixelReader::erase(std::span<const std::uint8_t> bytes, const Warp& warp,
                        std::span<float> pixels) const {
  const auto [channels, height, width] = shape_;
  const auto [top, left] = warp.erased_corner;
  for (int c = 0; c < channels; ++c) {
    float corners = 0;
    for (const int pixel : {0, width - 1, (height - 1) * width, height * width - 1}) {
      corners += bytes[pixel * channels + c];
    }
    for (int y = std::max(top, 0); y < std::min(top + warp.erased_side, height); ++y) {
      for (int x = std::max(left, 0); x < std::min(left + warp.erased_side, width); ++x) {
        pixels[(y * width + x) * channels + c] = corners / 4 * scale_[c] + shift_[c];
      }
    }
  }
}

}  // namespace convnet::engine
#endif
