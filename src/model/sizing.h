#pragma once

#include <string_view>

#include "convnet/core/error.h"
#include "convnet/model/architecture.h"

namespace convnet {

/// The layers do not suit the size of the pictures.
class ShapeMisfit : public InputError {
 public:
  using InputError::InputError;
};

/// The largest kernel that fits the layer's padded input.
Extent largest_kernel(const Layer& layer);

/// Sets the sides of `layer.output` from the rest. Refuses, starting with `name`, a kernel that
/// does not fit and sizes past the limits.
void size_layer(Layer& layer, std::string_view name);

/// Refuses more parameters than the limit.
void check_parameter_limit(const Architecture& architecture, std::string_view name);

}  // namespace convnet
