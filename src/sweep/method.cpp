#include "sweep/method.h"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "core/text.h"
#include "sweep/ranges.h"
#include "sweep/wording.h"

namespace convnet {
namespace {

template <typename T, typename Owner>
std::set<T> over_arms(const Summary& summary, T Owner::* member) {
  std::set<T> values;
  for (const ArmSummary& arm : summary.arms) values.insert(arm.*member);
  return values;
}

/// "20 seeds" or "3 to 4 seeds".
std::string counted_range(const std::set<Index>& counts, std::string_view noun) {
  return (counts.size() > 1 ? with_commas(*counts.begin()) + " to " : "") +
         counted(*counts.rbegin(), noun);
}

std::string keys_of(const std::vector<Axis>& axes) {
  std::vector<std::string> keys;
  keys.reserve(axes.size());
  for (const Axis& axis : axes) keys.push_back(axis.key);
  if (keys.size() < 2) return fmt::to_string(fmt::join(keys, ""));
  return fmt::format("{} and {}", fmt::join(keys.begin(), keys.end() - 1, ", "), keys.back());
}

std::string training_method(const Summary& summary) {
  const std::set<Index> sizes = over_arms(summary, &ArmSummary::train_images);
  const std::set<Index> runs = over_arms(summary, &ArmSummary::n);
  const bool several = summary.arms.size() > 1;
  std::string text = fmt::format(
      "{} trained {}{} on {}{} with {}{}, and report {}.",
      summary.complete ? "We" : "This sweep is unfinished. So far we",
      counted(std::ssize(summary.arms), "arm"), summary.arch.empty() ? "" : " of " + summary.arch,
      fmt::join(over_arms(summary, &ArmSummary::data), " and "),
      sizes.contains(0) ? "" : fmt::format(" ({})", counted_range(sizes, "training image")),
      summary.folds == 0 ? counted_range(runs, "seed")
      : summary.complete
          ? fmt::format("{} on {} stratified folds", counted(summary.seeds, "seed"), summary.folds)
          : fmt::format("{} on {} stratified folds", counted_range(runs, "run"), summary.folds),
      !several           ? ""
      : summary.complete ? " each, the same in every arm"
                         : " each",
      summary.score_name());
  if (several) text += fmt::format(" The arms differ in {}.", keys_of(summary.varied));

  std::vector<std::string> overrides;
  for (const auto& [key, value] : summary.overrides) {
    if (key != "data.path") overrides.push_back(fmt::format("{} = {}", key, value));
  }
  if (!overrides.empty()) text += fmt::format(" Every run had {}.", fmt::join(overrides, ", "));

  const std::set<std::string> reseeds = over_arms(summary, &ArmSummary::reseed);
  return text +
         fmt::format(" The seed sets {}.",
                     reseeds.size() > 1          ? "what each arm's reseed setting names"
                     : reseeds.contains("init")  ? "the initial weights alone"
                     : reseeds.contains("order") ? "the order of the samples alone"
                     : reseeds.contains("augment")
                         ? "augmentation and dropout alone"
                         : "the initial weights, the order of the samples and any augmentation");
}

bool searches_ranges(const Summary& summary) {
  return std::ranges::any_of(summary.tuned, [](const Axis& it) { return it.range.has_value(); });
}

/// Where the candidates came from.
std::string search_method(const Summary& summary) {
  const auto& candidates = summary.arms[0].candidates;
  if (!searches_ranges(summary)) {
    return candidates.back().round > 0 ? " The grid was extended where a winner lay at its edge."
                                       : "";
  }
  std::vector<std::string> ranges;
  ranges.reserve(summary.tuned.size());
  for (const Axis& axis : summary.tuned) ranges.push_back(axis.key + " = " + values_text(axis));
  const auto dropped = std::ranges::count_if(
      candidates, [](const Candidate& it) { return it.dropped_after.has_value(); });
  return fmt::format(
      " They were drawn by a Sobol sequence from {}.{}", fmt::join(ranges, "; "),
      dropped > 0
          ? fmt::format(" Successive halving, at thirds of the epochs, dropped {} of each arm's.",
                        dropped)
          : "");
}

std::string tuning_method(const Summary& summary) {
  const auto& candidates = summary.arms[0].candidates;
  if (candidates.empty()) return {};
  const Index finalists = std::ranges::count(candidates, true, &Candidate::finalist);
  return fmt::format(
      " For each arm we chose {} on {} from the same {}, with {} each{}.{} The {}best mean {} "
      "won.{} Those runs were not scored on the test part, and their seeds were not used again.",
      keys_of(summary.tuned), summary.folds > 0 ? "the held-out folds" : "validation data",
      counted(std::ssize(candidates), "candidate"), counted(summary.tune_seeds, "seed"),
      finalists > 0 ? fmt::format(" and {} more for its {}", summary.final_seeds,
                                  counted(finalists, "finalist"))
                    : "",
      search_method(summary),
      finalists > 0 ? "finalist with the fewest failed runs, then the " : "", summary.metric.name(),
      summary.arms[0].tuned_by_fold.empty()
          ? ""
          : " Each fold was scored with the setting that won on the other folds.");
}

std::string interval_method(const Summary& summary) {
  return fmt::format(
      " Means have 95% Student's t intervals over {}, cut off at 0{}. A run has failed if it "
      "diverged or ended at chance. It is kept, and a diverged one is scored at chance.",
      summary.folds > 0 ? "the folds' means, widened by Nadeau and Bengio's correction for their "
                          "shared training data"
                        : "seeds",
      summary.metric.is_loss() ? "" : " and 100%");
}

std::string holm_method(const auto& comparisons, std::string_view things) {
  const auto tests =
      std::ranges::count_if(comparisons, [](const Comparison& it) { return bool(it.p); });
  return tests > 1 ? fmt::format(" with Holm's correction for {} {}", tests, things) : "";
}

std::string testing_method(const Summary& summary) {
  const auto tested = [](const Comparison& it) { return it.p.has_value(); };
  if (!summary.complete || std::ranges::none_of(summary.comparisons, tested)) return {};
  const bool signs =
      std::ranges::contains(summary.comparisons, PairedTest::sign, &Comparison::test);
  std::string text = fmt::format(
      " Arms{} were compared by two-sided t tests paired by {}{}{}, at the 5% level{}. Two arms "
      "that do not differ, and never failed, are called equivalent if the 95% interval of their "
      "difference lies within {} of zero.",
      summary.pools_cells() ? fmt::format(" that differ in {} alone", summary.compare) : "",
      summary.unit_name(), summary.folds > 0 ? ", with the same correction" : "",
      signs ? fmt::format(" (exact sign tests and medians where {}the differences were constant)",
                          summary.folds > 0 ? "" : "a run failed or ")
            : "",
      holm_method(summary.comparisons, "comparisons"), summary.metric.margin(summary.margin));
  if (!summary.pools_cells()) return text;
  return text + fmt::format(
                    " For the pooled effect, each {}'s differences were averaged over the cells, "
                    "and those means tested in the same way{}. Whether the cells differ was tested "
                    "by each one against the mean of the others, with Bonferroni's correction.",
                    summary.unit_name(), holm_method(summary.effects, "effects"));
}

/// Choices made after seeing results weaken a test, so a reader must know of them.
std::string growth_method(const Summary& summary) {
  if (summary.later.empty()) return {};
  return fmt::format(
      " The plan was changed later, after the sweep had begun: {}. Runs whose config and data "
      "were unchanged were kept{}.",
      fmt::join(summary.later, "; then "),
      summary.tuned.empty() ? "" : ", and every arm had the same tuning budget");
}

/// Of a good arm, because that is where differences are small enough for it to matter.
std::string sampling_method(const Summary& summary) {
  const auto arm = std::ranges::find_if(summary.arms, [&](const ArmSummary& it) {
    return summary.best.empty() ? it.n > it.failed : it.name == summary.best.front();
  });
  if (arm == summary.arms.end() || (summary.folds > 0 && summary.score != "test")) return {};
  return fmt::format(
      " The intervals cover the choice of {}. The {} {} images are a sample too: at an accuracy of "
      "{} their standard error is {} points, which more seeds do not shrink. Arms share those "
      "images, so it cancels in part from a difference.",
      summary.folds > 0 ? "seed and training data" : "seed on this one split of the data",
      with_commas(arm->images), summary.score, percentage(arm->means.accuracy),
      in_points(arm->sampling_error));
}

const Candidate* chosen_candidate(const ArmSummary& arm) {
  const auto found = std::ranges::find(arm.candidates, arm.tuned, &Candidate::settings);
  return found == arm.candidates.end() ? nullptr : &*found;
}

}  // namespace

std::string method_of(const Summary& summary) {
  if (summary.runs_finished() == 0) {
    return "This sweep is unfinished, and no confirmation run has ended yet.";
  }
  return training_method(summary) + tuning_method(summary) + interval_method(summary) +
         testing_method(summary) + growth_method(summary) + sampling_method(summary);
}

std::vector<std::string> notes_on(const Summary& summary) {
  std::vector<std::string> notes;
  const bool chooses = summary.arms.size() > 1 || (!summary.tuned.empty() && summary.folds == 0);
  if (summary.score == "validation" && summary.runs_finished() > 0 && chooses) {
    notes.emplace_back(
        "No test part was scored. Whatever is chosen by these figures will look a little better "
        "here than on new data.");
  }
  const auto note_arms = [&](std::string_view before, std::string_view after, const auto& wanted) {
    const std::string names = arms_where(summary, wanted);
    if (!names.empty()) notes.push_back(fmt::format("{}{}{}", before, names, after));
  };
  note_arms("Some test images are also training images for ",
            ". They are scored with the rest, which flatters the figures.",
            [](const ArmSummary& arm) { return arm.overlap > 0; });
  note_arms("Failed runs worsen the mean and the SD, so read the median of ",
            ". A lower learning rate often cures such failures.",
            [&](const ArmSummary& arm) { return arm.failed > 0 && !summary.mostly_failed(arm); });
  note_arms("The setting that tuning chose had failed in some of its runs for ", ".",
            [](const ArmSummary& arm) {
              const Candidate* chosen = chosen_candidate(arm);
              return chosen != nullptr && chosen->failed > 0;
            });
  note_arms(fmt::format("Tuning ended at the edge of its {} for ",
                        searches_ranges(summary) ? "range" : "grid"),
            "; a wider one may do better.",
            [](const ArmSummary& arm) { return arm.tuned_at_edge; });
  note_arms("The seed changed nothing in ", ": those runs are one run repeated.",
            [](const ArmSummary& arm) { return arm.repeated; });
  return notes;
}

}  // namespace convnet
