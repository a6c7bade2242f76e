#include "core/cpu_quota.h"

#include <algorithm>
#include <fstream>
#include <string>

#include "convnet/core/shape.h"

namespace convnet {
namespace {

std::optional<int> quota_of_group(const std::filesystem::path& group) {
  // No limit reads as "max" in version 2, which fails to parse, and as -1 in version 1.
  Index quota = 0;
  Index period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(ceil_div(quota, period));
}

}  // namespace

std::optional<int> cpu_quota(const std::filesystem::path& root) {
  std::optional<int> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string name;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, name)) {
    const bool version_1 = ("," + controllers + ",").find(",cpu,") != std::string::npos;
    if (!version_1 && !controllers.empty()) continue;
    std::filesystem::path group = root / (version_1 ? "sys/fs/cgroup/cpu" : "sys/fs/cgroup");
    // Every ancestor's quota applies too.
    for (const auto& part : std::filesystem::path(name)) {
      group /= part.relative_path();
      if (const auto quota = quota_of_group(group)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
    }
  }
  return tightest;
}

}  // namespace convnet
