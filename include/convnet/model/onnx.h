#pragma once

#include <string>

#include "convnet/model/model.h"

namespace convnet {

/// The bytes of an ONNX file, with normalisation built in and batch norm folded. It takes `pixels`,
/// N x C x H x W from 0 to 255, and gives `scores`, N x classes x rows x columns.
std::string to_onnx(const Model& model);

}  // namespace convnet
