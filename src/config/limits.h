#pragma once

#include <cstddef>

#include "convnet/core/shape.h"

// What a config or a model file may ask for. Each is checked before anything is allocated.
namespace convnet {

/// With blocks and repeats spelled out.
constexpr int max_layers = 1000;
/// Of a layer's own name.
constexpr std::size_t max_name_bytes = 60;
constexpr int max_filters = 100'000;
/// For kernels, strides, paddings, dilations and the sides of a map.
constexpr int max_side = 32'768;
constexpr Index max_parameters = 250'000'000;
/// Numbers in one layer's input or output for one picture.
constexpr Index max_map_size = Index{1} << 28;
constexpr int max_batch_size = 1'000'000;
constexpr int max_epochs = 1'000'000;
constexpr int max_folds = 1000;

}  // namespace convnet
