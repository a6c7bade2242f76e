#include "predict/handwriting/blobs.h"

#include <cmath>
#include <utility>

namespace convnet {

namespace {

/// Between the nearest points, found among a few hundred of each.
float gap_between(const Blob& first, const Blob& second) {
  int nearest = INT_MAX;
  for (std::size_t one = 0; one < first.spots.size(); one += 1 + first.spots.size() / 256) {
    for (std::size_t two = 0; two < second.spots.size(); two += 1 + second.spots.size() / 64) {
      const int down = first.spots[one].row - second.spots[two].row;
      const int across = first.spots[one].column - second.spots[two].column;
      nearest = std::min(nearest, down * down + across * across);
    }
  }
  return std::sqrt(nearest);
}

/// People aim at what they photograph, and a figure is a long stroke rather than a heavy blot.
float prominence(const Blob& blob, Extent picture) {
  const float down = (blob.box.top + blob.box.bottom) / (2.0F * picture.height) - 0.5F;
  const float across = (blob.box.left + blob.box.right) / (2.0F * picture.width) - 0.5F;
  const float trust = blob.is_surround() ? 0.05F : blob.on_border > 0 ? 0.4F : 1;
  return trust * (blob.outline - blob.on_border) * blob.mass / blob.spots.size() /
         (1 + 8 * (down * down + across * across));
}

}  // namespace

bool Blob::is_frame(Extent picture) const {
  // Two sides alone, as in an L or a 7, make no frame.
  if (3 * box.shorter_side() < std::min(picture.height, picture.width) ||
      outline < 2.5 * (box.height() + box.width())) {
    return false;
  }
  const Index near_rim = std::ranges::count_if(spots, [&](Spot spot) {
    return 10 * std::min(spot.row - box.top, box.bottom - 1 - spot.row) < box.height() ||
           10 * std::min(spot.column - box.left, box.right - 1 - spot.column) < box.width();
  });
  return near_rim > 0.95 * spots.size();
}

bool Blob::is_dot() const { return spots.size() > 0.5 * box.longer_side() * box.longer_side(); }

float ink_level(const Plane& ink) {
  const float faintest = std::ranges::max(ink.values) / 16;
  std::vector<float> marks;
  std::ranges::copy_if(ink.values, std::back_inserter(marks),
                       [&](float it) { return it > faintest; });
  const double stray = std::min(ink.longer_side() / 4.0 / (marks.size() + 1), 0.25);
  return quantile(std::move(marks), 1 - stray);
}

std::vector<Blob> find_blobs(const Plane& ink, float level) {
  const float faded = 0.3F * level;
  std::vector<Blob> blobs;
  std::vector<std::uint8_t> seen(ink.values.size());
  for (Index start = 0; level > 0 && start < std::ssize(seen); ++start) {
    if (ink.values[start] < 0.48F * level || seen[start] != 0) continue;
    seen[start] = 1;
    Blob blob{{{static_cast<int>(start / ink.width), static_cast<int>(start % ink.width)}}};
    for (std::size_t next = 0; next < blob.spots.size(); ++next) {
      const auto [row, column] = blob.spots[next];
      blob.box.add(row, column);
      blob.mass += ink.at(row, column);
      for (int y = row - 1; y <= row + 1; ++y) {
        for (int x = column - 1; x <= column + 1; ++x) {
          if (ink.at_or_zero(y, x) >= faded) {
            if (std::exchange(seen[Index{y} * ink.width + x], 1) == 0) blob.spots.push_back({y, x});
          } else if (y == row || x == column) {
            ++blob.outline;
            blob.on_border += y < 0 || x < 0 || y == ink.height || x == ink.width ? 1 : 0;
          }
        }
      }
    }
    // A rim reaches a corner. A line along the border that ends before both is a stroke.
    const Box& box = blob.box;
    const bool cornered =
        (box.top == 0 || box.bottom == ink.height) && (box.left == 0 || box.right == ink.width);
    const bool line = box.shorter_side() < std::min(box.longer_side() / 4, ink.longer_side() / 12);
    if (blob.is_surround() && line && !cornered) blob.on_border = 0;
    blobs.push_back(std::move(blob));
  }
  return blobs;
}

std::vector<Blob> main_group(std::vector<Blob> blobs, Extent picture) {
  if (blobs.empty()) return {};
  std::ranges::stable_sort(blobs, std::greater(),
                           [&](const Blob& it) { return prominence(it, picture); });
  blobs.resize(std::min<std::size_t>(blobs.size(), 48));
  Box box = blobs.front().box;
  const float main_mass = blobs.front().mass;
  const bool cropped = blobs.front().on_border > 0;
  std::vector<float> gaps(blobs.size(), INFINITY);
  std::size_t joined = 1;
  for (std::size_t latest = 0; latest < joined; ++latest) {
    for (std::size_t at = joined; at < blobs.size(); ++at) {
      const Blob& blob = blobs[at];
      gaps[at] = std::min(gaps[at], gap_between(blobs[latest], blob));
      // The heavier a blob, the further away it may lie; one that the border cuts is a neighbour.
      const float share = std::min(blob.mass / main_mass, 1.0F);
      const float reach =
          blob.on_border > 0 && !cropped ? 0.04F : std::min(0.06F + 3 * share, 0.45F);
      if (share < (blob.is_dot() && gaps[at] > 3 ? 0.07F : 0.015F) ||
          gaps[at] > 1.5F + reach * box.longer_side()) {
        continue;
      }
      box.add(blob.box);
      std::swap(blobs[at], blobs[joined]);
      std::swap(gaps[at], gaps[joined++]);
    }
  }
  blobs.resize(joined);
  return blobs;
}

float usual_blob_size(const std::vector<Blob>& blobs) {
  float heaviest = 0;
  for (const Blob& blob : blobs) heaviest = std::max(heaviest, blob.mass);
  std::vector<float> sizes;
  for (const Blob& blob : blobs) {
    if (5 * blob.mass > heaviest) sizes.push_back(blob.box.longer_side());
  }
  return quantile(sizes, 0.5);
}

Plane blob_mask(const std::vector<Blob>& blobs, Extent picture, int halo) {
  Plane mask(picture);
  for (const Blob& blob : blobs) {
    for (const auto [row, column] : blob.spots) {
      const int left = std::max(column - halo, 0);
      const int right = std::min(column + halo + 1, picture.width);
      for (int y = std::max(row - halo, 0); y < std::min(row + halo + 1, picture.height); ++y) {
        std::fill_n(&mask.at(y, left), right - left, 1);
      }
    }
  }
  return mask;
}

}  // namespace convnet
