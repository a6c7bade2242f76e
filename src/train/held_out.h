#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "convnet/model/seen.h"
#include "convnet/train/run_data.h"

// A held-out figure never includes a picture that the model, or one it started from, trained on.
namespace convnet {

/// What training on `data` adds to a model's record.
SeenPictures training_pictures(const RunData& data, Team& team);

/// Loaded data as models of any shape and preparation take it. Pictures are recognised by the bytes
/// that a network got, so another form is read from the files again.
class DataForms {
 public:
  /// `request` is what loaded `source`.
  DataForms(std::shared_ptr<const Data> source, DataRequest request, Team& team);

  /// One of the source's parts in that form.
  const Dataset& in_form(const Dataset& part, Shape shape, const Preparation& preparation);

  /// A flag for each sample.
  std::vector<bool> find_seen(const Samples& samples, const Seen& seen);

  /// Takes what is in `seen` out of the validation part, with the rest of its groups, and returns
  /// how many that was. Where the part was drawn from the training part, they change places with
  /// unseen training samples of their classes, while there are any. A fold takes none from the
  /// others.
  Index make_validation_unseen(RunData& data, const Seen& seen, const DataConfig& config);

 private:
  struct Form {
    Shape shape;
    Preparation preparation;
    Data data;
  };
  std::shared_ptr<const Data> source_;
  DataRequest request_;
  Team& team_;
  std::vector<std::unique_ptr<Form>> others_;
};

/// What a stored model was trained on. One from before models recorded that has it worked out from
/// its run folder, whose data may also have moved to `elsewhere`. If that data has changed, its
/// whole training part counts, and the result is incomplete.
Seen seen_by(const std::filesystem::path& model_or_run, const Model& model, Team& team,
             const std::string& elsewhere = "");

/// The run folder that a model file or checkpoint lies in; anything else as it is.
std::filesystem::path run_folder_of(const std::filesystem::path& model_or_run);

/// The model of config.init_from, which is read unless `data` has it; null without one.
std::shared_ptr<const Parent> parent_of(const Config& config, const RunData& data, Team& team);

/// What that model was trained on; complete and empty without one.
Seen seen_at_start(const Config& config, const RunData& data, Team& team);

/// Fits the validation part to that model, unless that has been done, and sets data.parent. Refuses
/// if nothing is left to validate on.
void hold_out_from_start(const Config& config, RunData& data, Team& team);

}  // namespace convnet
