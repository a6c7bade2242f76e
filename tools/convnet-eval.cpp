#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/data_notes.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/scoring_data.h"
#include "convnet/core/error.h"
#include "convnet/model/model_file.h"
#include "convnet/train/evaluation.h"
#include "convnet/train/scorer.h"
#include "core/text.h"
#include "eval/probabilities.h"
#include "eval/scoring.h"
#include "io/json.h"

namespace {

using namespace convnet;
using namespace convnet::cli;

struct Arguments : ScoringRequest {
  int top_k = 5;
  std::string mistakes;
  Outputs outputs;
  bool single_view = false;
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

struct Scored {
  Evaluation evaluation;
  /// Each model's accuracy.
  std::vector<double> alone;
};

Scored score(const std::vector<Model>& models, ScoringData& data, int top_k, Team& team) {
  constexpr Index between_progress = 4096;
  const std::vector<std::string>& classes = models.front().classes;
  const std::vector<std::int32_t> labels = data.samples.labels();
  std::vector right(models.size(), std::vector<bool>(labels.size()));
  Progress progress("scoring", "images");
  const auto scores_of = [&](Index member, Index first, Index count) {
    const Model& model = models[member];
    // The first model's form is the one loaded, with any range that was asked for.
    const Dataset& pictures =
        model.preparation == models.front().preparation
            ? *data.samples.data
            : data.forms.in_form(*data.samples.data, data.samples.data->shape, model.preparation);
    Scorer scorer(model, team);
    std::vector<float> scores;
    scores.reserve(count * classes.size());
    for (Index at = 0; at < count; at += between_progress) {
      progress.update(first * std::ssize(models) + member * count + at,
                      std::ssize(models) * std::ssize(labels));
      const auto ids =
          std::span(data.samples.ids).subspan(first + at, std::min(between_progress, count - at));
      std::ranges::copy(scorer.scores(pictures, ids), std::back_inserter(scores));
    }
    for (Index i = 0; i < count; ++i) {
      const auto own = std::span(scores).subspan(i * classes.size(), classes.size());
      right[member][first + i] = best_class(own) == labels[first + i];
    }
    return scores;
  };
  const auto ensemble = [&](Index first, Index count) {
    if (models.size() == 1) return scores_of(0, first, count);
    std::vector<std::vector<float>> members(models.size());
    for (Index i = 0; i < std::ssize(models); ++i) members[i] = scores_of(i, first, count);
    return ensemble_scores(members, static_cast<int>(classes.size()));
  };
  Scored scored{evaluate(ensemble, labels, classes, data.source->unknown_classes, team, top_k,
                         samples_per_stretch(std::ssize(classes) * std::ssize(models)))};
  for (const std::vector<bool>& flags : right) {
    scored.alone.push_back(static_cast<double>(std::count(flags.begin(), flags.end(), true)) /
                           static_cast<double>(flags.size()));
  }
  return scored;
}

/// What was scored, and how far it was held out.
std::string heading(const ScoringData& data, Index seen, std::optional<double> accuracy_unseen) {
  std::string text = data.source->name;
  if (data.split != "all") text += fmt::format(", {} part", data.split);
  if (data.left_out > 0) {
    text += fmt::format(": {}, leaving out {} that {} trained on",
                        counted(data.samples.size(), "unseen picture"), with_commas(data.left_out),
                        data.left_out == 1 ? "was" : "were");
  }
  if (seen > 0) text += ": " + overlap_text(seen, data.samples.size(), accuracy_unseen);
  if (!data.uncertain.empty()) {
    text += fmt::format(
        "\nThese may not be held out: what {} was trained on is not all recorded in it, and "
        "cannot be worked out from a run folder with unchanged data",
        list_some(data.uncertain));
  }
  return printable(text) + '\n';
}

int run_command(Arguments& arguments) {
  if (arguments.top_k < 1) throw po::error("--top-k must be 1 or more");
  std::vector<Model> models = load_members(arguments.models);
  int views = 1;
  for (Model& model : models) {
    if (arguments.single_view) model.views = {};
    views = std::max(views, model.views.count());
  }
  Team team(arguments.threads);
  ScoringData data = load_samples(arguments, models, team);
  const Data& source = *data.source;
  print_notes(source);
  for (const std::string& name : arguments.models) arguments.outputs.protect_model(name);
  arguments.outputs.protect(source.inputs);
  arguments.outputs.protect(source.path);
  if (!arguments.mistakes.empty()) arguments.outputs.check(arguments.mistakes, mistakes_header);

  auto [evaluation, alone] = score(models, data, arguments.top_k, team);
  const Index seen = std::count(data.seen.begin(), data.seen.end(), true);
  const auto unseen =
      data.uncertain.empty() ? accuracy_without(evaluation, data.seen) : std::nullopt;
  identify_mistakes(evaluation, source, *data.samples.data, data.samples.ids);
  if (!arguments.mistakes.empty()) {
    arguments.outputs.write(arguments.mistakes, mistakes_csv(evaluation), mistakes_header);
  }

  if (arguments.json) {
    nlohmann::ordered_json json{{"data", source.name},
                                {"split", data.split},
                                {"views", views},
                                {"overlap", seen + data.left_out},
                                {"overlap_known", data.uncertain.empty()},
                                {"accuracy_unseen", nullptr},
                                {"skipped", source.skipped.size()},
                                {"unknown_classes", source.unknown_classes}};
    if (unseen) json["accuracy_unseen"] = *unseen;
    for (std::size_t i = 0; i < models.size(); ++i) {
      json["models"].push_back({{"model", arguments.models[i]}, {"accuracy", alone[i]}});
    }
    json.update(evaluation);
    fmt::print("{}\n", json_text(json));
    return done;
  }
  fmt::print("{}", heading(data, seen, unseen));
  if (views > 1) {
    fmt::print("Scores are means over {} views of each picture; --single-view takes one\n", views);
  }
  for (std::size_t i = 0; models.size() > 1 && i < models.size(); ++i) {
    fmt::print("{} alone: {}\n", printable(arguments.models[i]), percentage(alone[i]));
  }
  fmt::print("\n{}", to_text(evaluation));
  return done;
}

}  // namespace

int main(int argc, char** argv) {
  Command command(
      {.name = "convnet-eval",
       .usage = {"MODEL... [--data D] [OPTIONS]"},
       .summary =
           "Scores a model on labelled data: accuracy, loss, calibration, each class's figures\n"
           "and the confusion matrix. MODEL is a model file or a run folder. Several make an\n"
           "ensemble, which averages their probabilities. Pictures that a model was trained on\n"
           "are left out, except from a supplied test part and with --split train.",
       .examples = {"convnet-eval runs/fcn-001 --data mnist",
                    "convnet-eval runs/fcn-001 --split validation --mistakes wrong.csv",
                    "convnet-eval runs/fcn-001 runs/fcn-002 runs/fcn-003 --data mnist --json"}});
  Arguments arguments;
  command.operands(arguments.models);
  command.options()("data", po::value(&arguments.data)->value_name("D"),
                    "a folder, a file, or a name such as mnist (default: the run's own data)")(
      "split", po::value(&arguments.split)->value_name("PART"),
      "test, train, or validation: what the run held out (default: test, if the run had that "
      "part)")("set", po::value(&arguments.assignments)->value_name("data.KEY=VALUE"),
               "a [data] setting, such as data.subset=letters; may be repeated")(
      "top-k", po::value(&arguments.top_k)->value_name("K"),
      "give top-k accuracy up to K (default: 5)")(
      "mistakes", po::value(&arguments.mistakes)->value_name("FILE"),
      "list the mistakes as CSV, with their files")(
      "single-view", po::bool_switch(&arguments.single_view),
      "score each picture as it is, without the model's test-time views");
  arguments.outputs.force_option(command);
  command.threads_option(arguments.threads);
  command.json_option(arguments.json);
  return command.run(argc, argv, [&] { return run_command(arguments); });
}
