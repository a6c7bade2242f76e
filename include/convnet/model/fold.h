#pragma once

#include "convnet/model/model.h"

namespace convnet {

/// The model as it is at inference, with batch norm folded into the weights and biases, and no
/// dropout.
Model fold_batch_norm(const Model& model);

}  // namespace convnet
