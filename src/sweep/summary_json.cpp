#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "convnet/core/error.h"
#include "io/file.h"
#include "io/json_form.h"
#include "sweep/analysis.h"
#include "sweep/grid.h"
#include "sweep/missing_members.h"
#include "sweep/summary.h"

namespace convnet {

template <>
struct JsonForm<Interval> {
  static nlohmann::ordered_json write(Interval range) { return {range.low, range.high}; }
  static void read(Interval& range, const nlohmann::json& json) {
    range = {json.at(0), json.at(1)};
  }
};

template <>
struct JsonForm<std::vector<Setting>> {
  static nlohmann::ordered_json write(const std::vector<Setting>& settings) {
    auto json = nlohmann::ordered_json::object();
    for (const Setting& setting : settings) json[setting.key] = setting.value;
    return json;
  }
  static void read(std::vector<Setting>& settings, const nlohmann::json& json) {
    for (const auto& item : json.items()) settings.push_back({item.key(), item.value()});
  }
};

template <>
struct JsonForm<Metric> {
  static nlohmann::ordered_json write(Metric metric) { return write_json(metric.figure); }
  static void read(Metric& metric, const nlohmann::json& json) { read_json(metric.figure, json); }
};

namespace {

/// A member for each figure, such as "test_auc".
void figure_members(const auto& member, const std::string& prefix, auto& figures) {
  for (const Monitor figure : every_figure) {
    member((prefix + std::string(to_string(figure))).c_str(), figures[figure]);
  }
}

}  // namespace

template <>
struct JsonForm<SeedResult> {
  static void members(const auto& member, auto& run) {
    member("seed", run.seed);
    member("fold", run.fold);
    member("status", run.status);
    member("at_chance", run.failed);
    figure_members(member, "validation_", run.validation);
    figure_members(member, "test_", run.test);
    member("test_accuracy_unseen", run.test_accuracy_unseen);
    member("folder", run.folder);
  }
};

template <>
struct JsonForm<PlannedRun> {
  static void members(const auto& member, auto& run) {
    member("seed", run.seed);
    member("fold", run.fold);
    member("folder", run.folder);
  }
};

template <>
struct JsonForm<Candidate> {
  static void members(const auto& member, auto& candidate) {
    member("settings", candidate.settings);
    member("round", candidate.round);
    member("finalist", candidate.finalist);
    member("dropped_after", candidate.dropped_after);
    member("failed", candidate.failed);
    figure_members(member, "validation_", candidate.validation);
    member("runs", candidate.runs);
  }
};

template <>
struct JsonForm<ImageAnatomy> {
  static void members(const auto& member, auto& images) {
    member("runs", images.runs);
    member("always_wrong", images.always_wrong);
    member("seed_dependent", images.seed_dependent);
    member("examples", images.examples);
  }
};

template <>
struct JsonForm<BestSeed> {
  static void members(const auto& member, auto& best) {
    member("seed", best.seed);
    member("validation_lead", best.validation_lead);
    member("test_lead", best.test_lead);
    member("test_rank", best.test_rank);
    member("correlation", best.correlation);
  }
};

template <>
struct JsonForm<ArmSummary> {
  static void members(const auto& member, auto& arm) {
    member("name", arm.name);
    member("settings", arm.settings);
    member("n", arm.n);
    member("failed", arm.failed);
    member("failed_ci95", arm.failed_ci95);
    member("failure_cause", arm.failure_cause);
    member("diverged", arm.diverged);
    member("diverged_ci95", arm.diverged_ci95);
    member("at_chance", arm.failed);  // as the runs call it
    member("repeated", arm.repeated);
    member("mean", arm.mean);
    member("sd", arm.sd);
    member("ci95", arm.ci95);
    member("sd_ci95", arm.sd_ci95);
    member("median", arm.median);
    member("min", arm.min);
    member("max", arm.max);
    figure_members(member, "", arm.means);
    member("parameters", arm.parameters);
    member("multiply_adds", arm.multiply_adds);
    member("seconds", arm.seconds);
    member("sampling_error", arm.sampling_error);
    member("validation_mean", arm.validation_mean);
    member("overlap", arm.overlap);
    member("mean_unseen", arm.mean_unseen);
    member("reseed", arm.reseed);
    member("data", arm.data);
    member("data_set", arm.data_set);
    member("train_images", arm.train_images);
    member("images", arm.images);
    member("chance", arm.chance);
    member("majority_baseline", arm.majority_baseline);
    member("uneven", arm.uneven);
    member("tuned", arm.tuned);
    member("tuned_by_fold", arm.tuned_by_fold);
    member("tuned_at_edge", arm.tuned_at_edge);
    member("candidates", arm.candidates);
    member("mistakes", arm.mistakes);
    member("best_seed", arm.best_seed);
    member("runs", arm.runs);
    member("runs_left", arm.runs_left);
  }
};

template <>
struct JsonForm<EpochLead> {
  static void members(const auto& member, auto& lead) {
    member("epoch", lead.epoch);
    member("difference", lead.difference);
    member("ci95", lead.ci95);
    member("wins", lead.wins);
    member("losses", lead.losses);
  }
};

template <>
struct JsonForm<Comparison> {
  static void members(const auto& member, auto& comparison) {
    member("a", comparison.a);
    member("b", comparison.b);
    member("cell", comparison.cell);
    member("n", comparison.n);
    member("test", comparison.test);
    member("difference", comparison.difference);
    member("ci95", comparison.ci95);
    member("p", comparison.p);
    member("p_holm", comparison.p_holm);
    member("wins", comparison.wins);
    member("losses", comparison.losses);
    member("verdict", comparison.verdict);
    member("seeds_needed", comparison.seeds_needed);
    member("bound", comparison.bound);
    member("conclusion", comparison.conclusion);
    member("by_epoch", comparison.by_epoch);
  }
};

template <>
struct JsonForm<Effect> {
  static void members(const auto& member, auto& effect) {
    member("key", effect.key);
    JsonForm<Comparison>::members(member, effect);
    member("cells", effect.cells);
    member("cells_left_out", effect.cells_left_out);
    member("cells_won", effect.cells_won);
    member("cells_lost", effect.cells_lost);
    member("interaction_p", effect.interaction_p);
    member("cells_disagree", effect.cells_disagree);
  }
};

template <>
struct JsonForm<Suspect> {
  static void members(const auto& member, auto& suspect) {
    member("file", suspect.file);
    member("index", suspect.index);
    member("label", suspect.label);
    member("predicted", suspect.predicted);
    member("label_probability", suspect.label_probability);
    member("probability", suspect.probability);
  }
};

template <>
struct JsonForm<ClassRecall> {
  static void members(const auto& member, auto& one) {
    member("name", one.name);
    member("pictures", one.pictures);
    member("recall", one.recall);
  }
};

template <>
struct JsonForm<OutOfFold> {
  static void members(const auto& member, auto& finding) {
    member("arm", finding.arm);
    member("classes", finding.classes);
    member("suspects", finding.suspects);
  }
};

template <>
struct JsonForm<Axis> {
  static void members(const auto& member, auto& axis) {
    member("key", axis.key);
    member("values", axis.values);
    member("range", axis.range);
  }
};

template <>
struct JsonForm<Summary> {
  static void members(const auto& member, auto& summary) {
    member("name", summary.name);
    member("complete", summary.complete);
    member("arch", summary.arch);
    member("overrides", summary.overrides);
    member("score", summary.score);
    member("metric", summary.metric);
    member("compare", summary.compare);
    member("folds", summary.folds);
    member("anatomy", summary.anatomy);
    member("seeds", summary.seeds);
    member("tune_seeds", summary.tune_seeds);
    member("final_seeds", summary.final_seeds);
    member("tune_runs", summary.tune_runs);
    member("tune_runs_left", summary.tune_runs_left);
    member("margin", summary.margin);
    member("varied", summary.varied);
    member("tuned", summary.tuned);
    member("best", summary.best);
    member("effects", summary.effects);
    member("comparisons", summary.comparisons);
    member("arms", summary.arms);
    member("out_of_fold", summary.out_of_fold);
    member("later", summary.later);
    member("method", summary.method);
    member("notes", summary.notes);
  }
};

namespace {

constexpr int summary_format_version = 2;

/// A JSON object has no order, and readers index settings by axis.
void order_by_axes(std::vector<Setting>& settings, const std::vector<Axis>& axes) {
  std::vector<Setting> ordered;
  for (const Axis& axis : axes) {
    const auto found = std::ranges::find(settings, axis.key, &Setting::key);
    if (found == settings.end()) throw InputError("an arm has no value for {}", axis.key);
    ordered.push_back(*found);
  }
  settings = std::move(ordered);
}

void add_newer_members(nlohmann::json& json) {
  // Before a plan could ask for it, the anatomy was always shown.
  json.emplace("anatomy", json.at("seeds") > 2);
  add_missing_members<Summary>(json);
  for (const char* axes : {"varied", "tuned"}) {
    for (auto& axis : json.at(axes)) add_missing_members<Axis>(axis);
  }
  for (auto& comparison : json.at("comparisons")) add_missing_members<Comparison>(comparison);
  for (auto& arm : json.at("arms")) {
    add_missing_members<ArmSummary>(arm);
    for (auto& run : arm.at("runs")) add_missing_members<SeedResult>(run);
    for (auto& candidate : arm.at("candidates")) {
      add_missing_members<Candidate>(candidate);
      for (auto& run : candidate.at("runs")) add_missing_members<SeedResult>(run);
    }
  }
}

/// Version 1 has the runs, from which the rest is worked out again.
void upgrade_summary(nlohmann::json& json) {
  std::map<nlohmann::json, Index> sets;
  for (auto& arm : json.at("arms")) {
    nlohmann::json origin = nlohmann::json::array({arm.at("data")});
    for (const char* key : {"data.path", "data.test_path", "data.subset"}) {
      origin.push_back(arm.at("settings").value(key, ""));
    }
    arm["data_set"] = sets.emplace(origin, std::ssize(sets)).first->second;
    for (auto& candidate : arm.at("candidates")) {
      candidate["failed"] = std::ranges::count_if(
          candidate.at("runs"),
          [](const nlohmann::json& run) { return run.at("at_chance") == true; });
    }
  }
}

/// Version 1 has full paths as they were typed.
void cut_varied_paths(Summary& summary) {
  for (Axis& axis : summary.varied) axis = without_full_paths(axis);
  if (summary.varied.empty() || grid_size(summary.varied) != std::ssize(summary.arms)) return;
  const PointNamer name_of(summary.varied);
  const std::vector<GridPoint> points = grid_points(summary.varied);
  std::map<std::string, std::string> renamed;
  for (std::size_t i = 0; i < points.size(); ++i) {
    ArmSummary& arm = summary.arms[i];
    std::string& name = renamed[arm.name];
    arm.settings = points[i];
    arm.name = name = name_of(points[i]);
  }
  for (Comparison& pair : summary.comparisons) {
    pair.a = renamed.at(pair.a);
    pair.b = renamed.at(pair.b);
  }
}

Summary summary_from(const nlohmann::json& json) {
  Summary summary;
  read_json(summary, json);
  for (ArmSummary& arm : summary.arms) {
    order_by_axes(arm.settings, summary.varied);
    if (!arm.tuned.empty()) order_by_axes(arm.tuned, summary.tuned);
    for (auto& choice : arm.tuned_by_fold) order_by_axes(choice, summary.tuned);
    for (Candidate& candidate : arm.candidates) order_by_axes(candidate.settings, summary.tuned);
  }
  return summary;
}

}  // namespace

std::string to_json_text(const Summary& summary) {
  nlohmann::ordered_json json{{"format_version", summary_format_version}};
  write_members(json, summary);
  return json_text(json, 2) + '\n';
}

Summary read_summary(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / summary_file_name;
  if (holds_sweep(folder) && !exists(file)) {
    throw InputError("{} has no summary yet; convnet-sweep with --stage summary writes one",
                     folder.string());
  }
  return parse_json_with(read_file(file, Index{1} << 30), file.native(), [&](nlohmann::json json) {
    const int version = check_format_version(json, summary_format_version);
    add_newer_members(json);
    if (version > 1) return summary_from(json);
    upgrade_summary(json);
    Summary summary = summary_from(json);
    cut_varied_paths(summary);
    for (const ArmSummary& arm : summary.arms) {
      for (const Candidate& it : arm.candidates) summary.tune_runs += std::ssize(it.runs);
    }
    Team alone(1);
    analyse(summary, folder, alone);
    summary.notes.emplace_back(
        "An earlier version wrote this sweep's summary, so its runs were judged afresh here, "
        "and the method lacks any overrides. The sweep's command with --stage summary renews "
        "every file.");
    return summary;
  });
}

}  // namespace convnet
