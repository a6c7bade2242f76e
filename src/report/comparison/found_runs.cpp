#include "report/comparison/found_runs.h"

#include <algorithm>
#include <set>

#include "convnet/core/error.h"
#include "core/text.h"
#include "report/run/sections.h"
#include "sweep/catch_up.h"
#include "sweep/grid.h"
#include "sweep/wording.h"

namespace convnet::report {
namespace {

class FolderSearch {
 public:
  void look_in(const std::filesystem::path& folder, int depth) {
    if (!seen_.insert(canonical(folder)).second) return;
    if (holds_sweep(folder) || holds_run(folder)) {
      folders_.push_back(folder);
      if (std::ssize(folders_) <= most_compared_runs) return;
      throw InputError("{} is past the {} runs that one page compares; name fewer folders",
                       folder.string(), with_commas(most_compared_runs));
    }
    if (depth == deepest_search) return;
    std::set<std::filesystem::path> inside;
    for (const auto& entry : std::filesystem::directory_iterator(
             folder, std::filesystem::directory_options::skip_permission_denied)) {
      std::error_code broken_link;
      if (entry.is_directory(broken_link) && !entry.path().filename().native().starts_with('.')) {
        inside.insert(entry.path());
      }
    }
    for (const std::filesystem::path& next : inside) look_in(next, depth + 1);
  }

  const std::vector<std::filesystem::path>& folders() const { return folders_; }

 private:
  std::set<std::filesystem::path> seen_;
  std::vector<std::filesystem::path> folders_;
};

/// The shortest ends of the paths that tell them apart.
std::vector<std::string> names_of_folders(const std::vector<std::filesystem::path>& folders) {
  Axis paths{.key = "path"};
  for (const std::filesystem::path& folder : folders) {
    paths.values.push_back(absolute(folder).lexically_normal());
  }
  return without_full_paths(paths).values;
}

void read(FoundRun& run) {
  std::optional<RunRecord> record = read_record(run.folder);
  if (!record) throw InputError("it has no results yet");
  run.record = std::move(*record);
  for (EpochRecord& row : run.record.epochs) row.extra.clear();
  run.config = without_paths(ConfigText::load(run.folder).resolve(), run.record);
}

void read(FoundSweep& sweep) {
  Team alone(1);
  const Summary summary = current_summary(sweep.folder, alone);
  sweep.verdict = headline_of(summary).title;
  sweep.arms = std::ssize(summary.arms);
  sweep.runs = summary.runs_finished();
}

/// One damaged folder should not cost the page.
void read_each(auto& found, Team& team) {
  team.for_each(std::ssize(found), [&](Index index, int /*worker*/) {
    try {
      read(found[index]);
    } catch (const InputError& error) {
      found[index].fault = error.what();
    }
  });
}

}  // namespace

Found find_runs(std::span<const std::filesystem::path> folders, Team& team) {
  FolderSearch search;
  for (const std::filesystem::path& folder : folders) {
    FolderSearch alone;
    alone.look_in(folder, 0);
    if (alone.folders().empty()) {
      throw InputError("{} holds no run and no sweep: neither it nor a folder in it has {} or {}",
                       folder.string(), config_file_name, sweep_file_name);
    }
    for (const std::filesystem::path& one : alone.folders()) search.look_in(one, 0);
  }
  const std::vector<std::string> names = names_of_folders(search.folders());
  Found found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const FoundFolder one{search.folders()[i], names[i]};
    holds_sweep(one.folder) ? found.sweeps.push_back({one}) : found.runs.push_back({one});
  }
  read_each(found.runs, team);
  read_each(found.sweeps, team);
  return found;
}

}  // namespace convnet::report
