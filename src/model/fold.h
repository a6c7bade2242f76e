#pragma once

#include "convnet/model/model.h"

namespace convnet {

/// The layers as they are at inference: a bias in place of batch norm, and no dropout. Pooling has
/// no weights to fold into, and keeps its batch norm.
Architecture fold_batch_norm(const Architecture& architecture);

/// The model on those layers, with batch norm folded into the weights and biases.
Model fold_batch_norm(const Model& model);

/// Puts other weights for that model into the parameters of the folded one.
void fold_batch_norm(const Parameters& source, Parameters& folded);

}  // namespace convnet
