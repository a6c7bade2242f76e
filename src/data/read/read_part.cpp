#include "data/read/read_part.h"

#include <algorithm>
#include <array>

#include "convnet/core/error.h"
#include "data/blocks.h"
#include "data/conform.h"
#include "data/read/arrays.h"
#include "data/read/cifar.h"
#include "data/read/class_names.h"
#include "data/read/picture_reader.h"
#include "data/read/table/table.h"

namespace convnet {

namespace {

void transpose_pictures(Dataset& data, Team& team) {
  const Shape stored = data.shape;
  for_each_block(team, data.size(), stored.size(), [&](Index first, Index last) {
    std::vector<std::uint8_t> copy(stored.size());
    const Index channels = stored.channels;
    const Index row_size = stored.width * channels;
    for (Index sample = first; sample < last; ++sample) {
      std::ranges::copy(data.image(sample), copy.begin());
      for (Index value = 0; value < row_size; ++value) {
        std::uint8_t* target = &data.pixels[sample * stored.size() + value % channels +
                                            value / channels * stored.height * channels];
        const std::uint8_t* source = &copy[value];
        for (Index row = 0; row < stored.height; ++row) {
          target[row * channels] = source[row * row_size];
        }
      }
    }
  });
  std::swap(data.shape.height, data.shape.width);
}

void conform_pictures(Dataset& data, Shape shape, Fit fit, const std::string& name, Team& team) {
  Dataset result{.shape = shape,
                 .labels = std::move(data.labels),
                 .files = std::move(data.files),
                 .groups = std::move(data.groups)};
  resize_dataset(result, data.size(), name);
  team.for_each(data.size(), [&](Index sample, int /*worker*/) {
    const auto pixels = data.image(sample);
    const Image picture{data.shape, {pixels.begin(), pixels.end()}};
    std::ranges::copy(conform(picture, shape, fit).pixels, &result.pixels[sample * shape.size()]);
  });
  data = std::move(result);
}

bool is_emnist(const DataFile& file) {
  const std::vector<std::string> words = words_of(file.location.file_name());
  return std::ranges::find(words, "emnist") != words.end() &&
         (file.idx || file.kind == DataFile::table);
}

RawPart read_on_scale(const DataFile& file, const DataRequest& request,
                      std::optional<PixelRange> range, Team& team) {
  switch (file.kind) {
    case DataFile::array:
      return read_picture_array(file.location, request.size, range);
    case DataFile::cifar:
      return read_cifar(file.location, file.labels_each, request.label_column);
    case DataFile::table:
      return read_table(
          [&] { return Stream(file.location); },
          {request.label_column, request.size, file.labels != nullptr, range, request.group}, team);
    default:
      throw InputError("{}", file.fault);
  }
}

void choose_preparation(const PartSource& source, const std::vector<RawPart>& files,
                        DataRequest& request) {
  StoredValues values;
  for (const RawPart& file : files) values.add(file.values);
  const PixelRange own = choose_range(values);
  Preparation preparation{.range = request.range.value_or(own), .fit = request.fit};
  // A table has no type, so one of bytes is known by its values. Pictures of only 0 and 1 are
  // masks; a photograph that is to be classified beside them keeps its bytes.
  const bool table = source.files.front().kind == DataFile::table;
  preparation.range_is_for_bytes =
      (values.bins().empty() || (table && values.whole() && own == PixelRange{})) &&
      preparation.range != PixelRange{0, 1};
  if (request.range && range_of_file(values, preparation, source.name) != request.range) {
    throw InputError(
        "data.range = {:g},{:g} is not in the units of {}, whose scale is {:g} to {:g}",
        request.range->low, request.range->high, source.name, own.low, own.high);
  }
  request.preparation = preparation;
}

/// Reads the file again if it was read on another scale than the data set's.
void put_on_scale(RawPart& part, const DataFile& file, const DataRequest& request,
                  const Preparation& preparation, Team& team) {
  const std::string& name = file.location.path;
  const PixelRange range = range_of_file(part.values, preparation, name);
  if (range != part.range && part.values.bins().empty()) {
    std::array<std::uint8_t, 256> scaled{};
    for (int byte = 0; byte < std::ssize(scaled); ++byte) scaled[byte] = range.to_byte(byte);
    own_pixels(part.data, name);
    for (std::uint8_t& byte : part.data.pixels) byte = scaled[byte];
  } else if (range != part.range) {
    part = {};
    part = read_on_scale(file, request, range, team);
  }
  if (range != preparation.range.value_or(PixelRange{})) {
    part.notes.push_back(
        fmt::format("{} is read on a scale of its own, {:g} to {:g}", name, range.low, range.high));
  }
  if (auto note = clipping_note(part.values, range, name)) part.notes.push_back(*note);
}

/// Turns the pictures upright and gives them the size and channels asked for, or asks for theirs.
void bring_to_shape(RawPart& part, const std::string& name, bool emnist, DataRequest& request,
                    Team& team) {
  Dataset& data = part.data;
  if (request.transpose.value_or(emnist)) {
    own_pixels(data, name);
    transpose_pictures(data, team);
    if (!request.transpose) {
      part.notes.emplace_back(
          "EMNIST stores its pictures transposed, so they are turned upright; data.transpose = "
          "false keeps them as stored");
    }
  }
  const Extent size = request.size.value_or(data.shape.extent());
  const Shape shape{request.channels.value_or(data.shape.channels), size.height, size.width};
  if (shape != data.shape) {
    const bool alike =
        Index{size.height} * data.shape.width == Index{size.width} * data.shape.height;
    part.notes.push_back(fmt::format("{}: pictures of {} are converted to {}{}", name,
                                     to_string(data.shape), to_string(shape),
                                     reshaping_note(alike ? 0 : data.size(), request.fit)));
    conform_pictures(data, shape, request.fit, name, team);
  }
  request.size = size;
  request.channels = shape.channels;
}

void give_labels(RawPart& part, const DataFile& labels, const std::string& pictures,
                 const DataRequest& request) {
  if (!part.data.labels.empty()) {
    return part.notes.push_back(fmt::format("left out {}, since {} has a column of labels",
                                            labels.location.path, pictures));
  }
  if (!labels.fault.empty()) throw InputError("{}", labels.fault);
  read_labels(labels.location, part, pictures,
              request.label_column == "none" ? "" : request.label_column, request.group);
}

/// Each file's memory is given up as it is copied, so the whole needs room for only one more.
RawPart concatenate(std::vector<RawPart> files, const PartSource& source) {
  if (files.size() == 1) return std::move(files.front());
  RawPart whole{.data = {.shape = files.front().data.shape}, .account = files.front().account};
  Index count = 0;
  for (const RawPart& file : files) count += file.data.size();
  resize_dataset(whole.data, count, source.name);
  const bool labelled = !files.front().data.labels.empty();
  LabelNames names(source.name);
  auto end = whole.data.pixels.begin();
  for (std::size_t at = 0; at < files.size(); ++at) {
    RawPart file = std::move(files[at]);
    if (file.data.labels.empty() == labelled) {
      throw InputError("{} has no labels, but {} of the same part has; data.subset chooses files",
                       source.files[labelled ? at : 0].location.path,
                       source.files[labelled ? 0 : at].location.path);
    }
    end = std::ranges::copy(file.data.bytes(), end).out;
    for (const std::int32_t label : file.data.labels) {
      whole.data.labels.push_back(names.index_of(file.label_names[label]));
    }
    if (file.data.groups.empty()) whole.why_ungrouped = file.why_ungrouped;
    std::ranges::move(file.data.groups, std::back_inserter(whole.data.groups));
    std::ranges::move(file.ids, std::back_inserter(whole.ids));
    std::ranges::move(file.notes, std::back_inserter(whole.notes));
  }
  if (std::ssize(whole.ids) != count) whole.ids.clear();
  if (std::ssize(whole.data.groups) != count) whole.data.groups.clear();
  whole.label_names = names.names();
  return whole;
}

}  // namespace

bool reads_on_one_thread(const DataFile& file) { return file.kind != DataFile::table; }

RawPart read_file_of_pictures(const DataFile& file, const DataRequest& request, Team& team) {
  return read_on_scale(file, request,
                       request.preparation ? request.preparation->range : request.range, team);
}

RawPart read_part(PartSource& source, std::vector<RawPart> files, DataRequest& request,
                  Team& team) {
  if (source.files.empty()) {
    RawPart part = read_pictures(std::move(source.pictures), source.name, request, team);
    bring_to_shape(part, source.name, false, request, team);
    return part;
  }
  for (std::size_t at = 0; at < files.size(); ++at) {
    const DataFile& file = source.files[at];
    if (!reads_on_one_thread(file)) files[at] = read_file_of_pictures(file, request, team);
  }
  if (!request.preparation) choose_preparation(source, files, request);

  // The size that the first file settles must not change how the others' rows were read.
  const DataRequest asked = request;
  const std::shared_ptr<const DataFile> labels = source.files.front().labels;
  const bool shared_labels = labels && labels == source.files.back().labels;
  for (std::size_t at = 0; at < files.size(); ++at) {
    const DataFile& file = source.files[at];
    put_on_scale(files[at], file, asked, asked.preparation.value_or(Preparation{}), team);
    bring_to_shape(files[at], file.location.path, is_emnist(file), request, team);
    if (!shared_labels && file.labels) {
      give_labels(files[at], *file.labels, file.location.path, request);
    }
  }
  RawPart part = concatenate(std::move(files), source);
  if (shared_labels) give_labels(part, *labels, source.name, request);
  if (!request.group.empty() && part.data.groups.empty() && part.why_ungrouped.empty()) {
    part.why_ungrouped =
        "its arrays have no folders or columns; give the labels as a table, with a column of "
        "groups";
  }
  if (source.class_names) name_classes(part, *source.class_names);
  return part;
}

}  // namespace convnet
