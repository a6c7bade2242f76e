#include "data/read/arrays.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "convnet/core/error.h"
#include "io/array.h"
#include "io/memory_array.h"

namespace convnet {

namespace {

/// An axis of the file, with the distance in a Dataset between its steps.
struct Axis {
  Index size;
  Index stride;
};

struct ArrayLayout {
  Index count = 0;
  Shape shape;
  /// The fastest first.
  std::vector<Axis> axes;
  bool from_rows = false;
  /// Whether each picture lies in one piece, one channel after another.
  bool planar = false;

  bool in_dataset_order() const {
    Index stride = 1;
    return std::ranges::all_of(axes, [&](Axis axis) {
      return axis.size == 1 || axis.stride == std::exchange(stride, stride * axis.size);
    });
  }
};

ArrayLayout layout_of(const ArrayReader& reader, std::optional<Extent> size) {
  const ArrayHeader& header = reader.header();
  std::vector<Index> sizes = header.sizes;
  const auto refuse = [&](std::string_view cause) {
    throw InputError("{} holds {} values, {}", reader.name(), to_string(header), cause);
  };
  if (header.count() == 0) refuse("which is no pictures at all");
  if (sizes.size() < 2) refuse("which may be labels, but not pictures");
  if (header.row_size() > INT_MAX) refuse("above the limit for one picture");
  const bool one_picture =
      size && sizes.size() == 2 && sizes[0] == size->height && sizes[1] == size->width;
  if (one_picture) sizes.insert(sizes.begin(), 1);
  while (sizes.size() > 4) {
    const auto idle = std::find(sizes.begin() + 1, sizes.end(), 1);
    if (idle == sizes.end()) refuse("but pictures are N x H x W, with or without channels");
    sizes.erase(idle);
  }
  if (sizes.size() == 3) sizes.push_back(1);

  ArrayLayout layout{.count = sizes[0], .from_rows = sizes.size() == 2};
  const std::vector<int> side(sizes.begin() + 1, sizes.end());
  if (layout.from_rows) {
    layout.shape = shape_of_row(side[0], size).value_or(Shape{1, 1, side[0]});
    layout.axes = {{side[0], 1}};
  } else if (side[0] < side[2] && side[2] > 4 && (side[0] <= 4 || side[1] == side[2])) {
    layout.shape = {side[0], side[1], side[2]};  // channels first, as PyTorch has them
    layout.axes = {{side[2], side[0]}, {side[1], Index{side[2]} * side[0]}, {side[0], 1}};
    layout.planar = !header.column_major;
  } else {
    layout.shape = {side[2], side[0], side[1]};
    layout.axes = {{side[2], 1}, {side[1], side[2]}, {side[0], Index{side[1]} * side[2]}};
  }
  layout.axes.push_back({layout.count, layout.shape.size()});
  if (header.column_major) std::ranges::reverse(layout.axes);
  return layout;
}

void convert_values(ArrayReader& reader, const ArrayLayout& layout, std::optional<PixelRange> range,
                    const Preparation* model, RawPart& part) {
  Dataset& data = part.data;
  std::vector<double> values;
  std::vector<Index> steps(layout.axes.size());
  const bool in_order = layout.in_dataset_order();
  Index place = 0;
  for (Index left = std::ssize(data.pixels); left > 0 && part.values.finite();
       left -= std::ssize(values)) {
    values.resize(std::min<Index>(left, 1 << 14));
    reader.read_numbers(values);
    part.values.add(values);
    if (!range) {
      range = model != nullptr && model->range ? range_of_file(part.values, *model, reader.name())
                                               : choose_range(part.values);
    }
    const PixelRange scale = part.range = *range;
    if (in_order) {
      std::ranges::transform(values, &data.pixels[std::exchange(place, place + values.size())],
                             [scale](double value) { return scale.to_byte(value); });
      continue;
    }
    for (const double value : values) {
      data.pixels[place] = scale.to_byte(value);
      for (std::size_t at = 0; at < steps.size(); ++at) {
        place += layout.axes[at].stride;
        if (++steps[at] < layout.axes[at].size) break;
        place -= std::exchange(steps[at], 0) * layout.axes[at].stride;
      }
    }
  }
}

void read_planes(ArrayReader& reader, Dataset& data) {
  std::vector<std::uint8_t> planes(data.shape.size());
  for (Index sample = 0; sample < data.size(); ++sample) {
    reader.read_bytes(planes);
    interleave(planes.data(), data.shape, &data.pixels[sample * data.shape.size()]);
  }
}

}  // namespace

RawPart read_picture_array(const Location& file, std::optional<Extent> size,
                           std::optional<PixelRange> range, const Preparation* model) {
  ArrayReader reader{Stream(file)};
  const ArrayLayout layout = layout_of(reader, size);
  RawPart part;
  part.data.shape = layout.shape;
  const ElementType type = reader.header().type;
  const bool ready = type.is_byte() && layout.in_dataset_order();
  const std::uint8_t* in_place = ready ? elements_in_memory(file) : nullptr;
  if (in_place == nullptr) resize_dataset(part.data, layout.count, file.path);

  if (in_place != nullptr) {
    check_shape(layout.shape, file.path);
    part.data.borrowed = std::span(in_place, reader.header().count());
  } else if (ready) {
    reader.read_bytes(part.data.pixels);
  } else if (type.is_byte() && layout.planar) {
    read_planes(reader, part.data);
  } else {
    part.values.signed_bytes = type.kind == ElementType::signed_integer && type.bytes == 1;
    convert_values(reader, layout, type.is_byte() ? PixelRange{} : range, model, part);
    if (!part.values.finite()) {
      throw InputError("{} holds NaN or infinity among its pixels; numpy.nan_to_num replaces them",
                       file.path);
    }
  }
  if (type.is_byte()) {
    part.values = {};
    part.values.add_bytes(part.data.bytes());
  }
  part.values.pictures = layout.count;
  if (layout.from_rows) interleave_if_planar(part, file.path);
  return part;
}

}  // namespace convnet
