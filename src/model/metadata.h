#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "convnet/io/safetensors.h"
#include "convnet/model/architecture.h"

namespace convnet {

// The JSON in a model file's metadata. `name` starts messages.

/// Refuses a file that lacks the key.
nlohmann::json metadata_json(const TensorFile& file, const std::string& key, std::string_view name);

nlohmann::json architecture_json(const Architecture& architecture);
/// Brings the architecture of format version 1, a plain stack of convolutions, up to date.
nlohmann::json stack_as_graph(nlohmann::json json);
Architecture architecture_from(const nlohmann::json& json, std::string_view name);

}  // namespace convnet
