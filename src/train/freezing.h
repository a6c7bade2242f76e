#pragma once

#include <vector>

#include "convnet/model/architecture.h"
#include "convnet/model/config.h"

namespace convnet {

/// Recipe::frozen for a network that was built from `config`. Refuses if nothing is left to train.
std::vector<bool> frozen_layers(const Config& config, const Architecture& architecture);

}  // namespace convnet
