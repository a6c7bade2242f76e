#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>

#include "convnet/core/error.h"
#include "convnet/core/team.h"
#include "convnet/model/config.h"
#include "convnet/model/model.h"
#include "convnet/train/evaluation.h"
#include "convnet/train/record.h"
#include "convnet/train/run_data.h"

namespace convnet {

struct RunProgress {
  /// From 1.
  int epoch = 0;
  /// Training samples, over all epochs.
  Index done = 0;
  Index total = 0;
};

/// How a run is watched and kept. Only validation_as_given can change its bits. Callbacks come on
/// the calling thread, inside Team::hold, and may use the team.
struct RunOptions {
  /// Empty: nothing is written.
  std::filesystem::path folder;
  /// Whether to carry on with a run that the folder already holds, rather than refuse. Its config
  /// and data must be these. A finished run is only read back; an empty folder starts a new one.
  bool resume = false;
  /// False leaves the test part untouched, as tuning must.
  bool score_test = true;
  /// True scores the validation samples even if config.init_from was trained on them. The figures
  /// are then not held out.
  bool validation_as_given = false;
  /// False suits runs that are cheap to repeat, such as a sweep's: checkpoints are written only
  /// every few seconds and when stopped, and nothing waits for the disk.
  bool checkpoint_every_epoch = true;
  /// Whether rows get the columns of layer_statistics.h.
  bool layer_statistics = true;
  /// Time that counts towards the record's `seconds`, such as that of loading the data.
  double seconds_before = 0;
  /// Once it is set, the run ends as `stopped`, with a checkpoint, after the current step or the
  /// next thousand pictures that it scores.
  const std::atomic<bool>* stop = nullptr;
  /// About every thousand samples.
  std::function<void(const RunProgress&)> on_progress;
  /// After epoch 0 and each later one, before its row is saved, with the weights being trained. It
  /// may add to the row's `extra`.
  std::function<void(EpochRecord& row, const Model& model)> on_epoch;
  /// Another run's folder, whose checkpoint this run goes on from. Only the number of epochs may
  /// differ. It is refused unless an unbroken run would have taken the same steps so far.
  std::filesystem::path continues;
};

struct Run {
  RunRecord record;
  /// The result. If the run diverged or was stopped, the weights as they were then.
  Model model;
  /// The test part's metrics, if it was scored.
  std::optional<Evaluation> test;
  /// The validation part's, if it is a fold or the data has no test part.
  std::optional<Evaluation> validation;
};

/// Another process is writing to the run's folder.
class FolderInUse : public InputError {
 public:
  using InputError::InputError;
};

/// One run, as a function of `config` and `data`, which must have been prepared from config.data.
/// Divergence is a result, not an error. Runs on separate teams may go side by side.
Run train(const Config& config, const RunData& data, Team& team, const RunOptions& options = {});

/// Makes the refusals of train() that the config and data alone decide, without running.
void check_run(const Config& config, const RunData& data);

/// About the most memory that train() takes beside the data, on a team of so many workers.
Index bytes_needed(const Config& config, const RunData& data, int workers);

/// Refuses a run that needs more than `available` bytes, and says what batch size would fit.
/// train() does this itself, with what the process may still take.
void check_memory(const Config& config, const RunData& data, int workers, Index available);

/// config.recipe with its class weights and frozen layers, and a batch no larger than the data.
Recipe recipe_for(const Config& config, const RunData& data);

/// What a run's record says of its data.
DataRecord describe_data(const RunData& data);

/// The model that such a run starts from.
Model initial_model(const Config& config, const RunData& data, Team& team);

}  // namespace convnet
