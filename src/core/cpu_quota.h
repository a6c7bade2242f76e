#pragma once

#include <filesystem>
#include <optional>

namespace convnet {

/// The tightest CPU quota on this process's control groups (version 1 or 2), rounded up to whole
/// processors. `root` is where /proc and /sys are.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace convnet
