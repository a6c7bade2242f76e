#include "cli/scoring_data.h"

#include <filesystem>

#include "cli/command.h"
#include "cli/progress.h"
#include "config/values.h"
#include "convnet/core/error.h"
#include "convnet/train/record.h"
#include "core/text.h"
#include "data/split.h"
#include "train/division.h"

namespace convnet::cli {
namespace {

namespace fs = std::filesystem;

/// Data in one piece would stand in for the test part, and it is what the model was trained on.
bool lacks_test_part(const ScoringRequest& asked) {
  const auto record = read_record(run_folder_of(asked.models.front()));
  return record && record->data.test == 0 && asked.data.empty() && asked.assignments.empty();
}

/// The first model's run says how its data was read and divided; other data keeps only the
/// dividing.
DataConfig data_config(const ScoringRequest& asked, const Model& model) {
  const fs::path run = run_folder_of(asked.models.front());
  if (!holds_run(run) && asked.data.empty()) throw po::error("--data is required");
  if (asked.split == "test" && lacks_test_part(asked)) {
    throw InputError("the data of {} has no test part; name other --data, or another --split",
                     run.string());
  }
  ConfigText text = holds_run(run) ? ConfigText::load(run)
                                   : ConfigText::parse("[conv]\nfilters = classes\nsize = full");
  std::error_code ignored;
  if (!asked.data.empty() && !fs::equivalent(asked.data, text.resolve().data.path, ignored)) {
    text.set({"data.path", quote_value(asked.data), "--data"});
    for (const char* reset : {"data.validation_path=", "data.test_path=", "data.labels_path=",
                              "data.subset=", "data.label_column=", "data.transpose=auto"}) {
      text.set(reset);
    }
  }
  text.set(fmt::format("data.fit={}", to_string(model.preparation.fit)));
  for (const std::string& assignment : asked.assignments) {
    const Entry entry = parse_assignment(assignment, "--set");
    if (!entry.key.starts_with("data.")) refuse(entry, "scoring takes only [data] keys");
    text.set(entry);
  }
  return text.resolve().data;
}

DataRequest scoring_request(const DataConfig& config, Part part, const Model& model) {
  DataRequest request = data_request(config);
  request.size = model.architecture.input().extent();
  request.channels = model.architecture.input().channels;
  // Another range is in the units of this data, whose depth only reading can tell.
  if (!config.range || config.range == model.preparation.range) {
    request.preparation = model.preparation;
    request.preparation->fit = config.fit;
  }
  request.classes = model.classes;
  request.parts = part == Part::validation ? std::vector{Part::train, part} : std::vector{part};
  return request;
}

[[noreturn]] void refuse_all_seen(const ScoringRequest& asked, const ScoringData& data) {
  const std::string advice =
      "Name other --data, or add --split train for the accuracy on training pictures";
  if (!data.uncertain.empty()) {
    throw InputError(
        "no picture of {} is known to be unseen: {} has no record of what it was trained on, and "
        "its run's data has changed. {}",
        data.source->name, list_some(data.uncertain), advice);
  }
  throw InputError("no unseen picture is left: {} was trained on all {}of {}. {}",
                   asked.models.size() > 1 ? "one model or another" : asked.models.front(),
                   data.split == "validation" ? "that could be held out " : "", data.source->name,
                   advice);
}

}  // namespace

ScoringData load_samples(const ScoringRequest& asked, std::span<const Model> models, Team& team) {
  const Part usual = lacks_test_part(asked) ? Part::validation : Part::test;
  const Part part =
      asked.split.empty() ? usual : parse_choice<Part>({"split", asked.split, "--split"});
  const DataConfig config = data_config(asked, models.front());
  Seen seen{.complete = true};
  std::vector<std::string> uncertain;
  for (std::size_t i = 0; i < models.size(); ++i) {
    const Seen own = seen_by(asked.models[i], models[i], team, asked.data);
    if (!own.complete) uncertain.push_back(asked.models[i]);
    seen.add(own);
  }

  DataRequest request = scoring_request(config, part, models.front());
  // For want of a record, the training part beside the test part is the best guess.
  const bool guesses = !seen.complete && part == Part::test;
  if (guesses) request.parts.push_back(Part::train);
  Progress progress("loading", "pictures");
  DataRequest watched = request;
  watched.progress = progress.callback();
  const auto source = std::make_shared<const Data>(load_data(watched, team));
  ScoringData data{source, DataForms(source, request, team), std::string(to_string(part))};
  data.uncertain = uncertain;
  if (guesses && source->train.size() > 0) {
    seen.add(training_pictures({source, {&source->train, all_samples(source->train)}}, team));
  }

  if (part == Part::validation) {
    // Which samples are unseen is the models' to say, whatever the training part holds now.
    const bool supplied = source->validation.size() > 0 && config.folds == 0 && seen.complete;
    RunData divided = divide(source, config, supplied ? Copies::ignored : Copies::together, team);
    if (divided.validation.empty()) {
      throw InputError("nothing of {} is held out for validation; see data.validation",
                       source->name);
    }
    data.left_out = data.forms.make_validation_unseen(divided, seen, config);
    data.samples = std::move(divided.validation);
    data.seen.assign(data.samples.size(), false);
  } else {
    data.samples = {&(*source)[part], all_samples((*source)[part])};
    data.seen = data.forms.find_seen(data.samples, seen);
  }
  if (part == Part::test && (source->undivided || source->stand_in)) {
    data.split = source->stand_in ? to_string(*source->stand_in) : "all";
    Split split = split_by(data.samples.ids, data.seen);
    data.left_out = std::ssize(split.held_out);
    data.samples.ids = std::move(split.kept);
    data.seen.assign(data.samples.size(), false);
  }
  if (data.samples.empty()) refuse_all_seen(asked, data);
  return data;
}

}  // namespace convnet::cli
