#include "train/run_folder.h"

#include <chrono>
#include <utility>

#include "convnet/model/model_file.h"
#include "eval/evaluation_json.h"
#include "train/continuation.h"
#include "train/record_text.h"

namespace convnet {
namespace {

/// Seconds. Epochs shorter than the first would otherwise spend more on saving than on training.
constexpr double shortest_checkpoint_gap = 0.05;
constexpr double relaxed_checkpoint_gap = 10;

/// A killed writer leaves its draft, and on a full disk that room is needed.
void remove_drafts(const std::filesystem::path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') && name.ends_with(".part")) remove(entry.path());
  }
}

}  // namespace

RunFolder::RunFolder(const Config& config, const RunData& data, const RunOptions& options)
    : data_(data),
      options_(options),
      config_(with_pinned_paths(config, data)),
      path_(options.folder),
      survives_(options.checkpoint_every_epoch ? Survives::power : Survives::process),
      next_checkpoint_at_(options.checkpoint_every_epoch ? 0 : relaxed_checkpoint_gap) {
  if (!options.resume || !holds_run(path_)) return;
  lock();
  inspect();
}

void RunFolder::lock() {
  lock_ = FolderLock::try_lock(path_);
  if (!lock_) throw FolderInUse("another process is running in {}", path_.string());
}

void RunFolder::inspect() {
  std::optional<RunRecord> record = read_record(path_);
  if (const auto file = path_ / checkpoint_file_name; exists(file)) {
    checkpoint_ = read_checkpoint(file);
    check_unchanged(path_, ConfigText::parse(checkpoint_->config, file.string()).resolve(),
                    &checkpoint_->record, config_, data_);
  } else {
    check_unchanged(path_, ConfigText::load(path_).resolve(), record ? &*record : nullptr, config_,
                    data_);
  }
  if (record && record->finished()) finished_ = std::move(record);
  // Without a lock, a draft may be that of a process still at work.
  if (lock_ && lock_->exclusive()) remove_drafts(path_);
}

void RunFolder::begin() {
  const std::string text = to_text(config_);
  if (!lock_) {
    make_folder(path_);
    lock();
    // It began after the constructor looked.
    if (options_.resume && holds_run(path_)) {
      throw FolderInUse("another process has just run in {}", path_.string());
    }
    for (const std::filesystem::path& file : run_files(path_)) {
      if (!exists(file)) continue;
      // Alone, this very config is what a run leaves that was killed as it began.
      const std::string name = file.filename();
      if (name == config_file_name && read_file(file, max_config_bytes) == text) continue;
      throw InputError(
          "{} already holds a run (it has {}); choose another folder, or continue that "
          "run with --resume",
          path_.string(), name);
    }
    untrained_ = !holds_run(path_);
  }
  write_file(path_ / config_file_name, text);
}

bool RunFolder::wants_checkpoint() const {
  return clock_.seconds() >= next_checkpoint_at_ &&
         (!writer_.valid() ||
          writer_.wait_for(std::chrono::seconds(0)) == std::future_status::ready);
}

void RunFolder::save_checkpoint(Checkpoint checkpoint) {
  untrained_ = untrained_ && checkpoint.record.steps == 0;
  next_checkpoint_at_ =
      clock_.seconds() +
      (options_.checkpoint_every_epoch ? shortest_checkpoint_gap : relaxed_checkpoint_gap);
  write_later([this, checkpoint = std::move(checkpoint)]() mutable {
    write_checkpoint(checkpoint);
    write_record(checkpoint.record);
  });
}

void RunFolder::save_result(Model model, std::optional<Checkpoint> last) {
  untrained_ = false;
  write_later([this, model = std::move(model), last = std::move(last)]() mutable {
    if (last) write_checkpoint(*last);
    write_file(path_ / model_file_name, encode_safetensors(to_tensors(model)), survives_);
    if (!last) remove(path_ / checkpoint_file_name);
  });
}

void RunFolder::finish(const Run& run) {
  if (run.test) write_file(path_ / evaluation_file_name, evaluation_text(*run.test));
  if (run.validation) write_file(path_ / validation_file_name, evaluation_text(*run.validation));
  wait_for_writer();
  if (run.record.status == RunStatus::diverged) remove(path_ / model_file_name);
  write_record(run.record);
}

void RunFolder::discard_if_untrained() {
  if (!untrained_) return;
  if (writer_.valid()) writer_.wait();
  std::error_code ignored;
  for (const std::filesystem::path& file : run_files(path_)) remove(file, ignored);
}

void RunFolder::write_checkpoint(Checkpoint& checkpoint) {
  checkpoint.config = to_text(config_);
  // begin() did not wait for the disk.
  if (!std::exchange(config_is_safe_, true))
    write_file(path_ / config_file_name, checkpoint.config, survives_);
  write_file(path_ / checkpoint_file_name, encode_checkpoint(checkpoint), survives_);
}

void RunFolder::write_record(const RunRecord& record) const {
  write_file(path_ / metrics_file_name, metrics_csv(record));
  write_file(path_ / record_file_name, record_text(record));
}

void RunFolder::wait_for_writer() {
  if (writer_.valid()) writer_.get();
}

void RunFolder::write_later(std::function<void()> job) {
  wait_for_writer();
  // With nothing waiting for the disk, a thread would cost more than it hides.
  if (survives_ == Survives::process) return job();
  writer_ = std::async(std::launch::async, std::move(job));
}

}  // namespace convnet
