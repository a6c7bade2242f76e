#include "predict/input.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "convnet/core/error.h"
#include "data/conform.h"
#include "predict/fit.h"
#include "predict/handwriting/blobs.h"

namespace convnet {

namespace {

constexpr int largest_scene_side = 4096;

Image as_in_training(const Image& picture, const Model& model) {
  return conform(picture, model.architecture.input(), model.preparation.fit);
}

/// Judged by what the network would see, so a file's size or format plays no part. The margins are
/// wide, since the training pictures' spread was measured on few of them.
bool is_like_training(const Image& seen, const Framing& framing) {
  const Extent extent = seen.shape.extent();
  const Plane ink = ink_of(seen.shape, seen.pixels, framing);
  if (plain_border(ink) < 0.4F) return false;
  const InkMeasures found = measure_ink(ink);
  if (found.box.empty()) return true;
  // Reducing makes a thin line faint. That says nothing where the training pictures are faint too.
  if (found.peak < 0.4F && std::abs(framing.ink - framing.background) > 230) return false;
  const float pixel = 1.0F / std::min({extent.height, extent.width, 28});
  const float size = relative_size(found, extent);
  const float leeway = 1.5F * framing.size_spread + 2 * pixel;
  // A faint stroke can drop out of the box, so a figure may seem much smaller than it is.
  return size <= framing.ink_size + leeway &&
         size >= std::min(framing.ink_size - leeway, 0.55F * framing.ink_size) &&
         centre_offset(found, extent, framing) <= 2 * framing.centre_spread + 0.7F * pixel;
}

}  // namespace

Image input_bytes(RawImage raw, const Model& model) {
  // Loading brightens a set of pictures that hold only 0 and 1. A photograph is not of that kind,
  // and a model file of version 1 does not say whether its pictures were.
  const Preparation& own = model.preparation;
  const Preparation binary{.range = PixelRange{0, 1}, .fit = own.fit, .range_is_for_bytes = true};
  if (own != binary && (own.range || !model.framing.has_figures())) {
    return to_bytes(std::move(raw), own);
  }
  const bool is_binary = std::ranges::max(raw.image.pixels) <= 1;
  return to_bytes(std::move(raw), is_binary ? binary : Preparation{});
}

void check_fitting(const Model& model, Fitting fitting) {
  if (fitting != Fitting::always || model.framing.has_figures()) return;
  throw InputError(
      "--fit needs a model of grey figures on a plain background, but this one's training "
      "pictures are in colour or have no such background");
}

NetworkInput network_input(const Image& picture, const Model& model, Fitting fitting) {
  check_fitting(model, fitting);
  if (fitting != Fitting::always) {
    Image seen = as_in_training(picture, model);
    if (fitting == Fitting::never || !is_pen(model.framing) ||
        is_like_training(seen, model.framing)) {
      return {std::move(seen)};
    }
  }
  return {fit_figure(picture, model.architecture.input(), model.framing), true};
}

NetworkInput scene_input(const Image& picture, const Model& model, Fitting fitting) {
  check_fitting(model, fitting);
  const Shape shape = model.architecture.input();
  const Framing& framing = model.framing;
  const double most =
      std::min(4.0, 1.0 * largest_scene_side / std::max(picture.shape.height, picture.shape.width));
  const auto resized = [&](double scale) {
    const Extent size = scaled(picture.shape.extent(), scale);
    return NetworkInput{conform(picture, {shape.channels, size.height, size.width}), false, scale};
  };
  if (fitting != Fitting::always) {
    NetworkInput plain = resized(std::min(1.0, most));
    if (fitting == Fitting::never || !framing.has_figures()) return plain;
    const Plane ink = ink_of(plain.picture.shape, plain.picture.pixels, framing);
    // 0 unless there are figures on the training pictures' background.
    const float size = plain_border(ink) > 0.7F
                           ? usual_blob_size(find_blobs(ink, 1)) / figure_size(shape, framing)
                           : 0;
    if (std::abs(size - 1) <= 0.2F) return plain;
    if (!is_pen(framing)) return size > 0 ? resized(std::min(plain.scale / size, most)) : plain;
  }
  auto [fitted, scale] = fit_scene(picture, shape, framing, most);
  return {std::move(fitted), true, scale};
}

PictureSet::PictureSet(Index count, FunctionRef<Image(Index)> read, const Model& model,
                       Team& team) {
  if (count < 20 || !is_pen(model.framing)) return;
  std::vector<Extent> sizes(std::min<Index>(count, 200));
  std::atomic<Index> strays = 0;
  const auto too_many = [&] { return 5 * strays > std::ssize(sizes); };
  team.for_each(std::ssize(sizes), [&](Index at, int /*worker*/) {
    try {
      if (too_many()) return;
      const Image picture = read(at * count / std::ssize(sizes));
      if (is_like_training(as_in_training(picture, model), model.framing)) {
        sizes[at] = picture.shape.extent();
      }
    } catch (const InputError&) {
      sizes[at] = {};  // reported when its turn comes
    }
    strays += sizes[at] == Extent{} ? 1 : 0;
  });
  familiar_ = !too_many();
  std::erase(sizes, Extent{});
  if (familiar_ && std::ranges::count(sizes, sizes.front()) == std::ssize(sizes)) {
    size_ = sizes.front();
  }
}

Fitting PictureSet::fitting_for(const Image& member) const {
  const Extent size = member.shape.extent();
  return familiar_ && size_.value_or(size) == size ? Fitting::never : Fitting::automatic;
}

}  // namespace convnet
