#include "sweep/fingerprint.h"

#include <algorithm>

#include <fmt/format.h>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <nlohmann/json.hpp>

#include "io/file.h"
#include "io/json_form.h"
#include "sweep/grid.h"
#include "sweep/missing_members.h"
#include "sweep/plan.h"
#include "sweep/summary.h"

namespace convnet {

template <>
struct JsonForm<ArmFingerprint> {
  static void members(const auto& member, auto& arm) {
    member("name", arm.name);
    member("reseed", arm.reseed);
    member("data_checksum", arm.data_checksum);
    member("config", arm.config);
  }
};

template <>
struct JsonForm<Fingerprint> {
  static void members(const auto& member, auto& fingerprint) {
    member("plan", fingerprint.plan);
    member("seeds", fingerprint.seeds);
    member("later", fingerprint.later);
    member("rearranged", fingerprint.rearranged);
    member("predates_finalists", fingerprint.predates_finalists);
    member("candidate", fingerprint.candidate);
    member("arms", fingerprint.arms);
  }
};

namespace {

constexpr int sweep_format_version = 2;

using KeyValues = std::map<std::string, std::string>;

/// The lists of [vary] or [tune].
std::vector<Axis> listed_axes(const KeyValues& plan, std::string_view section) {
  const auto items = [&](const std::string& key) {
    std::vector<std::string> list;
    if (plan.contains(key)) boost::iter_split(list, plan.at(key), boost::first_finder(", "));
    return list;
  };
  std::vector<Axis> axes;
  for (const std::string& key : items(fmt::format("[{}]", section))) {
    const Axis& axis = axes.emplace_back(Axis{key, items(fmt::format("{}.{}", section, key))});
    if (axis.values.empty()) throw InputError("it has no values for {}", key);
  }
  return axes;
}

std::vector<std::string> arm_names_in(const KeyValues& plan) {
  const std::vector<Axis> varied = listed_axes(plan, "vary");
  if (varied.empty()) return {plan.at("sweep.arch")};
  if (grid_size(varied) > max_arms) throw InputError("it has too many arms");
  const PointNamer name_of(varied);
  std::vector<std::string> names;
  for (const GridPoint& point : grid_points(varied)) names.push_back(name_of(point));
  return names;
}

/// Version 1 is one flat list: the plan's keys, the first arm's settings, and "KEY in 'ARM'"
/// wherever another arm differs.
Fingerprint from_version_1(const KeyValues& flat) {
  Fingerprint old;
  KeyValues common;
  for (const auto& [key, value] : flat) {
    const bool of_plan = key.starts_with('[') || key.starts_with("vary.") ||
                         key.starts_with("tune.") || key == "sweep.score" || key == "sweep.arch";
    if (of_plan) old.plan.emplace(key, value);
    if (!of_plan) common.emplace(key.substr(0, key.find(" in '")), value);
  }
  old.predates_finalists = old.plan.contains("[tune]");
  if (old.predates_finalists) old.plan["tune.finalists"] = "0";

  for (const std::string& arm : arm_names_in(old.plan)) {
    const auto own = [&](const std::string& key) {
      const auto found = flat.find(fmt::format("{} in '{}'", key, arm));
      return found != flat.end() ? found->second : common.at(key);
    };
    const auto section = [&](std::string_view name, const std::string& address) {
      std::string text = fmt::format("[{}]\n", name);
      for (const auto& [key, value] : common) {
        if (!key.starts_with(address + '.')) continue;
        text += fmt::format("{} = {}\n", key.substr(address.size() + 1), own(key));
      }
      return text;
    };
    std::string config;
    for (const char* name : {"data", "net", "train", "augment"}) config += section(name, name);
    const Index layers =
        std::min<Index>(std::stoi(own("the number of layers")), std::ssize(common));
    for (Index i = 1; i <= layers; ++i) config += section("conv", fmt::format("conv{}", i));
    old.arms.push_back({arm, own("sweep.reseed"), own("the data's checksum"), config});
  }
  return old;
}

Fingerprint fingerprint_from(nlohmann::json json) {
  Fingerprint fingerprint;
  if (check_format_version(json, sweep_format_version) == 1) {
    fingerprint = from_version_1(json.at("plan").get<KeyValues>());
  } else {
    add_missing_members<Fingerprint>(json);
    read_json(fingerprint, json);
  }
  if (fingerprint.arms.empty()) throw InputError("it has no arms");
  fingerprint.plan.emplace("sweep.metric", "accuracy");
  for (const Axis& axis : listed_axes(fingerprint.plan, "tune")) {
    fingerprint.candidate.emplace(axis.key, axis.values[0]);
  }
  return fingerprint;
}

/// Earlier files have this figure only in the summary.
Index seeds_in_summary(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / summary_file_name;
  try {
    return parse_json_with(
        read_file(file, Index{1} << 30), file.native(),
        [](const nlohmann::json& json) { return json.at("seeds").get<Index>(); });
  } catch (const InputError&) {
    return 0;
  }
}

}  // namespace

std::string fingerprint_text(const Fingerprint& fingerprint) {
  nlohmann::ordered_json json{{"format_version", sweep_format_version}};
  write_members(json, fingerprint);
  return json_text(json, 2) + '\n';
}

Fingerprint as_written(const Fingerprint& fingerprint) {
  Fingerprint written;
  read_json(written, parse_json(fingerprint_text(fingerprint), sweep_file_name));
  return written;
}

std::optional<Fingerprint> read_fingerprint(const std::filesystem::path& folder) {
  if (!holds_sweep(folder)) return std::nullopt;
  const std::filesystem::path file = folder / sweep_file_name;
  Fingerprint fingerprint =
      parse_json_with(read_file(file, Index{1} << 30), file.native(), fingerprint_from);
  if (fingerprint.seeds == 0) fingerprint.seeds = seeds_in_summary(folder);
  return fingerprint;
}

}  // namespace convnet
