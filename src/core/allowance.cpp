#include "core/allowance.h"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <utility>
#include <vector>

namespace convnet {
namespace {

/// The folders of this process's groups for a controller. Every ancestor's limits apply too.
std::vector<std::filesystem::path> control_groups(const std::filesystem::path& root,
                                                  const std::string& controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string name;
  const std::string listed = "," + controller + ",";
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, name)) {
    const bool version_1 = ("," + controllers + ",").contains(listed);
    if (!version_1 && !controllers.empty()) continue;
    std::filesystem::path group = root / "sys/fs/cgroup" / (version_1 ? controller : "");
    for (const auto& part : std::filesystem::path(name)) {
      folders.push_back(group /= part.relative_path());
    }
  }
  return folders;
}

/// The number that a file starts with, or that follows the word `key` at the start of a line. No
/// limit reads as "max" in version 2, which is no number.
std::optional<Index> number_in_file(const std::filesystem::path& file, std::string_view key = "") {
  std::ifstream lines(file);
  for (std::string word; !key.empty() && lines >> word && word != key;) std::getline(lines, word);
  Index number = 0;
  return lines >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<int> cpu_quota(const std::filesystem::path& root) {
  std::optional<int> tightest;
  for (const std::filesystem::path& group : control_groups(root, "cpu")) {
    // No limit reads as "max" in version 2, which fails to parse, and as -1 in version 1.
    Index quota = 0;
    Index period = 0;
    std::ifstream(group / "cpu.max") >> quota >> period;
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
    if (quota <= 0 || period <= 0) continue;
    const auto processors = static_cast<int>(ceil_div(quota, period));
    tightest = std::min(processors, tightest.value_or(processors));
  }
  return tightest;
}

Index available_memory(const std::filesystem::path& root) {
  constexpr Index kibibyte = 1024;
  constexpr Index unlimited = std::numeric_limits<Index>::max() / kibibyte;
  Index room =
      kibibyte * number_in_file(root / "proc/meminfo", "MemAvailable:").value_or(unlimited);

  // Cached files count against a group too, but they give way.
  for (const std::filesystem::path& group : control_groups(root, "memory")) {
    for (const auto& [limit, held] :
         {std::pair{"memory.max", "anon"}, {"memory.limit_in_bytes", "total_rss"}}) {
      if (const auto bytes = number_in_file(group / limit)) {
        room = std::min(room, *bytes - number_in_file(group / "memory.stat", held).value_or(0));
      }
    }
  }
  for (const auto& [resource, held] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= rlim_t{unlimited}) continue;
    const Index used = kibibyte * number_in_file(root / "proc/self/status", held).value_or(0);
    room = std::min(room, static_cast<Index>(limit.rlim_cur) - used);
  }
  return std::max<Index>(room, 0);
}

}  // namespace convnet
