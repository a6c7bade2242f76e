#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/folder_lock.h"
#include "sweep/design.h"
#include "sweep/kept_runs.h"
#include "sweep/trial_result.h"

namespace convnet {

constexpr std::string_view runs_file_name = "runs.csv";
constexpr std::string_view markdown_file_name = "summary.md";
constexpr std::string_view latex_file_name = "summary.tex";

/// A sweep's folder: whose it is, and which runs have finished in it. Threads may share it.
class Ledger {
 public:
  /// Refuses a folder that holds a sweep which cannot grow into this one, or other files by the
  /// names that a sweep writes.
  Ledger(const Design& design, std::filesystem::path folder);

  const std::filesystem::path& folder() const { return folder_; }
  /// As in Summary, with what this plan changes.
  const std::vector<std::string>& later() const { return fingerprint_.later; }
  /// The last of those, if it is this plan's.
  const std::string& growth() const { return growth_; }
  /// Writes sweep.json, unless it is there and has nothing to add.
  void claim();
  /// Waits for the right to write the files at the top of the folder.
  FolderLock lock() const;
  /// Whether the folder's file system has locks. Makes the folder.
  bool has_locks() const;

  /// With the folders that their runs have, or are to have.
  std::vector<Trial> placed(std::vector<Trial> trials) const;

  /// Null until the trial has ended, in whichever process, and if its record is damaged. Valid as
  /// long as the ledger.
  const TrialResult* result(const Trial& trial);
  const TrialResult* add(const Trial& trial, const RunRecord& record);

 private:
  /// Sets the fingerprint, and returns whether the folder has it already.
  bool inspect();
  std::string identity_of(const Trial& trial) const;

  const Design& design_;
  std::filesystem::path folder_;
  Fingerprint fingerprint_;
  std::string growth_;
  bool claimed_;
  /// Only once the plan has been rearranged.
  std::optional<KeptRuns> kept_;
  std::mutex mutex_;
  /// By folder and pause.
  std::map<std::pair<std::string, int>, TrialResult> results_;
};

}  // namespace convnet
