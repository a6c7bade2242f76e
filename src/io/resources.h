#pragma once

#include <filesystem>
#include <vector>

namespace convnet {

/// Takes the place of the first folder below, for a program that is no command. Call it before any
/// other thread reads the list.
void prefer_resource_folder(std::filesystem::path folder);

/// The folders that may hold the project's `experiments/` and `data/`, in the order to try them:
/// `share/convnet` beside the running command's `bin`, the checkout, the configured installation.
std::vector<std::filesystem::path> resource_folders();

}  // namespace convnet
