#include "report/sweep/run_pages.h"

#include <string>

#include "sweep/grid.h"

namespace convnet::report {

std::filesystem::path RunPages::of(const ArmSummary& arm, const SeedResult& run) const {
  const std::filesystem::path page = std::filesystem::path(run.folder) / report_file_name;
  // A folder that spells out an arm's earlier name may spell out a full path.
  const std::string named = page.parent_path().parent_path().filename();
  const bool discreet = named == folder_name(arm.name) || !named.contains('@');
  return discreet && page.is_relative() && exists(folder_ / page) ? page : "";
}

std::filesystem::path RunPages::of(const ArmSummary& arm) const {
  return arm.runs.empty() ? "" : of(arm, arm.runs.front());
}

}  // namespace convnet::report
