#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convnet/core/names.h"
#include "convnet/model/config.h"
#include "convnet/train/evaluation.h"
#include "convnet/train/record.h"
#include "sweep/metric.h"

// What a sweep found: summary.json. Accuracies, differences and margins are all fractions. A figure
// that too few runs leave undefined is empty.
namespace convnet {

/// What a model scores on one part of the data. The loss is the plain cross-entropy.
struct Figures {
  std::optional<double> accuracy;
  std::optional<double> balanced_accuracy;
  std::optional<double> auc;
  std::optional<double> loss;

  static auto& of(auto& figures, Monitor figure) {
    return figure == Monitor::accuracy            ? figures.accuracy
           : figure == Monitor::balanced_accuracy ? figures.balanced_accuracy
           : figure == Monitor::auc               ? figures.auc
                                                  : figures.loss;
  }
  std::optional<double>& operator[](Monitor figure) { return of(*this, figure); }
  const std::optional<double>& operator[](Monitor figure) const { return of(*this, figure); }
};

inline constexpr std::array every_figure{Monitor::accuracy, Monitor::balanced_accuracy,
                                         Monitor::auc, Monitor::loss};

/// One finished run. A diverged one has chance for each figure that it would have had. One that
/// tuning has dropped is `stopped`, with the figures of its best epoch so far.
struct SeedResult {
  std::uint64_t seed = 0;
  /// From 1; 0 without folds.
  int fold = 0;
  RunStatus status = RunStatus::done;
  /// It ended at chance: diverged, collapsed, or never off the ground.
  bool failed = false;
  Figures validation;
  Figures test;
  /// On the test pictures that were not trained on, if some were.
  std::optional<double> test_accuracy_unseen;
  /// Its run folder, relative to the sweep's.
  std::string folder;
};

struct PlannedRun {
  std::uint64_t seed = 0;
  int fold = 0;
  std::string folder;
};

/// What a confirmation run is called on its own page.
struct PlaceInSweep {
  std::string sweep;
  std::string arm;
  PlannedRun run;
};

/// One setting that an arm's tuning tried.
struct Candidate {
  std::vector<Setting> settings;
  /// 0 if the plan lists it, else the extension of the grid that added it.
  int round = 0;
  /// Whether it went on to more seeds.
  bool finalist = false;
  /// The epoch after which it was given up.
  std::optional<int> dropped_after;
  Index failed = 0;
  /// The means over `runs`.
  Figures validation;
  std::vector<SeedResult> runs;
};

/// Which test images an arm gets wrong, over its runs that learned.
struct ImageAnatomy {
  Index runs = 0;
  Index always_wrong = 0;
  /// Wrong with some seeds and right with others.
  Index seed_dependent = 0;
  /// The first hundred of the always wrong, as places in the test part.
  std::vector<Index> examples;
};

/// Whether the seed that is best on validation stays ahead on test.
struct BestSeed {
  std::uint64_t seed = 0;
  /// Its accuracy less the arm's mean, on each part.
  double validation_lead = 0;
  double test_lead = 0;
  /// 1 is the best.
  Index test_rank = 0;
  /// Pearson's, between the two accuracies over the seeds.
  std::optional<double> correlation;
};

/// Figures of a sample. The intervals are Student's for the mean and chi-squared for the SD.
struct Spread {
  Index n = 0;
  std::optional<double> mean;
  std::optional<double> sd;
  std::optional<Interval> ci95;
  std::optional<Interval> sd_ci95;
  std::optional<double> median;
  std::optional<double> min;
  std::optional<double> max;
};

/// An arm's confirmation runs. The Spread is of their scores; with folds, its interval is from the
/// folds' means.
struct ArmSummary : Spread {
  /// Short and unique, such as "tanh" or "relu, init_gain=4".
  std::string name;
  /// One for each of Summary::varied, in that order.
  std::vector<Setting> settings;
  /// What the seed changes: "all", "init", "order" or "augment".
  std::string reseed;
  std::string data;
  /// Arms with the same number are scored on the same data set.
  Index data_set = 0;
  /// The sizes of the part that is trained on, and of the one that is scored. Held-out folds count
  /// together.
  Index train_images = 0;
  Index images = 0;
  /// Scored pictures that were also trained on.
  Index overlap = 0;
  /// 1 / classes.
  double chance = 0;
  /// The accuracy of always naming the largest class of the scored part.
  std::optional<double> majority_baseline;
  /// Whether the classes are so far from even that accuracy alone misleads.
  bool uneven = false;

  /// Of the network; multiply-adds are for one picture, forward.
  std::optional<Index> parameters;
  std::optional<Index> multiply_adds;
  /// The mean time of a run that did not diverge. No other figure depends on timing.
  std::optional<double> seconds;

  /// Counts of runs, each with Wilson's interval for its share. The failed include the diverged.
  Index failed = 0;
  std::optional<Interval> failed_ci95;
  Index diverged = 0;
  std::optional<Interval> diverged_ci95;
  /// If any failed: the likely cause and what to do, in a sentence or two.
  std::string failure_cause;
  /// The seed changed nothing, so the runs are one run repeated and have no intervals.
  bool repeated = false;
  /// The mean of each figure on the scored part.
  Figures means;
  /// What arms are chosen by.
  std::optional<double> validation_mean;
  /// With `overlap`: the mean accuracy on the other pictures.
  std::optional<double> mean_unseen;
  /// The standard error of the mean accuracy that comes from having only these images.
  std::optional<double> sampling_error;

  /// What tuning chose; empty without tuning and until it has ended.
  std::vector<Setting> tuned;
  /// Where the folds serve both tuning and scoring: for each, what the other folds chose for it.
  std::vector<std::vector<Setting>> tuned_by_fold;
  /// Whether that choice is still at the edge of a numeric grid or range.
  bool tuned_at_edge = false;
  /// In the order tried, so extensions come last.
  std::vector<Candidate> candidates;

  std::optional<ImageAnatomy> mistakes;
  std::optional<BestSeed> best_seed;
  /// By seed, then by fold.
  std::vector<SeedResult> runs;
  /// Those that have not finished, once tuning has ended.
  std::vector<PlannedRun> runs_left;
};

/// `better` is said of `a`. `failed`: an arm did not train in most of its runs. `none`: the runs
/// are not independent.
enum class Verdict { better, worse, equivalent, inconclusive, failed, none };
template <>
inline constexpr auto names_of<Verdict> =
    name_list("better", "worse", "equivalent", "inconclusive", "failed", "none");

/// `corrected_t` is Nadeau and Bengio's, over folds.
enum class PairedTest { t, sign, corrected_t };
template <>
inline constexpr auto names_of<PairedTest> = name_list("t", "sign", "corrected_t");

/// a - b on validation after an epoch, over the seeds with which both arms trained.
struct EpochLead {
  int epoch = 0;
  double difference = 0;
  std::optional<Interval> ci95;
  Index wins = 0;
  Index losses = 0;
};

/// Two arms, paired by seed. With folds, each fold gives one pair: the means over its seeds.
struct Comparison {
  /// The arms' names.
  std::string a;
  std::string b;
  /// With `compare = KEY`: what they share, such as "mnist, width=2".
  std::string cell;
  Index n = 0;
  PairedTest test = PairedTest::t;
  /// Of a - b: the mean under the t test, the median under the sign test.
  double difference = 0;
  std::optional<Interval> ci95;
  /// Empty if the runs are not independent.
  std::optional<double> p;
  std::optional<double> p_holm;
  /// Pairs in which `a` is better, and worse. A seed with which both arms failed is a tie.
  Index wins = 0;
  Index losses = 0;
  Verdict verdict = Verdict::inconclusive;
  /// If inconclusive: how many seeds in all would give a verdict four times in five.
  std::optional<Index> seeds_needed;
  /// The largest difference, either way, that lies in the interval.
  std::optional<double> bound;
  /// The verdict as a sentence.
  std::string conclusion;
  /// Of a long run, some epochs from the first to the last.
  std::vector<EpochLead> by_epoch;
};

/// Whether its difference says anything of the arms.
inline bool has_test(const Comparison& it) {
  return it.verdict != Verdict::failed && it.verdict != Verdict::none;
}

/// Two values of the compared key, which `a` and `b` hold, pooled over the cells: the combinations
/// of the other keys. Each seed gives one pair, the means over its cells.
struct Effect : Comparison {
  std::string key;
  /// Those pooled, and those that are not because their verdict is `failed` or `none`.
  Index cells = 0;
  Index cells_left_out = 0;
  /// Cells in which `a` leads, and `b`, by however little.
  Index cells_won = 0;
  Index cells_lost = 0;
  /// Of the difference being the same in every cell.
  std::optional<double> interaction_p;
  /// It is not the same, and each value leads somewhere.
  bool cells_disagree = false;
};

/// A picture that the runs which did not train on it put in another class than its label.
struct Suspect {
  /// Its place in the training part, and its file if it has one.
  Index index = 0;
  std::string file;
  std::string label;
  std::string predicted;
  /// Means over the seeds.
  double label_probability = 0;
  double probability = 0;
};

struct ClassRecall {
  std::string name;
  Index pictures = 0;
  /// The mean over the seeds.
  double recall = 0;
};

/// What an arm makes of each picture when that is held out.
struct OutOfFold {
  std::string arm;
  std::vector<ClassRecall> classes;
  /// The first few, from the likeliest to be mislabelled.
  std::vector<Suspect> suspects;
};

enum class Spacing { linear, log };
template <>
inline constexpr auto names_of<Spacing> = name_list("linear", "log");

/// A key and the values that it takes.
struct Axis {
  std::string key;
  /// Of a range, its two ends.
  std::vector<std::string> values;
  /// Where it was typed, for messages. It is not saved.
  std::string place;
  /// Empty for a list.
  std::optional<Spacing> range;
};

struct Summary {
  /// The plan's file name, less its extension.
  std::string name;
  /// The config that the arms share, unless they vary it, and what the plan changes in all of them.
  /// Paths are cut to their names.
  std::string arch;
  std::vector<Setting> overrides;
  /// The part that arms are scored on: "test" or "validation".
  std::string score;
  Metric metric;
  /// "pairs", "first", "none" or one of the varied keys.
  std::string compare;
  /// 0 without cross-validation.
  int folds = 0;
  /// Whether the seed anatomy is shown.
  bool anatomy = false;
  /// Confirmation seeds planned for each arm, and tuning seeds for each candidate.
  Index seeds = 0;
  Index tune_seeds = 0;
  /// Further seeds for each finalist of tuning.
  Index final_seeds = 0;
  double margin = 0;
  /// Whether every run has finished.
  bool complete = false;
  /// Whether a process is known to be at work on the rest. It is not saved.
  bool going = false;
  /// The runs of tuning that have ended, and the folders of those that are known to be left.
  Index tune_runs = 0;
  std::vector<std::string> tune_runs_left;
  /// The arms are every combination, with the last key changing fastest. Besides config keys there
  /// may be "arch" and "reseed". Full paths are cut to their names.
  std::vector<Axis> varied;
  /// As planned, without extensions.
  std::vector<Axis> tuned;
  std::vector<ArmSummary> arms;
  std::vector<Comparison> comparisons;
  std::vector<Effect> effects;
  /// For each data set, the name of the arm with the best mean on validation.
  std::vector<std::string> best;
  /// With folds, for each of those arms, once the sweep is complete.
  std::vector<OutOfFold> out_of_fold;
  /// How the plan changed after the sweep had begun, once for each time.
  std::vector<std::string> later;
  /// A paragraph for a paper, in plain text.
  std::string method;
  /// What a reader must know beside the figures, a sentence or two each.
  std::vector<std::string> notes;

  const ArmSummary& arm_named(const std::string& arm) const;
  /// The comparisons that an effect pools, and those that it leaves out.
  std::vector<const Comparison*> cells_of(const Effect& effect) const;
  /// Whether there are effects, and they say more than the comparisons.
  bool pools_cells() const { return !effects.empty() && comparisons.size() > effects.size(); }
  /// "test accuracy", "out-of-fold AUC".
  std::string score_name() const;
  const Figures& figures_of(const SeedResult& run) const {
    return score == "test" ? run.test : run.validation;
  }
  /// What `run` counts for in this sweep.
  double score_of(const SeedResult& run) const {
    return figures_of(run)[metric.figure].value_or(0);
  }
  /// Runs that share a unit are averaged before any test: the fold, or else the seed.
  std::uint64_t unit_of(const SeedResult& run) const { return folds > 0 ? run.fold : run.seed; }
  std::string_view unit_name() const { return folds > 0 ? "fold" : "seed"; }
  Index runs_per_arm() const { return seeds * std::max(folds, 1); }
  /// Whether most of the planned runs have failed, however any others end.
  bool mostly_failed(const ArmSummary& arm) const { return 2 * arm.failed > runs_per_arm(); }
  /// Confirmation runs.
  Index runs_finished() const {
    Index count = 0;
    for (const ArmSummary& arm : arms) count += arm.n;
    return count;
  }
};

constexpr std::string_view sweep_file_name = "sweep.json";
constexpr std::string_view summary_file_name = "summary.json";
/// A script that carries on with an unfinished sweep, if a command began it.
constexpr std::string_view resume_file_name = "convnet-resume.sh";
constexpr std::string_view suspects_file_name = "suspects.csv";
/// For each of Summary::out_of_fold, by its number: the suspects' pixels, as N x H x W x C.
constexpr std::string_view suspect_pictures_file_name = "suspects.safetensors";

/// Whether a sweep has begun in this folder.
bool holds_sweep(const std::filesystem::path& folder);
/// Reads a sweep folder's summary.json. For a run's curves, use read_record(folder / run.folder).
Summary read_summary(const std::filesystem::path& folder);

/// The text of summary.json.
std::string to_json_text(const Summary& summary);
/// For a terminal: the verdict and the main table, or `in_full` all that Markdown has.
std::string to_text(const Summary& summary, bool in_full = false);
std::string to_markdown(const Summary& summary);
/// A fragment that needs the booktabs package.
std::string to_latex(const Summary& summary);

}  // namespace convnet
