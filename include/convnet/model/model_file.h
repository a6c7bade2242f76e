#pragma once

#include <filesystem>
#include <string_view>

#include "convnet/io/safetensors.h"
#include "convnet/model/model.h"

namespace convnet {

constexpr std::string_view model_file_name = "model.safetensors";

/// Atomic. Equal models give equal files.
void save_model(const std::filesystem::path& file, const Model& model);
/// Reads a model file, a checkpoint, or the model of a run folder.
Model load_model(const std::filesystem::path& file_or_run);

/// The model as its file holds it: tensors in PyTorch's names and order, the rest as metadata.
TensorFile to_tensors(const Model& model);
/// `name` starts messages.
Model model_from_tensors(const TensorFile& file, std::string_view name);
TensorFile read_tensors(const std::filesystem::path& file);

}  // namespace convnet
