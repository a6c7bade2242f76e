#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "convnet/core/names.h"
#include "convnet/model/config.h"
#include "convnet/train/evaluation.h"

// What a run leaves behind, and how to read it back.
namespace convnet {

/// `collapsed` is a finished run that had learned, or blown up, and ended at chance. `diverged` is
/// a loss or weight that is not finite. `running` on disk may also be a run that was killed.
enum class RunStatus { running, stopped, done, collapsed, diverged };
template <>
inline constexpr auto names_of<RunStatus> =
    name_list("running", "stopped", "done", "collapsed", "diverged");

/// A row of metrics.csv. Both losses are the one that the run trains on.
struct EpochRecord {
  /// 0 is the untrained model, which is scored on a few hundred samples of each part.
  int epoch = 0;
  /// Means over the epoch's batches as they were trained on, with augmentation and dropout.
  double train_loss = 0;
  double train_accuracy = 0;
  std::optional<double> validation_loss;
  std::optional<double> validation_accuracy;
  /// At the epoch's last step; at the first step for epoch 0.
  double learning_rate = 0;
  /// In this epoch's training steps.
  double seconds = 0;
  /// Further columns, such as "conv1.saturated". They are saved, resumed and read back as well.
  std::map<std::string, double> extra;
  /// Empty in the records of format version 1.
  std::optional<double> validation_balanced_accuracy;
  std::optional<double> validation_auc;
  /// Without class weights or smoothing, so that it compares between recipes.
  std::optional<double> validation_cross_entropy;

  std::optional<double> validation(Monitor figure) const;
};

struct DataRecord {
  std::string name;
  std::string checksum;
  Shape shape;
  Index train = 0;
  Index validation = 0;
  Index test = 0;
  std::vector<std::string> class_names;
  /// Test samples that the model, or one that it started from, was trained on.
  Index overlap = 0;
  /// Whether copies of a picture were kept on one side of the split. Not so in format version 1.
  bool copies_together = true;
  /// Damaged pictures that were left out.
  Index skipped = 0;
  /// A message for each.
  std::vector<std::string> skipped_pictures;
  /// The accuracy of always naming the largest class of the test part, or without one, of the
  /// validation or training part.
  double majority_baseline = 0;
  /// The same for the validation part.
  std::optional<double> validation_baseline;
  /// Of the samples trained on. Empty in the records of format version 1.
  std::vector<Index> class_counts;
  /// Whether a class is at least twice as large as another, so that accuracy alone misleads.
  bool uneven = false;
  /// Test samples of a group that was trained on.
  Index group_overlap = 0;
  /// As in DataConfig.
  int folds = 0;
  int fold = 1;
};

/// run.json.
struct RunRecord {
  RunStatus status = RunStatus::running;
  /// Of the saved model. Empty without that part, and unless the run is done or collapsed.
  std::optional<double> test_accuracy;
  /// On the test pictures that are not `data.overlap`. Empty if there are none.
  std::optional<double> test_accuracy_unseen;
  std::optional<double> validation_accuracy;
  /// The loss that the run trains on.
  std::optional<double> validation_loss;
  /// These are as in an Evaluation, and empty in the records of format version 1.
  std::optional<double> test_balanced_accuracy;
  std::optional<double> test_auc;
  std::optional<double> test_loss;
  std::optional<double> validation_balanced_accuracy;
  std::optional<double> validation_auc;
  std::optional<double> validation_cross_entropy;
  /// How many views of a picture the scores average over, and with several, the test accuracy of
  /// the plain view alone.
  int views = 1;
  std::optional<double> test_accuracy_single_view;
  /// Whether the result is no better than always naming the largest class, in accuracy and in
  /// balanced accuracy, allowing for luck. It is judged on validation data, or with too little of
  /// that on the training data.
  bool at_chance = false;
  /// The epoch whose weights are the model: the last, or under keep_best the best.
  int model_epoch = 0;
  bool stopped_early = false;
  /// Updates made. In a diverged run, the loss stopped being finite within the last of them.
  Index steps = 0;
  std::uint64_t seed = 0;
  Index parameters = 0;

  /// Over the training steps, batch assembly and update included.
  double train_images_per_second = 0;
  double train_seconds = 0;
  /// The whole run, summed over its resumptions.
  double seconds = 0;
  int threads = 0;
  std::string instruction_set;
  std::string version;
  std::string onednn_version;

  DataRecord data;
  /// From epoch 0; whole epochs only.
  std::vector<EpochRecord> epochs;

  /// Whether there is nothing left to resume.
  bool finished() const { return status != RunStatus::running && status != RunStatus::stopped; }
  std::optional<double> test(Monitor figure) const;
  std::optional<double> validation(Monitor figure) const;
};

/// The loss is the cross-entropy, and the AUC the mean over the classes.
std::optional<double> figure_of(const Evaluation& evaluation, Monitor figure);

void to_json(nlohmann::ordered_json& json, const DataRecord& data);
void to_json(nlohmann::ordered_json& json, const RunRecord& record);
std::string metrics_csv(const RunRecord& record);

constexpr std::string_view checkpoint_file_name = "checkpoint.safetensors";
constexpr std::string_view metrics_file_name = "metrics.csv";
constexpr std::string_view record_file_name = "run.json";
constexpr std::string_view evaluation_file_name = "evaluation.json";
constexpr std::string_view validation_file_name = "validation.json";
constexpr std::string_view gallery_file_name = "gallery.safetensors";
constexpr std::string_view report_file_name = "report.html";

/// The files that a run writes in its folder, whether or not they exist.
std::vector<std::filesystem::path> run_files(const std::filesystem::path& folder);

/// Whether a run has begun in this folder. Its config is then ConfigText::load(folder).
bool holds_run(const std::filesystem::path& folder);
/// Empty if the folder has no run.json yet. That file is written last, so when it says that the run
/// is finished the other files are whole.
std::optional<RunRecord> read_record(const std::filesystem::path& folder);
/// The test part's metrics, if it was scored. Its ROC curves are thinned.
std::optional<Evaluation> read_evaluation(const std::filesystem::path& folder);
/// The same for Run::validation.
std::optional<Evaluation> read_validation(const std::filesystem::path& folder);

}  // namespace convnet
