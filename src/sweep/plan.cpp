#include "sweep/plan.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "config/experiments.h"
#include "config/values.h"
#include "convnet/core/error.h"
#include "core/spelling.h"
#include "core/text.h"
#include "sweep/grid.h"
#include "sweep/ranges.h"

namespace convnet {
namespace {

constexpr auto plan_sections = std::to_array<std::string_view>({"sweep", "set", "vary", "tune"});
constexpr auto sweep_keys = std::to_array<std::string_view>(
    {"arch", "seeds", "reseed", "margin", "score", "compare", "metric", "folds", "anatomy"});
constexpr auto reseed_names = std::to_array<std::string_view>({"all", "init", "order", "augment"});
constexpr auto score_names = std::to_array<std::string_view>({"validation", "test"});
/// With more, correcting for every pair would leave the tests little power.
constexpr Index most_arms_in_pairs = 10;

/// The plan's entries by section, with the overrides on top.
class PlanText {
 public:
  PlanText(std::vector<Section> sections, std::filesystem::path file) : file_(std::move(file)) {
    for (Section& section : sections) {
      check_section(section);
      for (Entry& entry : section.entries) {
        if (const Entry* earlier = (*this)[section.name].find(entry.key)) {
          throw InputError("{}: {} is already set, at {}", entry.place, entry.key, earlier->place);
        }
        (*this)[section.name].entries.push_back(std::move(entry));
      }
    }
  }

  Section& operator[](const std::string& name) { return sections_[name]; }

  void override(Entry entry) {
    std::string section = entry.key.substr(0, entry.key.find('.'));
    if (section != entry.key && std::ranges::contains(plan_sections, section)) {
      entry.key.erase(0, section.size() + 1);
    } else {
      if (std::ranges::contains(sweep_keys, entry.key)) {
        refuse(entry, fmt::format("did you mean sweep.{}?", entry.key));
      }
      section = "set";
    }
    typed_.insert(entry.place);
    auto& entries = (*this)[section].entries;
    // In its place, so that the arms keep their order.
    const auto old = std::ranges::find(entries, entry.key, &Entry::key);
    (old == entries.end() ? entries.emplace_back() : *old) = std::move(entry);
  }

  /// A path in the file starts from the file's folder when it exists there.
  Entry located(Entry entry) const {
    if (!names_file(entry.key) || entry.text().empty() || typed_.contains(entry.place))
      return entry;
    for (const char* extension : {"", entry.key == "arch" ? ".cfg" : ""}) {
      std::error_code ignored;
      const auto beside = file_.parent_path() / (entry.text() + extension);
      if (exists(beside, ignored)) return {entry.key, quote_value(beside.string()), entry.place};
    }
    return entry;
  }

 private:
  static void check_section(const Section& section) {
    if (std::ranges::contains(plan_sections, section.name)) return;
    throw InputError("{}: a plan has no [{}] section; {}", section.place, section.name,
                     is_config_section(section.name)
                         ? "name a config with `arch` in [sweep], and change its settings "
                           "in [set], as in train.epochs = 3"
                         : suggest(section.name, plan_sections));
  }

  std::filesystem::path file_;
  std::map<std::string, Section> sections_;
  /// The places of overrides, whose paths start from the current folder.
  std::set<std::string> typed_;
};

void read_compare(const Entry& entry, Plan& plan) {
  plan.compare_by = canonical_name(entry.text());
  std::vector<std::string_view> choices(compare_names.begin(), compare_names.end());
  for (const Axis& axis : plan.varied) {
    if (axis.key != "reseed" && axis.values.size() > 1) choices.emplace_back(axis.key);
  }
  const auto place = std::ranges::find(choices, plan.compare_by) - choices.begin();
  if (place == std::ssize(choices)) {
    refuse(entry, fmt::format("expected one of {}; a key must have two values or more in [vary]",
                              fmt::join(choices, ", ")));
  }
  plan.compare = place < std::ssize(compare_names) ? static_cast<Compare>(place) : Compare::key;
}

/// The keys that others' defaults and units follow.
void read_measuring(const Section& section, Plan& plan) {
  constexpr Index most_folds = 1000;
  if (const Entry* entry = section.find("metric")) plan.metric = {parse_choice<Monitor>(*entry)};
  if (const Entry* entry = section.find("folds"); entry != nullptr && entry->text() != "0") {
    plan.folds = static_cast<int>(parse_integer(*entry, 2, most_folds));
    plan.score = Part::validation;
    plan.seeds = 2;
  }
}

void read_sweep_section(const Section& section, Plan& plan) {
  read_measuring(section, plan);
  if (grid_size(plan.varied) > most_arms_in_pairs) read_compare({"compare", "first"}, plan);
  plan.anatomy =
      section.find("reseed") != nullptr || std::ranges::contains(plan.varied, "reseed", &Axis::key);
  for (const Entry& entry : section.entries) {
    if (entry.key == "seeds") {
      if (entry.items().size() > 1) refuse(entry, "expected how many seeds to run, not a list");
      plan.seeds = parse_integer(entry, 1, max_sweep_runs);
    } else if (entry.key == "margin") {
      plan.margin = parse_number(entry, 0, 100) / plan.metric.scale();
    } else if (entry.key == "score") {
      plan.score = parse_choice(entry, score_names) == 0 ? Part::validation : Part::test;
    } else if (entry.key == "compare") {
      read_compare(entry, plan);
    } else if (entry.key == "anatomy") {
      plan.anatomy = parse_flag(entry);
    } else if (!std::ranges::contains(sweep_keys, entry.key)) {
      throw InputError("{}: [sweep] has no key '{}'; {}", entry.place, entry.key,
                       !entry.key.contains('.') ? suggest(entry.key, sweep_keys)
                                                : "a config's keys go in [set], [vary] or [tune]");
    }
  }
}

void read_varied(PlanText& text, Plan& plan) {
  for (Entry entry : text["vary"].entries) {
    if (entry.key == "sweep.arch" || entry.key == "sweep.reseed") entry.key.erase(0, 6);
    if (is_range(entry)) refuse(entry, "arms need a list of values; a range goes in [tune]");
    plan.varied.push_back(read_axis(entry));
  }
  // A list in [sweep] varies too.
  for (const char* key : {"reseed", "arch"}) {
    const Entry* entry = text["sweep"].find(key);
    if (entry == nullptr || read_axis(*entry).values.size() == 1) continue;
    plan.varied.insert(plan.varied.begin(), read_axis(*entry));
  }
}

/// What follows from the keys together.
void settle_tuning(const Section& section, Plan& plan) {
  const auto range =
      std::ranges::find_if(plan.tuned, [](const Axis& it) { return bool(it.range); });
  const bool drawn = range != plan.tuned.end();
  if (drawn && plan.trials == 0) {
    throw InputError(
        "{}: {} is a range, so [tune] must say how many values to try, as in trials = 16",
        range->place, range->key);
  }
  for (const char* key : {"trials", "drop", "draw_seed"}) {
    const Entry* entry = section.find(key);
    if (entry == nullptr || drawn) continue;
    refuse(*entry, "this goes with a range, such as train.learning_rate = log 0.001..1");
  }
  if (section.find("drop") == nullptr) plan.drops = drawn;
  if (section.find("seeds") == nullptr && (drawn || plan.folds > 0)) plan.tune_seeds = 1;
  if (plan.tunes_by_other_folds()) {
    for (const auto& [key, on] :
         {std::pair("drop", plan.drops), {"finalists", plan.finalists > 0}}) {
      const Entry* entry = section.find(key);
      if (entry == nullptr || !on) continue;
      refuse(*entry,
             "that would give each fold a say in the settings that it scores; leave it out, or "
             "set score = test");
    }
    plan.drops = false;
    plan.finalists = 0;
  }
  if (plan.tuned.empty()) plan.tune_seeds = 0;
  if (plan.final_seeds == 0) plan.final_seeds = 2 * plan.tune_seeds;
}

void read_tune_section(const Section& section, Plan& plan) {
  for (const Entry& entry : section.entries) {
    if (entry.key == "seeds") {
      plan.tune_seeds = parse_integer(entry, 1, max_sweep_runs);
    } else if (entry.key == "finalists") {
      plan.finalists = parse_integer(entry, 0, max_sweep_runs);
      plan.names_finalists = true;
    } else if (entry.key == "final_seeds") {
      plan.final_seeds = parse_integer(entry, 1, max_sweep_runs);
    } else if (entry.key == "trials") {
      plan.trials = parse_integer(entry, 1, max_sweep_runs);
    } else if (entry.key == "draw_seed") {
      plan.draw_seed = parse_integer(entry, 0, std::numeric_limits<std::int64_t>::max());
    } else if (entry.key == "drop") {
      plan.drops = parse_flag(entry);
    } else if (entry.key == "extend") {
      plan.extensions = static_cast<int>(parse_integer(entry, 0, 10));
    } else if (!entry.key.contains('.') && entry.items().size() < 2) {
      throw InputError(
          "{}: [tune] has no key '{}'; it takes seeds, extend, finalists, final_seeds, trials, "
          "drop, draw_seed, and a config's keys with a list or a range, as in train.learning_rate "
          "= 0.05, 0.1, 0.2",
          entry.place, entry.key);
    } else if (entry.key.starts_with("data.") || entry.key.ends_with("seed") ||
               names_file(entry.key)) {
      refuse(entry, "candidates share their data, seeds and starting point; list this in [vary]");
    } else {
      plan.tuned.push_back(is_range(entry) ? read_range(entry) : read_axis(entry));
    }
  }
  settle_tuning(section, plan);
}

/// A lone candidate needs no finals.
Index finalists_among(double candidates, const Plan& plan) {
  if (candidates == 1) return 0;
  return static_cast<Index>(std::min(candidates, static_cast<double>(plan.finalists)));
}

/// Otherwise one of the two would silently lose.
void check_each_key_has_one_role(const Section& fixed, const Plan& plan) {
  for (const char* key : {"data.folds", "data.fold"}) {
    const auto axis = std::ranges::find(plan.varied, key, &Axis::key);
    const Entry* entry = fixed.find(key);
    if (plan.folds == 0 || (entry == nullptr && axis == plan.varied.end())) continue;
    throw InputError("{}: with `folds` in [sweep], the sweep sets {} itself",
                     entry != nullptr ? entry->place : axis->place, key);
  }
  std::map<std::string, std::string> lists;
  for (const auto& [section, axes] : {std::pair("vary", &plan.varied), {"tune", &plan.tuned}}) {
    for (const Axis& axis : *axes) {
      if (axis.key == "train.seed") {
        throw InputError(
            "{}: the sweep varies train.seed itself; say how many with `seeds` in [sweep]",
            axis.place);
      }
      if (const auto [earlier, fresh] = lists.emplace(axis.key, axis.place); !fresh) {
        throw InputError("{}: {} is already listed, at {}", axis.place, axis.key, earlier->second);
      }
      if (const Entry* entry = fixed.find(axis.key)) {
        throw InputError("{}: {} is also listed at {}; to change that list, use --set {}.{}=VALUES",
                         entry->place, axis.key, axis.place, section, axis.key);
      }
    }
  }
}

void check_size(const Plan& plan, const std::string& file) {
  const double arms = grid_size(plan.varied);
  const auto check = [&](double count, Index limit, std::string_view what) {
    if (count <= static_cast<double>(limit)) return;
    throw InputError("{} asks for {:.6g} {}, more than the limit of {}", file, count, what,
                     with_commas(limit));
  };
  check(arms, max_arms, "arms");
  const double candidates =
      plan.trials > 0 ? static_cast<double>(plan.trials) : grid_size(plan.tuned);
  const Index finals = finalists_among(candidates, plan) * plan.final_seeds;
  check(arms * static_cast<double>(plan.runs_per_seed()) *
            (static_cast<double>(plan.seeds + finals) +
             candidates * static_cast<double>(plan.tune_seeds)),
        max_sweep_runs, "runs");
  double rivals = plan.compare == Compare::pairs ? arms : 0;
  for (const Axis& axis : plan.varied) {
    if (axis.key == plan.compare_by) rivals = static_cast<double>(axis.values.size());
  }
  check(arms * (rivals - 1) / 2, max_comparisons, "comparisons");
}

ConfigText load_arch(const Entry& arch) {
  try {
    return ConfigText::load(arch.text());
  } catch (const InputError& error) {
    throw InputError("{} (the arch named at {})", error.what(), arch.place);
  }
}

void build_arms(PlanText& text, const std::string& file, Plan& plan) {
  std::map<std::string, ConfigText> loaded;
  std::set<std::string> names;
  const std::vector<GridPoint> as_typed = grid_points(plan.varied);
  for (Axis& axis : plan.varied) axis = without_full_paths(axis);
  const PointNamer name_of(plan.varied);
  for (GridPoint& point : grid_points(plan.varied)) {
    Section chosen;
    for (const auto& [key, value] : as_typed[plan.arms.size()]) {
      chosen.entries.push_back({key, quote_value(value), plan.varied[chosen.entries.size()].place});
    }
    const auto own_or_common = [&](const char* key) {
      return chosen.find(key) != nullptr ? chosen.find(key) : text["sweep"].find(key);
    };
    if (own_or_common("arch") == nullptr) {
      throw InputError("{} names no network; put `arch = fcn.cfg` or the like in [sweep]", file);
    }
    const Entry arch = text.located(*own_or_common("arch"));
    if (!loaded.contains(arch.value)) loaded.emplace(arch.value, load_arch(arch));
    const Entry* reseed = own_or_common("reseed");

    Arm arm{point.empty() ? std::filesystem::path(arch.text()).stem().string() : name_of(point),
            std::move(point),
            std::string(reseed_names[reseed != nullptr ? parse_choice(*reseed, reseed_names) : 0]),
            loaded.at(arch.value)};
    if (!names.insert(arm.name).second) throw InputError("{}: two arms are '{}'", file, arm.name);
    for (const Entry& entry : text["set"].entries) arm.config.set(text.located(entry));
    for (const Entry& entry : chosen.entries) {
      if (entry.key == fmt::format("train.{}_seed", arm.reseed)) {
        refuse(entry, fmt::format("reseed = {} varies this key already", arm.reseed));
      }
      if (entry.key != "arch" && entry.key != "reseed") arm.config.set(text.located(entry));
    }
    if (plan.folds > 0) {
      const std::string& place = text["sweep"].find("folds")->place;
      arm.config.set({"data.folds", fmt::to_string(plan.folds), place});
      arm.config.set({"data.fold", "1", place});
    }
    plan.arms.push_back(std::move(arm));
  }
}

std::string without_folders(const Entry& entry) {
  return names_file(entry.key) ? last_name(entry.text()) : entry.text();
}

void describe_common_settings(PlanText& text, Plan& plan) {
  if (!std::ranges::contains(plan.varied, "arch", &Axis::key)) {
    plan.arch = without_folders(*text["sweep"].find("arch"));
  }
  for (const Entry& entry : text["set"].entries) {
    plan.overrides.push_back({entry.key, without_folders(entry)});
  }
  std::ranges::sort(plan.overrides, {}, &Setting::key);
}

Plan plan_from(std::vector<Section> sections, const std::filesystem::path& file,
               std::span<const Entry> overrides) {
  PlanText text(std::move(sections), file);
  for (const Entry& entry : overrides) text.override(entry);

  Plan plan{.name = file.stem()};
  read_varied(text, plan);
  read_sweep_section(text["sweep"], plan);
  read_tune_section(text["tune"], plan);
  check_each_key_has_one_role(text["set"], plan);
  check_size(plan, file);
  build_arms(text, file, plan);
  plan.candidates = plan.trials > 0
                        ? draw_points(plan.tuned, plan.arms[0].config, plan.trials, plan.draw_seed)
                        : grid_points(plan.tuned);
  plan.finalists = finalists_among(static_cast<double>(plan.candidates.size()), plan);
  describe_common_settings(text, plan);
  return plan;
}

}  // namespace

Plan read_plan(const std::filesystem::path& path_or_name, std::span<const Entry> overrides) {
  const std::filesystem::path file = find_experiment(path_or_name, ".sweep");
  return plan_from(read_sections(file), file, overrides);
}

Plan parse_plan(std::string_view text, std::string_view name, std::span<const Entry> overrides) {
  return plan_from(parse_sections(text, name), name, overrides);
}

}  // namespace convnet
