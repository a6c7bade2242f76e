#pragma once

#include <nlohmann/json.hpp>

#include "io/json_form.h"

namespace convnet {

/// Gives an object the members that a newly made `T` has and it lacks, as one from an earlier
/// build may.
template <typename T>
void add_missing_members(nlohmann::json& json) {
  static const nlohmann::ordered_json fresh = write_json(T{});
  for (const auto& item : fresh.items()) json.emplace(item.key(), item.value());
}

}  // namespace convnet
