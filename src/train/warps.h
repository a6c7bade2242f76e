#pragma once

#include <cstdint>

#include "convnet/config/recipe.h"
#include "core/warp.h"

namespace convnet {

/// One sample's augmentation. Every amount is drawn even when it is 0, so that changing one key
/// leaves the other draws as they were.
Warp draw_warp(const Augmentation& augmentation, Extent picture, std::uint64_t seed,
               std::uint32_t epoch, std::uint32_t sample);

}  // namespace convnet
