// Each record lists its members once, for both writing and reading.

#include "study/sweep_json.h"

#include <algorithm>
#include <concepts>
#include <type_traits>

#include <nlohmann/json.hpp>

#include "convnet/core/error.h"
#include "convnet/io/file.h"
#include "convnet/io/json.h"
#include "convnet/study/summary.h"

namespace convnet {
namespace {

constexpr int sweep_format_version = 1;

template <typename T, typename Record>
concept Either = std::same_as<std::remove_const_t<T>, Record>;

void summary_members(const auto& member, Either<SeedResult> auto& run) {
  member("seed", run.seed);
  member("status", run.status);
  member("at_chance", run.at_chance);
  member("validation_accuracy", run.validation_accuracy);
  member("test_accuracy", run.test_accuracy);
  member("folder", run.folder);
}

void summary_members(const auto& member, Either<Candidate> auto& candidate) {
  member("settings", candidate.settings);
  member("round", candidate.round);
  member("validation_accuracy", candidate.validation_accuracy);
  member("runs", candidate.runs);
}

void summary_members(const auto& member, Either<ImageAnatomy> auto& images) {
  member("runs", images.runs);
  member("always_wrong", images.always_wrong);
  member("seed_dependent", images.seed_dependent);
  member("examples", images.examples);
}

void summary_members(const auto& member, Either<BestSeed> auto& best) {
  member("seed", best.seed);
  member("validation_lead", best.validation_lead);
  member("test_lead", best.test_lead);
  member("test_rank", best.test_rank);
  member("correlation", best.correlation);
}

void summary_members(const auto& member, Either<ArmSummary> auto& arm) {
  member("name", arm.name);
  member("settings", arm.settings);
  member("n", arm.n);
  member("diverged", arm.diverged);
  member("diverged_ci95", arm.diverged_ci95);
  member("at_chance", arm.at_chance);
  member("mean", arm.mean);
  member("sd", arm.sd);
  member("ci95", arm.ci95);
  member("sd_ci95", arm.sd_ci95);
  member("median", arm.median);
  member("min", arm.min);
  member("max", arm.max);
  member("sampling_error", arm.sampling_error);
  member("reseed", arm.reseed);
  member("data", arm.data);
  member("images", arm.images);
  member("chance", arm.chance);
  member("tuned", arm.tuned);
  member("tuned_at_edge", arm.tuned_at_edge);
  member("candidates", arm.candidates);
  member("mistakes", arm.mistakes);
  member("best_seed", arm.best_seed);
  member("runs", arm.runs);
}

void summary_members(const auto& member, Either<Comparison> auto& comparison) {
  member("a", comparison.a);
  member("b", comparison.b);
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
  member("conclusion", comparison.conclusion);
}

void summary_members(const auto& member, Either<Axis> auto& axis) {
  member("key", axis.key);
  member("values", axis.values);
}

void summary_members(const auto& member, Either<Summary> auto& summary) {
  member("name", summary.name);
  member("complete", summary.complete);
  member("score", summary.score);
  member("seeds", summary.seeds);
  member("tune_seeds", summary.tune_seeds);
  member("margin", summary.margin);
  member("varied", summary.varied);
  member("tuned", summary.tuned);
  member("comparisons", summary.comparisons);
  member("arms", summary.arms);
  member("method", summary.method);
  member("notes", summary.notes);
}

template <typename T>
concept Nullable = requires(T value) {
  value.has_value();
};
template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::same_as<T, std::string>;

template <typename T>
nlohmann::ordered_json json_from(const T& value) {
  using Json = nlohmann::ordered_json;
  Json json = Json::object();
  if constexpr (Plain<T>) {
    json = value;
  } else if constexpr (std::is_enum_v<T>) {
    json = to_string(value);
  } else if constexpr (Nullable<T>) {
    json = value ? json_from(*value) : Json();
  } else if constexpr (std::same_as<T, Interval>) {
    json = {value.low, value.high};
  } else if constexpr (std::same_as<T, std::vector<Setting>>) {
    for (const Setting& setting : value) json[setting.key] = setting.value;
  } else if constexpr (std::ranges::range<T>) {
    json = Json::array();
    for (const auto& item : value) json.push_back(json_from(item));
  } else {
    summary_members([&](const char* key, const auto& it) { json[key] = json_from(it); }, value);
  }
  return json;
}

constexpr RunStatus last_of(RunStatus /*kind*/) { return RunStatus::diverged; }
constexpr Verdict last_of(Verdict /*kind*/) { return Verdict::inconclusive; }
constexpr PairedTest last_of(PairedTest /*kind*/) { return PairedTest::sign; }

template <typename T>
void read_into(T& value, const nlohmann::json& json) {
  if constexpr (Plain<T>) {
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T>) {
    const auto name = json.get<std::string>();
    for (value = {}; to_string(value) != name;
         value = static_cast<T>(static_cast<int>(value) + 1)) {
      if (value == last_of(value)) throw InputError("'{:.40}' means nothing here", name);
    }
  } else if constexpr (Nullable<T>) {
    if (!json.is_null()) read_into(value.emplace(), json);
  } else if constexpr (std::same_as<T, Interval>) {
    value = {json.at(0), json.at(1)};
  } else if constexpr (std::same_as<T, std::vector<Setting>>) {
    for (const auto& item : json.items()) value.push_back({item.key(), item.value()});
  } else if constexpr (std::ranges::range<T>) {
    for (const nlohmann::json& item : json) read_into(value.emplace_back(), item);
  } else {
    summary_members([&](const char* key, auto& it) { read_into(it, json.at(key)); }, value);
  }
}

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

std::string versioned_text(const nlohmann::ordered_json& members) {
  nlohmann::ordered_json json{{"format_version", sweep_format_version}};
  json.update(members);
  return json_text(json, 2) + '\n';
}

auto parse_versioned(std::string_view text, const std::string& name, const auto& read) {
  const nlohmann::json json = parse_json(text, name);
  try {
    if (const int version = json.at("format_version"); version != sweep_format_version) {
      throw InputError("it has format version {}, and this build reads version {}", version,
                       sweep_format_version);
    }
    return read(json);
  } catch (const std::exception& error) {
    throw InputError("{} cannot be read: {:.200}", name, error.what());
  }
}

}  // namespace

std::string fingerprint_text(const Fingerprint& fingerprint) {
  nlohmann::ordered_json plan = nlohmann::ordered_json::object();
  // The keys are known to differ; inserting them by name would take quadratic time.
  auto& members = plan.get_ref<nlohmann::ordered_json::object_t&>();
  for (const auto& [key, value] : fingerprint) members.emplace_back(key, value);
  return versioned_text({{"plan", std::move(plan)}});
}

Fingerprint parse_fingerprint(std::string_view text, const std::string& name) {
  return parse_versioned(
      text, name, [](const nlohmann::json& json) { return json.at("plan").get<Fingerprint>(); });
}

std::string to_json_text(const Summary& summary) { return versioned_text(json_from(summary)); }

Summary read_summary(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / summary_file_name;
  if (holds_sweep(folder) && !exists(file)) {
    throw InputError("{} has no summary yet; convnet-sweep with --stage summary writes one",
                     folder.string());
  }
  return parse_versioned(read_file(file, Index{1} << 30), file, [](const nlohmann::json& json) {
    Summary summary;
    read_into(summary, json);
    for (ArmSummary& arm : summary.arms) {
      order_by_axes(arm.settings, summary.varied);
      if (!arm.tuned.empty()) order_by_axes(arm.tuned, summary.tuned);
      for (Candidate& candidate : arm.candidates) order_by_axes(candidate.settings, summary.tuned);
    }
    return summary;
  });
}

}  // namespace convnet
