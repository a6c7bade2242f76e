#include "sweep/kept_runs.h"

#include <system_error>

#include <fmt/format.h>

#include "io/checksum.h"
#include "sweep/run_files.h"

namespace convnet {

std::string run_identity(Stage stage, Config config, const std::string& data_checksum) {
  // A run's config.cfg spells these out in full. The checksum stands for the first two.
  for (std::string* path : config.data.paths()) path->clear();
  config.data.subset.clear();
  std::error_code ignored;
  config.init_from = std::filesystem::canonical(config.init_from, ignored);
  return checksum(fmt::format("{} {}\n{}", to_string(stage), data_checksum, to_text(config)));
}

KeptRuns::KeptRuns(const std::filesystem::path& folder) {
  for (const Stage stage : {Stage::tune, Stage::confirm}) {
    const int depth = stage == Stage::tune ? 2 : 1;
    std::error_code error;
    std::filesystem::recursive_directory_iterator entry(folder / to_string(stage), error);
    for (; !error && entry != end(entry); entry.increment(error)) {
      if (entry.depth() < depth) continue;
      entry.disable_recursion_pending();
      // Without a record there is nothing to keep, and another shard may just be starting there.
      const auto record = entry->is_directory() ? intact_record(entry->path()) : std::nullopt;
      if (!record) continue;
      const auto config = intact_config(entry->path());
      identity_in_.emplace(entry->path().lexically_relative(folder),
                           config ? run_identity(stage, *config, record->data.checksum) : "");
    }
  }
  for (const auto& [run, identity] : identity_in_) folder_of_.emplace(identity, run);
}

std::string KeptRuns::folder_for(const std::string& identity, const std::string& usual) const {
  const auto occupant = identity_in_.find(usual);
  const bool taken = occupant != identity_in_.end();
  if (taken && occupant->second == identity) return usual;
  if (const auto kept = folder_of_.find(identity); kept != folder_of_.end()) return kept->second;
  return taken ? fmt::format("{}@{}", usual, identity) : usual;
}

}  // namespace convnet
