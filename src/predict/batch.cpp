#include "predict/batch.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "convnet/core/error.h"
#include "convnet/model/build.h"
#include "data/read/memory_parts.h"

namespace convnet {

namespace {

bool is_one_picture(std::span<const Index> sizes, Shape input) {
  // No picture is this narrow unless the model's are, so such an axis counts channels.
  constexpr Index most_channels = 4;
  switch (sizes.size()) {
    case 1:
      return true;
    case 2:
      return sizes[0] == input.height && sizes[1] == input.width;
    case 3:
      if (input.channels == 1 && sizes[1] == input.height && sizes[2] == input.width) return false;
      return (input.channels > 1 && (sizes[0] == input.channels || sizes[2] == input.channels)) ||
             (sizes[2] <= most_channels && std::min(sizes[0], sizes[1]) > most_channels &&
              input.width > most_channels);
    default:
      return false;
  }
}

/// Whether the reader would only hand these bytes back. For one picture, its finding that out takes
/// a tenth as long as a small network does.
bool is_prepared(const ArrayView& batch, const Model& model) {
  const Shape input = model.architecture.input();
  const std::array<Index, 3> sides{input.height, input.width, input.channels};
  const std::size_t rank = batch.sizes.size();
  if (batch.type != "|u1" || model.preparation.range != PixelRange{} || input.channels > 4 ||
      (rank != 4 && (rank != 3 || input.channels > 1)) || batch.strides.size() != rank ||
      !std::equal(batch.sizes.begin() + 1, batch.sizes.end(), sides.begin())) {
    return false;
  }
  Index stride = 1;
  for (std::size_t axis = rank; axis-- > 0; stride *= batch.sizes[axis]) {
    if (batch.sizes[axis] > 1 && batch.strides[axis] != stride) return false;
  }
  return true;
}

PreparedPictures prepare_each(Index count, FunctionRef<Image(Index)> read, const std::string& name,
                              const Model& model, Fitting fitting, Team& team) {
  PreparedPictures prepared{{.shape = model.architecture.input()}};
  Dataset& data = prepared.data;
  resize_dataset(data, count, name);
  const PictureSet set(fitting == Fitting::automatic ? count : 0, read, model, team);
  std::atomic<Index> fitted = 0;
  team.for_each(count, [&](Index at, int /*worker*/) {
    const Image picture = read(at);
    const NetworkInput seen = network_input(
        picture, model, fitting == Fitting::automatic ? set.fitting_for(picture) : fitting);
    std::ranges::copy(seen.picture.pixels, &data.pixels[at * data.shape.size()]);
    fitted += seen.fitted ? 1 : 0;
  });
  if (fitting == Fitting::automatic && fitted > 0) {
    prepared.notes.push_back(
        fmt::format("fitted {} of the {} pictures as handwriting, to match the training pictures",
                    fitted.load(), count));
  }
  return prepared;
}

}  // namespace

ArrayView as_batch(ArrayView array, Shape input) {
  const std::vector<Index>& sizes = array.sizes;
  if (is_one_picture(sizes, input) && sizes[0] > 0) {
    array.sizes.insert(array.sizes.begin(), 1);
    if (!array.strides.empty()) array.strides.insert(array.strides.begin(), 0);
  }
  if (sizes.size() == 2 && input.height > 1 && !shape_of_row(sizes[1], input.extent())) {
    throw InputError(
        "{} has rows of {} values, which make no square picture and none of the model's {}; give "
        "pictures of another size as N x H x W, even if there is only one",
        array.name, sizes[1], to_string(input));
  }
  return array;
}

PreparedPictures prepare_array(const ArrayView& batch, const Model& model, Fitting fitting,
                               Team& team) {
  check_fitting(model, fitting);
  const Shape input = model.architecture.input();
  if (!batch.sizes.empty() && batch.sizes.front() == 0) return {{.shape = input}};
  if (fitting == Fitting::never && is_prepared(batch, model)) {
    const auto* first = static_cast<const std::uint8_t*>(batch.first);
    return {{.shape = input, .borrowed = std::span(first, batch.sizes.front() * input.size())}};
  }
  DataRequest request{.preparation = model.preparation};
  request.fit = model.preparation.fit;
  // Fitting works from the picture at its own size.
  if (fitting == Fitting::never || batch.sizes.size() == 2) {
    request.size = input.extent();
    request.channels = input.channels;
  }
  RawPart part = read_in_memory(batch, request, team);
  if (fitting == Fitting::never) return {std::move(part.data), std::move(part.notes)};
  const auto read = [&](Index at) {
    const auto pixels = part.data.image(at);
    return Image{part.data.shape, {pixels.begin(), pixels.end()}};
  };
  PreparedPictures prepared =
      prepare_each(part.data.size(), read, batch.name, model, fitting, team);
  prepared.notes.insert(prepared.notes.begin(), part.notes.begin(), part.notes.end());
  return prepared;
}

PreparedPictures prepare_files(std::span<const std::string> files, const Model& model,
                               Fitting fitting, Team& team) {
  check_fitting(model, fitting);
  const auto read = [&](Index at) {
    return input_bytes(read_raw_image(Location{files[at]}), model);
  };
  return prepare_each(std::ssize(files), read, "the list of files", model, fitting, team);
}

void for_each_stretch(const Dataset& data, const Architecture& architecture,
                      FunctionRef<void(Index, std::span<const std::uint8_t>)> visit) {
  constexpr Index scorer_batch = 256;
  // About a tenth of a second on one core.
  constexpr Index multiply_adds_each = 4'000'000'000;
  constexpr Index most_batches = 16;
  const Index batch_work = scorer_batch * std::max<Index>(multiply_adds(architecture), 1);
  const Index stretch =
      scorer_batch * std::clamp<Index>(multiply_adds_each / batch_work, 1, most_batches);
  const Index size = data.shape.size();
  for (Index first = 0; first < data.size(); first += stretch) {
    visit(first, data.bytes().subspan(first * size, std::min(stretch, data.size() - first) * size));
  }
}

}  // namespace convnet
