#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "report/comparison/found_runs.h"

namespace convnet::report {

/// It stands near the start of every such page, and of no other.
constexpr std::string_view comparison_title = "Runs compared · convnet";

/// The runs' settings and results in one table, and their curves laid over one another. Links start
/// from `folder`, a canonical path.
std::string comparison_page(Found found, const std::filesystem::path& folder);

}  // namespace convnet::report
