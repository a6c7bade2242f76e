#include "io/image.h"

#include <algorithm>
#include <array>

#include "convnet/core/error.h"
#include "io/codecs/codecs.h"
#include "io/file.h"
#include "io/format.h"
#include "io/gzip.h"
#include "io/limits.h"
#include "io/stream.h"

namespace convnet {

namespace {

struct Codec {
  std::string_view format;
  bool (*recognises)(std::string_view first_bytes);
  StoredPicture (*decode)(std::string_view bytes, std::string_view name);
};

bool starts_like_tiff(std::string_view bytes) {
  // 42, or 43 for BigTIFF, in either byte order.
  return std::ranges::any_of(std::array{"II*\0", "MM\0*", "II+\0", "MM\0+"},
                             [&](const char* magic) { return bytes.starts_with({magic, 4}); });
}

const Codec* find_codec(std::string_view first_bytes) {
  using Bytes = std::string_view;
  static constexpr auto codecs = std::to_array<Codec>({
      {"PNG", [](Bytes it) { return it.starts_with("\x89PNG"); }, decode_png},
      {"JPEG", [](Bytes it) { return it.starts_with("\xff\xd8\xff"); }, decode_jpeg},
      {"BMP", starts_like_bmp, decode_bmp},
      {"TIFF", starts_like_tiff, decode_tiff},
      {"GIF", [](Bytes it) { return it.starts_with("GIF87a") || it.starts_with("GIF89a"); },
       decode_gif},
      {"WebP",
       [](Bytes it) {
         return it.size() >= 12 && it.starts_with("RIFF") && it.substr(8, 4) == "WEBP";
       },
       decode_webp},
      {"PNM", starts_like_pnm, decode_pnm},
  });
  const auto* found =
      std::ranges::find_if(codecs, [&](const Codec& it) { return it.recognises(first_bytes); });
  return found == codecs.end() ? nullptr : found;
}

template <typename Value>
std::vector<Value> turned_upright(const std::vector<Value>& stored, Extent extent,
                                  int orientation) {
  const auto [height, width] = extent;
  const Index channels = std::ssize(stored) / extent.area();
  const bool swap = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  std::vector<Value> upright(stored.size());
  const Value* source = stored.data();
  for (Index row = 0; row < height && channels > 0; ++row) {
    const Index y = from_bottom ? height - 1 - row : row;
    for (Index column = 0; column < width; ++column) {
      const Index x = from_right ? width - 1 - column : column;
      Value* target = &upright[(swap ? x * height + y : y * width + x) * channels];
      for (int channel = 0; channel < channels; ++channel) target[channel] = *source++;
    }
  }
  return upright;
}

}  // namespace

std::string_view picture_format(std::string_view first_bytes) {
  const Codec* codec = find_codec(first_bytes);
  return codec == nullptr ? "" : codec->format;
}

RawImage decode_raw_image(std::string_view bytes, std::string_view name) {
  const Codec* codec = find_codec(bytes);
  if (codec == nullptr) {
    throw InputError("{} should be a picture (PNG, JPEG, BMP, TIFF, GIF, WebP or PNM), but is {}",
                     name, identify(bytes).description);
  }
  auto [raw, orientation] = codec->decode(bytes, name);
  if (orientation >= 2 && orientation <= 8) {
    Shape& shape = raw.image.shape;
    raw.image.pixels = turned_upright(raw.image.pixels, shape.extent(), orientation);
    raw.deep = turned_upright(raw.deep, shape.extent(), orientation);
    if (orientation >= 5) std::swap(shape.height, shape.width);
  }
  return std::move(raw);
}

RawImage read_raw_image(const Location& file) {
  constexpr Index most = limits::picture_file_bytes;
  // Unlike a Stream, read_file takes a pipe, and reads a file in one call.
  std::string bytes = file.archive ? Stream(file).read_rest(most) : read_file(file.path, most);
  if (is_gzip(bytes)) bytes = Stream(file.path, std::move(bytes)).read_rest(most);
  return decode_raw_image(bytes, file.path);
}

void transpose(Image& picture) {
  picture.pixels = turned_upright(picture.pixels, picture.shape.extent(), 5);
  std::swap(picture.shape.height, picture.shape.width);
}

Image decode_image(std::string_view bytes, std::string_view name) {
  return decode_raw_image(bytes, name).image;
}

Image read_image(const Location& file) { return read_raw_image(file).image; }

Image read_image(const std::filesystem::path& file) { return read_image(Location{file}); }

}  // namespace convnet
