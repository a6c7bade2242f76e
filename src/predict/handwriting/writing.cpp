#include "predict/handwriting/writing.h"

#include <array>
#include <cmath>
#include <optional>

#include "data/conform.h"
#include "predict/handwriting/morphology.h"
#include "predict/handwriting/ruling.h"

namespace convnet {

namespace {

/// In bytes. Below this, a picture counts as blank.
constexpr float faintest_ink = 8;

float variance_of(const Plane& plane) {
  double sum = 0;
  double squares = 0;
  for (const double value : plane.values) {
    sum += value;
    squares += value * value;
  }
  return (squares - sum * sum / plane.values.size()) / plane.values.size();
}

/// Brightness, unless ink and paper differ in little but colour. Not rounded to bytes, because
/// reducing makes thin strokes faint.
Plane grey_of(const Image& picture, int side) {
  const auto [channels, height, width] = picture.shape;
  if (picture.has_alpha()) return grey_of(conform(picture, {channels - 1, height, width}), side);
  const Extent size = scaled({height, width}, std::min(1.0, 1.0 * side / std::max(height, width)));
  const auto reduced = [&](int channel) {
    return resample(picture, channel, whole_window(picture.shape.extent()), size);
  };
  if (channels != 3) return reduced(0);
  const std::vector colours{reduced(0), reduced(1), reduced(2)};
  Plane grey(size);
  for (Index at = 0; at < size.area(); ++at) {
    grey.values[at] = 0.299F * colours[0].values[at] + 0.587F * colours[1].values[at] +
                      0.114F * colours[2].values[at];
  }
  const Plane& richest = *std::ranges::max_element(colours, {}, variance_of);
  return variance_of(richest) > 9 * variance_of(grey) ? richest : grey;
}

/// Whether more than `margin` pixels lie between the figure and the picture's border.
bool stands_clear(const Writing& writing, int margin) {
  const Box box = writing.box().grown(margin);
  return box.top > 0 && box.left > 0 && box.bottom < writing.ink.height &&
         box.right < writing.ink.width;
}

/// Clutter may be much darker than the writing, so the level is judged again once it is gone. What
/// looked like clutter stays if nothing else is there: it is then a tightly cropped figure.
Writing without_clutter(Plane marks, float noise) {
  const Extent extent = marks.extent();
  std::optional<Writing> first;
  for (int round = 0;; ++round) {
    const float level = ink_level(marks);
    if (first && level < std::max({0.15F * first->level, 5 * noise, 2 * faintest_ink})) break;
    std::vector<Blob> blobs = find_blobs(marks, level);
    Writing writing{marks, level, main_group(blobs, extent)};
    const bool only_dots = std::ranges::all_of(blobs, [&](const Blob& blob) {
      return blob.is_dot() && 6 * blob.box.longer_side() < marks.longer_side();
    });
    std::erase_if(blobs, [&](const Blob& blob) {
      return !only_dots && !blob.is_surround() && !blob.is_frame(extent);
    });
    if (blobs.empty() || round == 3) {
      const bool plausible = !writing.figure.empty() && stands_clear(writing, 0) &&
                             20 * writing.box().longer_side() > marks.longer_side();
      if (!first || plausible) return writing;
      break;
    }
    if (!first) first = std::move(writing);
    const Plane clutter = blob_mask(blobs, extent, 1 + marks.longer_side() / 128);
    for (Index at = 0; at < extent.area(); ++at) marks.values[at] *= 1 - clutter.values[at];
  }
  return std::move(*first);
}

/// How much of the picture's real edges the figure's outline follows, less its outline elsewhere.
/// Under a wrong guess the "figure" is paper or shadow, and is bounded mostly by the guess itself.
float outline_support(const Writing& writing, const Plane& grey, float noise) {
  const Plane mask = blob_mask(writing.figure, grey.extent(), 0);
  const int reach = 1 + grey.longer_side() / 200;
  const auto grey_at = [&](int row, int column) {
    return grey.at(std::clamp(row, 0, grey.height - 1), std::clamp(column, 0, grey.width - 1));
  };
  float support = 0;
  for (const Blob& blob : writing.figure) {
    float own = 0;
    for (const auto [row, column] : blob.spots) {
      for (const auto [down, across] : {Spot{0, 1}, Spot{1, 0}, Spot{0, -1}, Spot{-1, 0}}) {
        if (mask.at_or_zero(row + down, column + across) > 0) continue;
        float darkest = grey.at(row, column);
        for (int step = 1; step <= reach; ++step) {
          darkest = std::min(darkest, grey_at(row - step * down, column - step * across));
        }
        const bool inside = grey_at(row + down, column + across) != grey.at(row, column);
        const float paper =
            std::max(grey_at(row + down, column + across),
                     grey_at(row + (reach + 1) * down, column + (reach + 1) * across));
        own += (inside ? std::min(paper - darkest, writing.level) : 0) - 0.35F * writing.level -
               2 * noise;
      }
    }
    support += blob.is_surround() && own > 0 ? own / 10 : own;
  }
  return support;
}

/// How many pixels around the figure are lighter than ink for each that is as dark. Ink is the
/// rarer: the gaps in a bold figure, or a sheet on a table, have a fine outline too, but fail here.
float paper_odds(const Writing& writing, const Plane& grey) {
  std::vector<float> levels;
  for (const auto [row, column] : writing.figure.front().spots) {
    levels.push_back(grey.at(row, column));
  }
  const float ink = quantile(std::move(levels), 0.25) + writing.level / 2;
  const Box box = writing.box().grown(writing.box().longer_side() / 4);
  std::array<float, 2> counts{1, 1};
  for (int row = std::max(box.top, 0); row < std::min(box.bottom, grey.height); ++row) {
    for (int column = std::max(box.left, 0); column < std::min(box.right, grey.width); ++column) {
      ++counts[grey.at(row, column) > ink ? 1 : 0];
    }
  }
  return std::min(counts[1] / counts[0], 25.0F);
}

/// Tries thin, middling and very bold strokes.
Writing read_dark_strokes(const Plane& grey) {
  Writing best;
  for (const float share : {0.5F, 0.2F, 0.07F}) {
    Plane marks = marks_below_paper(grey, std::max<int>(5, share * grey.longer_side()));
    const float noise = remove_noise_floor(marks);
    Writing writing = without_clutter(std::move(marks), noise);
    if (writing.level < faintest_ink || writing.figure.empty()) continue;
    // A narrower window has to be clearly better: it may hollow out the boldest places.
    writing.support = outline_support(writing, grey, noise) * (1 + share / 5);
    if (writing.support > best.support) best = std::move(writing);
  }
  if (best.support > 0) best.support *= paper_odds(best, grey);
  return best;
}

Writing read_dark_writing(const Plane& grey) {
  Plane unruled = grey;
  if (const float ruling = erase_ruling(unruled); ruling > 0) {
    // A figure that fills its picture has strokes from side to side too, as dark as the rest.
    Writing writing = read_dark_strokes(unruled);
    const bool ruled =
        ruling < 0.7F * writing.level || stands_clear(writing, grey.longer_side() / 16);
    if (ruled && !writing.figure.empty()) return writing;
  }
  return read_dark_strokes(grey);
}

}  // namespace

Box Writing::box() const {
  Box box;
  for (const Blob& blob : figure) box.add(blob.box);
  return box;
}

Writing find_writing(const Image& picture, int side) {
  const Plane grey = without_grain(grey_of(picture, side));
  Writing dark = read_dark_writing(grey);
  Writing light = read_dark_writing(negated(grey));
  return std::move(light.support > dark.support ? light : dark);
}

}  // namespace convnet
