#include "train/warps.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/random.h"

namespace convnet {

Warp draw_warp(const Augmentation& augmentation, Extent picture, std::uint64_t seed,
               std::uint32_t epoch, std::uint32_t sample) {
  Random random(seed, Purpose::augment, epoch, sample);
  constexpr float radians = std::numbers::pi_v<float> / 180;
  const auto up_to = [&](float limit) { return random.uniform(-limit, limit); };
  const auto shift = [&] {
    if (!augmentation.whole_pixels) return up_to(augmentation.translate);
    const float most = std::floor(augmentation.translate);
    return std::min(std::floor(random.uniform(-most, most + 1)), most);
  };
  const float right = shift();
  const float down = shift();
  const float angle = up_to(augmentation.rotate * radians);
  const float zoom = 1 + up_to(augmentation.scale);
  const float slant = std::tan(up_to(augmentation.shear * radians));
  bool flips = random.uniform() < 0.5F;
  // One coin for each sample, the same in every epoch, chooses the odd epochs or the even ones.
  if (augmentation.alternate_flips) {
    flips = (Random(seed, Purpose::augment, 0, sample).bits() ^ epoch) % 2 == 1;
  }
  const float mirror = flips && augmentation.flip ? -1 : 1;

  // The picture is mirrored, sheared, scaled, turned and then moved. This is the inverse of that.
  const float cosine = std::cos(angle) / zoom;
  const float sine = std::sin(angle) / zoom;
  Warp warp{{mirror * (cosine + slant * sine), mirror * (sine - slant * cosine), 0},
            {-sine, cosine, 0}};
  for (auto* from : {&warp.x_from, &warp.y_from}) {
    (*from)[2] = -(*from)[0] * right - (*from)[1] * down;
  }

  warp.erased_side = augmentation.cutout;
  warp.erased_corner = {static_cast<int>(random.below(picture.height)) - augmentation.cutout / 2,
                        static_cast<int>(random.below(picture.width)) - augmentation.cutout / 2};
  warp.reflects = augmentation.edges == Edges::reflect;
  warp.brightness += up_to(augmentation.brightness);
  warp.contrast += up_to(augmentation.contrast);
  warp.saturation += up_to(augmentation.saturation);
  return warp;
}

}  // namespace convnet
