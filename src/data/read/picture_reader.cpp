#include "data/read/picture_reader.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "convnet/core/error.h"
#include "data/conform.h"

namespace convnet {

namespace {

/// Programs often save grey pictures as RGB, which is no reason to triple the data.
bool shows_colour(const RawImage& raw) {
  const Image& picture = raw.image;
  const int channels = picture.shape.channels;
  for (Index at = 0; channels >= 3 && at < picture.shape.size(); at += channels) {
    const std::uint8_t* pixel = &picture.pixels[at];
    const bool visible = channels == 3 || pixel[3] != 0;
    if (visible && (pixel[0] != pixel[1] || pixel[1] != pixel[2])) return true;
  }
  // Dim pictures are all black at their format's full scale.
  for (std::size_t at = 0; channels == 3 && at < raw.deep.size(); at += 3) {
    if (raw.deep[at] != raw.deep[at + 1] || raw.deep[at] != raw.deep[at + 2]) return true;
  }
  return false;
}

void count_values(const RawImage& picture, StoredValues& values) {
  if (picture.deep.empty()) return values.add_bytes(picture.image.pixels);
  values.add(picture.deep);
  ++values.pictures;
}

StoredValues sum_of(const std::vector<StoredValues>& shares) {
  StoredValues sum;
  for (const StoredValues& share : shares) sum.add(share);
  return sum;
}

Preparation preparation_for(const StoredValues& values, const DataRequest& request) {
  // A model without a range was trained with pictures of 0 and 1 brightened too.
  const bool binary = values.pictures == 0 && values.bytes_are_binary();
  if (request.preparation && (request.preparation->range || !binary)) {
    return *request.preparation;
  }
  Preparation chosen{.range = request.range.value_or(choose_range(values)), .fit = request.fit};
  chosen.range_is_for_bytes = values.pictures == 0;
  return chosen;
}

/// The size that most of a spread of the pictures have, or else their median height and width.
Shape usual_shape(const PictureList& list, StoredValues& values, Team& team) {
  const Index count = std::min<Index>(std::ssize(list.files), 63);
  std::vector<Shape> shapes(count);
  std::vector<StoredValues> shares(team.workers());
  team.for_each(count, [&](Index index, int worker) {
    try {
      const RawImage raw = read_raw_image(list.files[index * list.files.size() / count]);
      count_values(raw, shares[worker]);
      shapes[index] = {shows_colour(raw) ? 3 : 1, raw.image.shape.height, raw.image.shape.width};
    } catch (const InputError&) {
      shapes[index] = {};  // reported when all are read
    }
  });
  values = sum_of(shares);
  std::erase(shapes, Shape{});
  if (shapes.empty()) return {1, 1, 1};
  const auto ranked = [&](int Shape::* side, std::size_t rank) {
    std::ranges::sort(shapes, {}, side);
    return shapes[rank].*side;
  };
  return {ranked(&Shape::channels, shapes.size() - 1), ranked(&Shape::height, shapes.size() / 2),
          ranked(&Shape::width, shapes.size() / 2)};
}

void drop_damaged(RawPart& part, const std::map<Index, std::string>& damaged) {
  Dataset& data = part.data;
  Index kept = damaged.begin()->first;
  for (Index sample = kept; sample < data.size(); ++sample) {
    if (damaged.contains(sample)) continue;
    std::ranges::copy(data.image(sample), &data.pixels[kept * data.shape.size()]);
    if (!data.labels.empty()) data.labels[kept] = data.labels[sample];
    data.files[kept] = std::move(data.files[sample]);
    if (!data.groups.empty()) data.groups[kept] = std::move(data.groups[sample]);
    ++kept;
  }
  data.pixels.resize(kept * data.shape.size());
  if (!data.labels.empty()) data.labels.resize(kept);
  data.files.resize(kept);
  if (!data.groups.empty()) data.groups.resize(kept);
  for (const auto& [sample, message] : damaged) part.skipped.push_back(message);
}

/// One decoding of all the pictures.
struct PicturePass {
  Dataset data;
  StoredValues values;
  std::map<Index, std::string> damaged;
  Index resized = 0;
  /// Of those, how many had other proportions.
  Index reshaped = 0;
};

/// Nothing if it meets colour where grey was only assumed.
std::optional<PicturePass> decode_all(const PictureList& list, const std::string& name, Shape shape,
                                      const Preparation& preparation, const DataRequest& request,
                                      Team& team) {
  const Index count = std::ssize(list.files);
  PicturePass pass{.data = {.shape = shape}};
  resize_dataset(pass.data, count, name);
  std::vector<StoredValues> shares(team.workers());
  std::mutex mutex;
  std::atomic<Index> done = 0;
  std::atomic<Index> resized = 0;
  std::atomic<Index> reshaped = 0;
  std::atomic<bool> needs_colour = false;
  team.for_each(count, [&](Index sample, int worker) {
    if (needs_colour) return;
    try {
      RawImage raw = read_raw_image(list.files[sample]);
      if (!request.channels && shape.channels == 1 && shows_colour(raw)) needs_colour = true;
      const Extent size = raw.image.shape.extent();
      if (size != shape.extent()) ++resized;
      if (Index{size.height} * shape.width != Index{size.width} * shape.height) ++reshaped;
      count_values(raw, shares[worker]);
      std::ranges::copy(prepare(std::move(raw), shape, preparation).pixels,
                        &pass.data.pixels[sample * shape.size()]);
    } catch (const InputError& error) {
      const std::lock_guard lock(mutex);
      pass.damaged[sample] = error.what();
      if (100 * std::ssize(pass.damaged) > count) {
        throw InputError(
            "{}: more than 1% of the {} pictures cannot be read, which is too many to "
            "skip. For one, {}",
            name, count, pass.damaged.begin()->second);
      }
    }
    if (const Index now = ++done; request.progress && now % 64 == 0) request.progress(now, count);
  });
  if (needs_colour) return std::nullopt;
  pass.values = sum_of(shares);
  pass.resized = resized;
  pass.reshaped = reshaped;
  return pass;
}

}  // namespace

RawPart read_pictures(PictureList list, const std::string& name, DataRequest& request, Team& team) {
  // A spread of the pictures suggests the shape and the scale, and all of them may refute it.
  StoredValues seen;
  Shape shape;
  if (!request.size || !request.channels || !request.preparation) {
    shape = usual_shape(list, seen, team);
  }
  const Extent size = request.size.value_or(shape.extent());
  shape = {request.channels.value_or(shape.channels), size.height, size.width};
  Preparation preparation = preparation_for(seen, request);
  std::optional<PicturePass> pass;
  while (!pass) {
    pass = decode_all(list, name, shape, preparation, request, team);
    if (!pass) {
      shape.channels = 3;
    } else if (const Preparation better = preparation_for(pass->values, request);
               better != preparation) {
      preparation = better;
      pass.reset();
    }
  }
  if (!request.preparation) request.preparation = preparation;

  RawPart part{.data = std::move(pass->data), .label_names = std::move(list.labels.names)};
  part.data.labels = std::move(list.labels.indices);
  part.data.groups = std::move(list.groups);
  part.why_ungrouped = std::move(list.why_ungrouped);
  part.data.files.reserve(list.files.size());
  for (Location& file : list.files) part.data.files.push_back(std::move(file.path));
  if (!pass->damaged.empty()) drop_damaged(part, pass->damaged);
  if (const auto range = preparation.range_for(true)) {
    if (auto note = clipping_note(pass->values, *range, name)) part.notes.push_back(*note);
  }
  if (pass->resized > 0) {
    part.notes.push_back(fmt::format("{}: resized {} of {} pictures to {}{}{}", name, pass->resized,
                                     list.files.size(), to_string(size),
                                     request.size ? "" : "; data.size chooses another size",
                                     reshaping_note(pass->reshaped, preparation.fit)));
  }
  return part;
}

}  // namespace convnet
