#include "sweep/ledger.h"

#include <chrono>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "convnet/core/error.h"
#include "io/file.h"
#include "sweep/growth.h"
#include "sweep/run_files.h"

namespace convnet {

bool holds_sweep(const std::filesystem::path& folder) {
  std::error_code ignored;
  return exists(folder / sweep_file_name, ignored);
}

Ledger::Ledger(const Design& design, std::filesystem::path folder)
    : design_(design), folder_(std::move(folder)), claimed_(inspect()) {
  if (fingerprint_.rearranged) kept_.emplace(folder_);
}

bool Ledger::inspect() {
  // sweep.json is written before all of these, so looking for it after them is free of races.
  for (const std::string_view name : {record_file_name,
                                      runs_file_name,
                                      summary_file_name,
                                      markdown_file_name,
                                      latex_file_name,
                                      report_file_name,
                                      resume_file_name,
                                      suspects_file_name,
                                      suspect_pictures_file_name,
                                      {"slurm"},
                                      to_string(Stage::tune),
                                      to_string(Stage::confirm)}) {
    std::error_code ignored;
    if (!exists(folder_ / name, ignored) || holds_sweep(folder_)) continue;
    throw InputError(
        "{} holds no sweep, yet has '{}', which one would overwrite; choose another "
        "folder with --out",
        folder_.string(), name);
  }
  const std::optional<Fingerprint> before = read_fingerprint(folder_);
  fingerprint_ = before ? grown_from(*before, design_, folder_) : design_.fingerprint();
  if (before && before->later != fingerprint_.later) growth_ = fingerprint_.later.back();
  return before && before->later == fingerprint_.later &&
         before->rearranged == fingerprint_.rearranged;
}

void Ledger::claim() {
  if (claimed_) return;
  make_folder(folder_);
  const FolderLock held = lock();
  if (!inspect()) {
    write_file(folder_ / sweep_file_name, fingerprint_text(fingerprint_), Survives::power);
  }
  claimed_ = true;
}

FolderLock Ledger::lock() const {
  while (true) {
    if (auto held = FolderLock::try_lock(folder_)) return std::move(*held);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

bool Ledger::has_locks() const {
  make_folder(folder_);
  const auto held = FolderLock::try_lock(folder_);
  return !held || held->exclusive();
}

std::string Ledger::identity_of(const Trial& trial) const {
  return run_identity(trial.stage, design_.config(trial), design_.data(trial).source->checksum);
}

std::vector<Trial> Ledger::placed(std::vector<Trial> trials) const {
  if (!kept_) return trials;
  for (Trial& trial : trials) trial.folder = kept_->folder_for(identity_of(trial), trial.folder);
  return trials;
}

const TrialResult* Ledger::result(const Trial& trial) {
  {
    const std::lock_guard guard(mutex_);
    const auto known = results_.find({trial.folder, trial.pause_after});
    if (known != results_.end()) return &known->second;
  }
  const std::filesystem::path run = folder_ / trial.folder;
  const auto record = intact_record(run);
  if (!record) return nullptr;
  if (const auto config = kept_ ? intact_config(run) : std::nullopt;
      config && run_identity(trial.stage, *config, record->data.checksum) != identity_of(trial)) {
    throw InputError(
        "{} has just been taken by a run of an earlier plan; let that sweep end, then give this "
        "command again",
        run.string());
  }
  return add(trial, *record);
}

const TrialResult* Ledger::add(const Trial& trial, const RunRecord& record) {
  std::optional<TrialResult> result = result_of(design_, trial, record, folder_ / trial.folder);
  if (!result) return nullptr;
  const std::lock_guard guard(mutex_);
  return &results_.emplace(std::pair(trial.folder, trial.pause_after), std::move(*result))
              .first->second;
}

}  // namespace convnet
