#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/data_notes.h"
#include "cli/progress.h"
#include "convnet/core/error.h"
#include "convnet/data/split.h"
#include "convnet/data/statistics.h"
#include "convnet/io/file.h"
#include "convnet/io/json.h"
#include "convnet/model/model_file.h"
#include "convnet/model/table.h"
#include "convnet/model/values.h"
#include "convnet/train/record.h"
#include "convnet/train/scorer.h"

namespace {

using namespace convnet;
using namespace convnet::cli;
namespace fs = std::filesystem;

struct Arguments {
  std::vector<std::string> models;
  std::string data;
  std::string split = "test";
  std::vector<std::string> assignments;
  int top_k = 5;
  std::string mistakes;
  bool json = false;
  int threads = 0;
};

std::vector<Model> load_members(const std::vector<std::string>& names) {
  if (names.empty()) throw po::error("give a MODEL: a model file or a run folder");
  std::vector<Model> models;
  for (const std::string& name : names) {
    const Model& model = models.emplace_back(load_model(name));
    if (model.classes != models[0].classes ||
        model.architecture.input() != models[0].architecture.input()) {
      throw InputError("{} and {} differ in their {}, so they make no ensemble", names[0], name,
                       model.classes != models[0].classes ? "classes" : "picture size");
    }
  }
  return models;
}

/// The first model's run says how its data was read and divided; other data keeps only the
/// dividing.
DataConfig data_config(const Arguments& arguments) {
  const fs::path model = arguments.models.front();
  const fs::path run =
      model.filename() == model_file_name || model.filename() == checkpoint_file_name
          ? absolute(model).parent_path()
          : model;
  if (!holds_run(run) && arguments.data.empty()) throw po::error("--data is required");
  // Data in one piece would stand in for the test part, and it is what the model was trained on.
  const auto record = read_record(run);
  if (record && record->data.test == 0 && arguments.split == "test" && arguments.data.empty() &&
      arguments.assignments.empty()) {
    throw InputError("the data of {} has no test part; name other --data, or another --split",
                     run.string());
  }
  ConfigText text = holds_run(run) ? ConfigText::load(run)
                                   : ConfigText::parse("[conv]\nfilters = classes\nsize = full");
  std::error_code ignored;
  if (!arguments.data.empty() &&
      !fs::equivalent(arguments.data, text.resolve().data.path, ignored)) {
    text.set({"data.path", quote_value(arguments.data), "--data"});
    for (const char* reset : {"data.validation_path=", "data.test_path=", "data.labels_path=",
                              "data.subset=", "data.label_column=", "data.transpose=auto"}) {
      text.set(reset);
    }
  }
  for (const std::string& assignment : arguments.assignments) {
    const Entry entry = parse_assignment(assignment, "--set");
    if (!entry.key.starts_with("data.")) refuse(entry, "scoring takes only [data] keys");
    text.set(entry);
  }
  return text.resolve().data;
}

/// The samples to score, as `test`, with their overlap with the training part.
RunData load_samples(const Arguments& arguments, const Model& model, Team& team) {
  constexpr auto part_names = std::to_array<std::string_view>({"train", "validation", "test"});
  const auto part =
      static_cast<Part>(parse_choice({"split", arguments.split, "--split"}, part_names));
  const DataConfig config = data_config(arguments);
  Progress progress("loading", "pictures");
  DataRequest request = data_request(config);
  request.size = model.architecture.input().extent();
  request.channels = model.architecture.input().channels;
  request.classes = model.classes;
  request.parts = part == Part::test    ? std::vector{Part::test, Part::train}
                  : part == Part::train ? std::vector{Part::train}
                                        : std::vector{Part::train, Part::validation};
  request.progress = [&](Index done, Index total) { progress.update(done, total); };
  const auto source = std::make_shared<const Data>(load_data(request, team));

  if (part == Part::validation) {
    RunData data = prepare_data(source, config, team);
    if (data.validation.empty()) {
      throw InputError("nothing of {} is held out for validation; see data.validation",
                       source->name);
    }
    return {.source = source, .test = data.validation};
  }
  RunData data{.source = source, .test = {&(*source)[part], all_samples((*source)[part])}};
  if (part == Part::test && source->train.size() > 0) {
    data.overlap =
        count_overlap(source->train, all_samples(source->train), source->test, data.test.ids, team);
  }
  return data;
}

std::vector<std::vector<float>> score_members(const std::vector<Model>& models,
                                              const Samples& samples, Team& team) {
  constexpr Index chunk = 4096;
  Progress progress("scoring", "images");
  std::vector<std::vector<float>> members;
  for (const Model& model : models) {
    Scorer scorer(model, team);
    const Index before = std::ssize(members) * samples.size();
    std::vector<float>& scores = members.emplace_back();
    for (Index first = 0; first < samples.size(); first += chunk) {
      progress.update(before + first, std::ssize(models) * samples.size());
      const auto ids =
          std::span(samples.ids).subspan(first, std::min(chunk, samples.size() - first));
      std::ranges::copy(scorer.scores(*samples.data, ids), std::back_inserter(scores));
    }
  }
  return members;
}

int run_command(const Arguments& arguments) {
  if (arguments.top_k < 1) throw po::error("--top-k must be 1 or more");
  const std::vector<Model> models = load_members(arguments.models);
  const std::vector<std::string>& classes = models.front().classes;
  Team team(arguments.threads);
  const RunData data = load_samples(arguments, models.front(), team);
  const Data& source = *data.source;
  print_notes(source);

  const auto members = score_members(models, data.test, team);
  const std::vector<std::int32_t> labels = data.test.labels();
  Evaluation evaluation = evaluate(ensemble_scores(members, static_cast<int>(classes.size())),
                                   labels, classes, source.unknown_classes, team, arguments.top_k);
  for (Mistake& mistake : evaluation.mistakes) mistake.index = data.test.ids[mistake.index];
  if (!arguments.mistakes.empty()) write_file(arguments.mistakes, mistakes_csv(evaluation));

  const std::string_view split =
      source.stand_in && arguments.split == "test" ? to_string(*source.stand_in) : arguments.split;
  nlohmann::ordered_json json{{"data", source.name},
                              {"split", split},
                              {"overlap", data.overlap},
                              {"skipped", source.skipped.size()},
                              {"unknown_classes", source.unknown_classes}};
  std::string text = fmt::format("{}, {} part\n", source.name, split);
  for (std::size_t i = 0; i < members.size(); ++i) {
    const double accuracy = measure(members[i], labels, {}).accuracy;
    json["models"].push_back({{"model", arguments.models[i]}, {"accuracy", accuracy}});
    if (members.size() > 1)
      text += fmt::format("{} alone: {:.2f}%\n", arguments.models[i], 100 * accuracy);
  }
  if (data.overlap > 0) {
    text += fmt::format("overlap: {} of these pictures also occur in the training part\n",
                        with_commas(data.overlap));
  }
  if (arguments.json) json.update(evaluation);
  fmt::print("{}\n{}", arguments.json ? json_text(json) : text,
             arguments.json ? "" : to_text(evaluation));
  return done;
}

}  // namespace

int main(int argc, char** argv) {
  Command command(
      {.name = "convnet-eval",
       .usage = {"MODEL... --data D [OPTIONS]"},
       .summary = "Scores a model on labelled data: accuracy, loss, calibration, each class's "
                  "figures and the\n"
                  "confusion matrix. MODEL is a model file or a run folder. Several make an "
                  "ensemble, which\n"
                  "averages their probabilities.",
       .examples = {"convnet-eval runs/fcn-001 --data mnist",
                    "convnet-eval runs/fcn-001 --split validation --mistakes wrong.csv",
                    "convnet-eval runs/fcn-001 runs/fcn-002 runs/fcn-003 --data mnist --json"}});
  Arguments arguments;
  command.operands(arguments.models);
  command.options()("data", po::value(&arguments.data)->value_name("D"),
                    "a folder, a file, or a name such as mnist (default: the run's own data)")(
      "split", po::value(&arguments.split)->value_name("PART"),
      "test (default), train, or validation: what the run held out")(
      "set", po::value(&arguments.assignments)->value_name("data.KEY=VALUE"),
      "a [data] setting, such as data.subset=letters; may be repeated")(
      "top-k", po::value(&arguments.top_k)->value_name("K"),
      "give top-k accuracy up to K (default: 5)")(
      "mistakes", po::value(&arguments.mistakes)->value_name("FILE"), "list the mistakes as CSV");
  command.threads_option(arguments.threads);
  command.json_option(arguments.json);
  return command.run(argc, argv, [&] { return run_command(arguments); });
}
