#pragma once

#include "convnet/core/random.h"
#include "convnet/core/warp.h"
#include "convnet/model/recipe.h"

namespace convnet {

/// One sample's augmentation. Every amount is drawn even when it is 0, so that changing one key
/// leaves the other draws as they were.
Warp draw_warp(const Augmentation& augmentation, Extent picture, Random random);

}  // namespace convnet
