#include "sweep/growth.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "convnet/core/error.h"
#include "core/text.h"
#include "io/checksum.h"

namespace convnet {
namespace {

constexpr std::size_t most_changes_named = 6;

/// Of the keys that start with `prefix`.
void add_changes(const std::map<std::string, std::string>& before,
                 const std::map<std::string, std::string>& now, std::string_view prefix,
                 std::vector<std::string>& lines) {
  for (const auto& [key, value] : now) {
    if (!key.starts_with(prefix)) continue;
    const auto old = before.find(key);
    if (old == before.end()) {
      lines.push_back(fmt::format("{} is now {:.200}", key, value));
    } else if (old->second != value) {
      lines.push_back(fmt::format("{} was {:.200} and is now {:.200}", key, old->second, value));
    }
  }
  for (const auto& [key, value] : before) {
    if (!key.starts_with(prefix) || now.contains(key)) continue;
    lines.push_back(fmt::format("{} is no longer {:.200}", key, value));
  }
}

Config config_in(const ArmFingerprint& arm) {
  return ConfigText::parse(arm.config, sweep_file_name).resolve();
}

/// Equal for arms that are the same but for what `plan` tunes. Configs count by meaning, so a key
/// that this version adds is no change while it has its default.
std::string meaning_of(const ArmFingerprint& arm, const Plan& plan) {
  std::string text = arm.reseed + ' ' + arm.data_checksum;
  for (const auto& [key, value] : settings(config_in(arm))) {
    if (std::ranges::contains(plan.tuned, key, &Axis::key)) continue;
    text += fmt::format("\n{}={}", key, value);
  }
  return checksum(text);
}

std::vector<std::string> arm_changes(const ArmFingerprint& before, const ArmFingerprint& now) {
  const auto others = [](const ArmFingerprint& arm) {
    return std::map<std::string, std::string>{{"sweep.reseed", arm.reseed},
                                              {"the data's checksum", arm.data_checksum}};
  };
  std::vector<std::string> lines = differences(config_in(before), config_in(now));
  add_changes(others(before), others(now), "", lines);
  return lines;
}

/// The plan's arms with the earlier plan's candidate, so that they can equal that plan's arms.
std::vector<ArmFingerprint> arms_as_then(const Fingerprint& before, const Design& design) {
  GridPoint candidate;
  for (const auto& [key, value] : before.candidate) candidate.push_back({key, value});
  Fingerprint then;
  for (std::size_t arm = 0; arm < design.plan().arms.size(); ++arm) {
    try {
      then.arms.push_back(design.fingerprint(arm, candidate));
    } catch (const InputError&) {
      // Its network lacks a layer that was tuned, so it is a new one.
      then.arms.push_back(design.fingerprint(arm, design.plan().candidates[0]));
    }
  }
  return as_written(then).arms;
}

/// By name, those of `arms` whose meaning none of `others` has.
std::map<std::string, const ArmFingerprint*> arms_apart(const std::vector<ArmFingerprint>& arms,
                                                        const std::vector<ArmFingerprint>& others,
                                                        const Plan& plan) {
  std::set<std::string> meanings;
  for (const ArmFingerprint& arm : others) meanings.insert(meaning_of(arm, plan));
  std::map<std::string, const ArmFingerprint*> apart;
  for (const ArmFingerprint& arm : arms) {
    if (!meanings.contains(meaning_of(arm, plan))) apart.emplace(arm.name, &arm);
  }
  return apart;
}

void add_arms_line(const std::map<std::string, const ArmFingerprint*>& arms, std::string_view what,
                   std::vector<std::string>& lines) {
  if (arms.empty()) return;
  std::vector<std::string> names;
  names.reserve(arms.size());
  for (const auto& [name, arm] : arms) names.push_back(fmt::format("'{}'", name));
  lines.push_back(fmt::format("the {} {} {} {}", arms.size() > 1 ? "arms" : "arm", list_some(names),
                              arms.size() > 1 ? "were" : "was", what));
}

[[noreturn]] void refuse_changes(const std::filesystem::path& folder,
                                 const std::vector<std::string>& changes) {
  throw InputError(
      "{} holds a sweep whose plan or data has changed: {}. Its runs are untouched. A sweep can "
      "take more arms, seeds and tuning; for anything else, choose another folder with --out",
      folder.string(), list_some(changes, most_changes_named, "; "));
}

/// Lines on the arms that came and went.
std::vector<std::string> arms_history(const Fingerprint& before, const Fingerprint& now,
                                      const Design& design, const std::filesystem::path& folder) {
  const std::vector<ArmFingerprint> arms = arms_as_then(before, design);
  const auto added = arms_apart(arms, before.arms, design.plan());
  const auto gone = arms_apart(before.arms, arms, design.plan());

  std::vector<std::string> faults;
  std::set<std::string> told;
  for (const ArmFingerprint& arm : arms) {
    const auto old = gone.find(arm.name);
    if (old == gone.end()) continue;
    for (const std::string& line : arm_changes(*old->second, arm)) {
      if (!told.insert(line).second) continue;
      faults.push_back(&arm == arms.data() ? line : fmt::format("{} in '{}'", line, arm.name));
    }
  }
  if (faults.empty() && added.size() == arms.size()) {
    add_changes(before.plan, now.plan, "vary.", faults);
    for (std::string& line : arm_changes(before.arms[0], arms[0])) {
      faults.push_back(std::move(line));
    }
    faults.emplace_back("no arm is as it was");
  }
  if (!faults.empty()) refuse_changes(folder, faults);

  std::vector<std::string> lines;
  add_arms_line(added, "added", lines);
  add_arms_line(gone, "taken out", lines);
  return lines;
}

}  // namespace

Fingerprint grown_from(const Fingerprint& before, const Design& design,
                       const std::filesystem::path& folder) {
  Fingerprint now = as_written(design.fingerprint());
  std::vector<std::string> lines;
  add_changes(before.plan, now.plan, "sweep.score", lines);
  if (!lines.empty()) refuse_changes(folder, lines);
  if (before.plan != now.plan || before.arms != now.arms) {
    lines = arms_history(before, now, design, folder);
  }
  add_changes(before.plan, now.plan, "sweep.metric", lines);
  add_changes(before.plan, now.plan, "tune.", lines);
  if (before.seeds > 0 && now.seeds > before.seeds) {
    lines.push_back(fmt::format("the seeds went from {} to {}", before.seeds, now.seeds));
  }

  now.seeds = std::max(now.seeds, before.seeds);
  now.rearranged = before.rearranged || before.plan != now.plan;
  now.predates_finalists = before.predates_finalists && design.plan().finalists == 0;
  now.later = before.later;
  if (!lines.empty()) now.later.push_back(fmt::to_string(fmt::join(lines, ", and ")));
  return now;
}

}  // namespace convnet
