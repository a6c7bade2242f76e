#include "train/warps.h"

#include <cmath>
#include <numbers>

namespace convnet {

Warp draw_warp(const Augmentation& augmentation, Extent picture, Random random) {
  constexpr float radians = std::numbers::pi_v<float> / 180;
  const auto up_to = [&](float limit) { return random.uniform(-limit, limit); };
  const float right = up_to(augmentation.translate);
  const float down = up_to(augmentation.translate);
  const float angle = up_to(augmentation.rotate * radians);
  const float zoom = 1 + up_to(augmentation.scale);
  const float slant = std::tan(up_to(augmentation.shear * radians));
  const float mirror = random.uniform() < 0.5F && augmentation.flip ? -1 : 1;

  // The picture is mirrored, sheared, scaled, turned and then moved. This is the inverse of that.
  const float cosine = std::cos(angle) / zoom;
  const float sine = std::sin(angle) / zoom;
  Warp warp{{mirror * (cosine + slant * sine), mirror * (sine - slant * cosine), 0},
            {-sine, cosine, 0}};
  for (auto* from : {&warp.x_from, &warp.y_from})
    (*from)[2] = -(*from)[0] * right - (*from)[1] * down;

  warp.erased_side = augmentation.cutout;
  warp.erased_corner = {static_cast<int>(random.below(picture.height)) - augmentation.cutout / 2,
                        static_cast<int>(random.below(picture.width)) - augmentation.cutout / 2};
  return warp;
}

}  // namespace convnet
