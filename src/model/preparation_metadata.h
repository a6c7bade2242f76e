#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "convnet/core/preparation.h"
#include "convnet/io/safetensors.h"
#include "convnet/model/model.h"

// What a model file says of the pictures that it takes. `name` starts messages.
namespace convnet {

nlohmann::json preparation_json(const Preparation& preparation);
Preparation preparation_from(const nlohmann::json& json, std::string_view name);

/// How to do the same elsewhere, in sentences that follow one which gives the input's size.
std::string describe_preparation(const Preparation& preparation);

/// The model's preparation, framing and views.
void write_preparation(const Model& model, TensorFile& file);
void read_preparation(const TensorFile& file, std::string_view name, Model& model);

}  // namespace convnet
