#include "data/read/part.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "convnet/core/error.h"
#include "core/allowance.h"
#include "core/text.h"
#include "io/file.h"
#include "io/limits.h"
#include "io/unicode.h"

namespace convnet {

std::int32_t LabelNames::index_of(std::string_view name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  if (std::ssize(name) > limits::label_bytes) {
    throw InputError("{} has a label above the limit of {} bytes", file_, limits::label_bytes);
  }
  if (decode_text(name) != name) {
    throw InputError("{} has a label that is not UTF-8, '{}'; save or name it in UTF-8", file_,
                     decode_text(name));
  }
  if (const std::string normal = normal_form(name); normal != name && !normal.empty()) {
    const std::int32_t index = index_of(normal);
    return by_name_[std::string(name)] = index;
  }
  if (std::ssize(names_) == limits::classes) {
    throw InputError("{} has more distinct labels than the limit of {} classes", file_,
                     limits::classes);
  }
  names_.emplace_back(name);
  return by_name_[names_.back()] = std::ssize(names_) - 1;
}

std::int32_t LabelNames::index_of(double number) {
  if (!std::isfinite(number) || number != std::floor(number)) {
    throw InputError("{} has the label {}; a class is a whole number or a word", file_, number);
  }
  const auto [entry, fresh] = by_number_.try_emplace(number);
  if (fresh) entry->second = index_of(fmt::format("{:.0f}", number + 0.0));
  return entry->second;
}

void check_shape(Shape shape, std::string_view name) {
  if (shape.area() > limits::picture_pixels || shape.channels > limits::channels) {
    throw InputError("{} has pictures of {}; the limits are {} million pixels and {} channels",
                     name, to_string(shape), limits::picture_pixels / 1'000'000, limits::channels);
  }
}

void resize_dataset(Dataset& data, Index count, std::string_view name) {
  const Shape shape = data.shape;
  check_shape(shape, name);
  const double bytes = static_cast<double>(count) * shape.size();
  const auto refuse = [&](std::string_view bound) {
    throw InputError(
        "{}: {} pictures of {} take {}, more than {}; use fewer, or a smaller data.size", name,
        count, to_string(shape), format_bytes(bytes), bound);
  };
  if (bytes > limits::unpacked_bytes || count > limits::samples) {
    refuse(fmt::format("the limits of {} and {} samples", format_bytes(limits::unpacked_bytes),
                       limits::samples));
  }
  constexpr double worth_asking = 1 << 26;
  if (bytes > worth_asking && bytes > available_memory()) refuse("the memory at hand");
  try {
    data.pixels.resize(count * shape.size());
  } catch (const std::bad_alloc&) {
    refuse("the memory that this process may use");
  }
}

void own_pixels(Dataset& data, std::string_view name) {
  if (data.borrowed.empty()) return;
  resize_dataset(data, data.size(), name);
  std::ranges::copy(std::exchange(data.borrowed, {}), data.pixels.begin());
}

void check_label_count(std::string_view file, Index labels, std::string_view pictures,
                       Index count) {
  if (labels == count) return;
  throw InputError("{} holds {} labels, but {} holds {} pictures; they do not belong together",
                   file, labels, pictures, count);
}

std::string reshaping_note(Index count, Fit fit) {
  if (count == 0) return "";
  return fmt::format("; {} of other proportions {} {}", count, count == 1 ? "is" : "are",
                     fit == Fit::crop  ? "cropped"
                     : fit == Fit::pad ? "padded"
                                       : "stretched, and data.fit can crop or pad instead");
}

std::optional<Shape> shape_of_row(Index count, std::optional<Extent> size) {
  for (const int channels : {1, 3}) {
    if (size && size->area() * channels == count) return Shape{channels, size->height, size->width};
  }
  for (const int channels : {1, 3}) {
    const int side = std::lround(std::sqrt(std::max<Index>(count, 0) / channels));
    if (side > 1 && Index{side} * side * channels == count) return Shape{channels, side, side};
  }
  return std::nullopt;
}

void interleave(const std::uint8_t* planes, Shape shape, std::uint8_t* pixels) {
  const Index area = shape.area();
  for (Index pixel = 0; pixel < area; ++pixel) {
    for (int channel = 0; channel < shape.channels; ++channel) {
      *pixels++ = planes[channel * area + pixel];
    }
  }
}

void interleave_if_planar(RawPart& part, std::string_view name) {
  Dataset& data = part.data;
  const auto [channels, height, width] = data.shape;
  if (channels == 1) return;
  // In the true order, the value that is taken to lie below another is the more like it.
  const auto unlikeness = [&](Index distance) {
    Index sum = 0;
    const auto bytes = data.bytes();
    const Index end = std::min(std::ssize(bytes), Index{1} << 22) - data.shape.width * 3;
    for (Index at = 0; at < end; ++at) sum += std::abs(bytes[at] - bytes[at + distance]);
    return sum;
  };
  const bool planar = unlikeness(width) < 0.95 * unlikeness(Index{width} * channels);
  part.notes.push_back(fmt::format("{}: each row is read as a colour picture, {}", name,
                                   planar ? "one channel after another" : "pixel after pixel"));
  if (!planar) return;
  own_pixels(data, name);
  std::vector<std::uint8_t> planes(data.shape.size());
  for (Index sample = 0; sample < data.size(); ++sample) {
    std::ranges::copy(data.image(sample), planes.begin());
    interleave(planes.data(), data.shape, &data.pixels[sample * data.shape.size()]);
  }
}

}  // namespace convnet
