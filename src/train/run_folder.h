#pragma once

#include <filesystem>
#include <functional>
#include <future>
#include <optional>

#include "convnet/train/run.h"
#include "core/stopwatch.h"
#include "io/file.h"
#include "io/folder_lock.h"
#include "train/checkpoint.h"

namespace convnet {

/// A run's files. Checkpoints and the model are encoded and written on another thread, so that
/// training never waits for the disk; a failure there is thrown by the next call.
class RunFolder {
 public:
  /// Refuses a folder that holds another run. Makes nothing yet, so that a run which is refused for
  /// other reasons leaves nothing behind.
  RunFolder(const Config& config, const RunData& data, const RunOptions& options);

  /// The folder's run, if it has nothing left to do.
  const std::optional<RunRecord>& finished() const { return finished_; }
  std::optional<Checkpoint> take_checkpoint() { return std::exchange(checkpoint_, std::nullopt); }

  /// Makes the folder and config.cfg.
  void begin();
  /// False while the last checkpoint is moments old or still being written.
  bool wants_checkpoint() const;
  /// Also brings metrics.csv and run.json up to date.
  void save_checkpoint(Checkpoint checkpoint);
  /// `last` is the checkpoint that goes with the model, if the run keeps them for every epoch.
  void save_result(Model model, std::optional<Checkpoint> last);
  /// Waits for the rest, then writes run.json last.
  void finish(const Run& run);
  /// Removes the files of a run that began here and has no step to lose.
  void discard_if_untrained();

 private:
  void lock();
  void inspect();
  void write_checkpoint(Checkpoint& checkpoint);
  void write_record(const RunRecord& record) const;
  void wait_for_writer();
  void write_later(std::function<void()> job);

  const RunData& data_;
  const RunOptions& options_;
  Config config_;
  std::filesystem::path path_;
  Survives survives_;
  std::optional<FolderLock> lock_;
  std::optional<RunRecord> finished_;
  std::optional<Checkpoint> checkpoint_;
  bool untrained_ = false;
  bool config_is_safe_ = false;
  Stopwatch clock_;
  double next_checkpoint_at_;
  // Last, so that it is joined before anything that it uses goes.
  std::future<void> writer_;
};

}  // namespace convnet
