#pragma once

#include <filesystem>
#include <utility>

#include "sweep/summary.h"

namespace convnet::report {

/// Where a sweep's page may link to. Paths start from its folder, and are empty if there is no
/// page.
class RunPages {
 public:
  explicit RunPages(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path of(const ArmSummary& arm, const SeedResult& run) const;
  /// Its first run's, as to choose among them would flatter the arm.
  std::filesystem::path of(const ArmSummary& arm) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace convnet::report
