#include "predict/fit.h"

#include <cmath>

#include "data/conform.h"
#include "predict/handwriting/morphology.h"
#include "predict/handwriting/writing.h"

namespace convnet {

namespace {

/// Enough for a figure that will end up a few dozen pixels tall.
constexpr int figure_search_side = 320;
constexpr int scene_search_side = 1280;

/// A figure that is small in a large picture is looked at again, closer.
Writing find_figure(const Image& picture) {
  Writing writing = find_writing(picture, figure_search_side);
  const Box box = writing.box();
  if (box.empty() || box.longer_side() >= 48) return writing;
  const double scale = 1.0 * picture.shape.width / writing.ink.width;
  if (scale < 1.5) return writing;
  const int margin = box.longer_side() / 2 + 4;
  const auto place = [&](int at, int end) { return std::clamp<int>(at * scale, 0, end); };
  const auto [channels, height, width] = picture.shape;
  const Box around{place(box.top - margin, height), place(box.left - margin, width),
                   place(box.bottom + margin, height), place(box.right + margin, width)};
  if (around.empty() || around.width() <= 0) return writing;
  Writing closer = find_writing(
      cut_out(picture, {around.top, around.left}, {around.height(), around.width()}, 0),
      figure_search_side);
  return closer.figure.empty() ? writing : closer;
}

/// The ink of these blobs alone, from 0 to 1, within `box` and magnified by `scale`.
Plane isolate(const Writing& writing, const std::vector<Blob>& blobs, Box box, double scale,
              const Framing& framing) {
  const bool pen = is_pen(framing);
  Plane ink = writing.ink;
  const Plane mask = blob_mask(blobs, ink.extent(), pen ? 1 : box.longer_side() / 16 + 1);
  for (std::size_t at = 0; at < ink.values.size(); ++at) {
    ink.values[at] *= mask.values[at] / writing.level;
  }
  const Extent size{static_cast<int>(std::ceil(box.height() * scale)),
                    static_cast<int>(std::ceil(box.width() * scale))};
  ink =
      resample(ink, {1.0 * box.top, 1.0 * box.left, size.height / scale, size.width / scale}, size);
  // A pen presses unevenly, but what it wrote is ink all the same.
  for (float& value : ink.values) {
    value = std::clamp(pen ? (value - 0.15F) / 0.4F : value, 0.0F, 1.0F);
  }
  return ink;
}

/// How far the strokes of figures `size` pixels large must grow to be as bold as the training
/// pictures'. A little less, as closing a loop costs more than a thin stroke does.
float missing_radius(const Plane& ink, float size, const Framing& framing) {
  if (!is_pen(framing)) return 0;
  const float share = 0.9F * framing.stroke;
  return std::max(0.0F, (share * size - measure_ink(ink).stroke) / (2 * (1 - share)));
}

Image paint(const Plane& ink, int channels, const Framing& framing) {
  Image picture{{channels, ink.height, ink.width}};
  for (const float value : ink.values) {
    picture.pixels.insert(picture.pixels.end(), channels,
                          nearest_byte(std::lerp(framing.background, framing.ink, value)));
  }
  return picture;
}

Plane place(const Plane& ink, Extent extent, const Framing& framing) {
  const InkMeasures found = measure_ink(ink);
  if (found.box.empty()) return Plane(extent);
  const double step = relative_size(found, extent) / framing.ink_size;
  const double height = extent.height * step;
  const double width = extent.width * step;
  // A lopsided figure is moved off centre rather than cut.
  const auto start = [](double wanted, double length, int first, int last) {
    return std::min<double>(std::max(wanted, last - length), first);
  };
  const bool by_mass = framing.by_mass != 0;
  const Box& box = found.box;
  return resample(
      ink,
      {start(found.centre_row(by_mass) - framing.centre_row * height, height, box.top, box.bottom),
       start(found.centre_column(by_mass) - framing.centre_column * width, width, box.left,
             box.right),
       height, width},
      extent);
}

}  // namespace

float figure_size(Shape shape, const Framing& framing) {
  return framing.ink_size * std::max(shape.height, shape.width);
}

Image fit_figure(const Image& picture, Shape shape, const Framing& framing) {
  const Writing writing = find_figure(picture);
  if (writing.figure.empty()) return paint(Plane(shape.extent()), shape.channels, framing);

  const int size = writing.box().longer_side();
  // Strokes are thickened before they are reduced, at a size where fractions of a pixel show.
  const double scale = std::max(1.0, 100.0 / size);
  const Plane ink = isolate(writing, writing.figure, writing.box().grown(2), scale, framing);
  const Plane bold = thicken(ink, missing_radius(ink, size * scale, framing));
  return paint(place(bold, shape.extent(), framing), shape.channels, framing);
}

Scene fit_scene(const Image& picture, Shape shape, const Framing& framing, double largest_scale) {
  const Extent original = picture.shape.extent();
  const Writing writing = find_writing(picture, scene_search_side);
  if (writing.figure.empty()) {
    const double scale = std::min(1.0, largest_scale);
    return {paint(Plane(scaled(original, scale)), shape.channels, framing), scale};
  }
  const std::vector<Blob> blobs = find_blobs(writing.ink, writing.level);
  const float size = usual_blob_size(blobs);
  Plane ink = isolate(writing, blobs, {0, 0, writing.ink.height, writing.ink.width}, 1, framing);
  const float radius = std::min(missing_radius(ink, size, framing), 16.0F);
  const double margin = std::ceil(radius);
  const double scale = std::min<double>(
      figure_size(shape, framing) / (size + 2 * radius) * ink.width / original.width,
      largest_scale);
  ink = resample(thicken(ink, radius), {margin, margin, 1.0 * ink.height, 1.0 * ink.width},
                 scaled(original, scale));
  return {paint(ink, shape.channels, framing), scale};
}

}  // namespace convnet
