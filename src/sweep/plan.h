#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "convnet/data/load.h"
#include "convnet/model/config.h"
#include "sweep/grid.h"
#include "sweep/summary.h"

namespace convnet {

constexpr Index max_arms = 10'000;
/// Tuning and confirmation together.
constexpr Index max_sweep_runs = 100'000;
/// All pairs of 200 arms.
constexpr Index max_comparisons = 19'900;
/// Tuning's seeds start this far above confirmation's, so that the two never meet.
constexpr std::uint64_t tuning_seed_offset = 1'000'000;

/// Which arms are compared: every pair, the first with each other one, none, or those that differ
/// in one key alone.
enum class Compare { pairs, first, none, key };
constexpr auto compare_names = name_list("pairs", "first", "none");

/// One combination of the varied values.
struct Arm {
  std::string name;
  std::vector<Setting> settings;
  /// "all", "init", "order" or "augment".
  std::string reseed;
  /// Still without tuned values and seeds.
  ConfigText config;
};

/// A sweep plan, checked as far as it can be without its data.
struct Plan {
  std::string name;
  /// For the method: the arms' common config, if they have one, and [set], with paths cut to names.
  std::string arch;
  std::vector<Setting> overrides;
  Index seeds = 10;
  /// 0 without cross-validation.
  int folds = 0;
  Metric metric;
  /// A fraction, which the file has in points, or a loss.
  double margin = 0.001;
  /// Unset: the test part if every arm's data has one, else validation.
  std::optional<Part> score;
  Compare compare = Compare::pairs;
  /// As summary.json has it: one of those words, or the key.
  std::string compare_by = "pairs";
  /// Whether the plan asks what the seed changes.
  bool anatomy = false;
  /// Full paths are cut to their names here and in the arms' settings, but not in their configs.
  std::vector<Axis> varied;
  std::vector<Arm> arms;

  std::vector<Axis> tuned;
  /// With a range: how many candidates to draw, and the seed of the draw.
  Index trials = 0;
  std::uint64_t draw_seed = 1;
  /// The grid's points or those drawn; one without settings if nothing is tuned.
  std::vector<GridPoint> candidates;
  /// Whether the worse of the drawn candidates are given up early.
  bool drops = false;
  Index tune_seeds = 3;
  /// How often the tuning grid may grow.
  int extensions = 2;
  /// How many of each arm's candidates go on, and to how many more seeds. With 0 the highest mean
  /// wins at once.
  Index finalists = 2;
  Index final_seeds = 0;
  /// Otherwise a sweep that was begun without finalists goes on without them.
  bool names_finalists = false;

  /// How many runs each seed makes.
  Index runs_per_seed() const { return std::max(folds, 1); }
  /// Whether the folds serve both tuning and scoring, so that none may have a say in its own
  /// settings.
  bool tunes_by_other_folds() const {
    return folds > 0 && score == Part::validation && !tuned.empty();
  }
};

/// Reads a file, or an installed plan by name. An override's key is a config's, or else a plan's
/// with its section in front: `sweep.seeds`, `vary.net.activation`, `tune.seeds`.
Plan read_plan(const std::filesystem::path& path_or_name, std::span<const Entry> overrides = {});
/// The same for a plan's text. `name` stands for its file's.
Plan parse_plan(std::string_view text, std::string_view name,
                std::span<const Entry> overrides = {});

}  // namespace convnet
