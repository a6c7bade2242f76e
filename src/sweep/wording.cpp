#include "sweep/wording.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/text.h"
#include "sweep/conclusions.h"

namespace convnet {
namespace {

Headline spread_headline(const Summary& summary) {
  const Metric metric = summary.metric;
  std::vector<std::string> spreads;
  spreads.reserve(summary.arms.size());
  for (const ArmSummary& arm : summary.arms) {
    spreads.push_back(fmt::format("{} {}{}", arm.reseed, metric.number(arm.sd),
                                  arm.sd_ci95 ? " (" + metric.range(arm.sd_ci95) + ")" : ""));
  }
  return {fmt::format("How much the seed moves {}", summary.score_name()),
          {fmt::format("The SD{}, by what is reseeded, with 95% intervals: {}.",
                       metric.in_gap_units(), fmt::join(spreads, ", "))}};
}

std::string record_of(const Summary& summary, const ArmSummary& arm) {
  Index tested = 0;
  Index beaten = 0;
  for (const Comparison& pair : summary.comparisons) {
    if ((pair.a != arm.name && pair.b != arm.name) || pair.verdict == Verdict::failed || !pair.p)
      continue;
    ++tested;
    beaten += pair.verdict == (pair.a == arm.name ? Verdict::better : Verdict::worse) ? 1 : 0;
  }
  if (tested == 0) return " It was tested against no other arm, so its lead may be luck.";
  return fmt::format(" It was tested against {}, and shown to beat {}.", counted(tested, "other"),
                     beaten);
}

std::string standing_of(const Summary& summary, const ArmSummary& arm) {
  const Index rivals = std::ranges::count(summary.arms, arm.data_set, &ArmSummary::data_set);
  const std::string mean =
      fmt::format("a mean {} of {}, over {}", summary.score_name(), summary.metric.level(arm.mean),
                  counted(arm.n, summary.folds > 0 ? "run" : "seed"));
  if (rivals == 1) return fmt::format("'{}' has {}.", arm.name, mean);
  return fmt::format("Of {} arms on {}, '{}' is best on validation{}. It has {}.{}",
                     with_commas(rivals), arm.data, arm.name, summary.complete ? "" : " so far",
                     mean, summary.complete ? record_of(summary, arm) : "");
}

Headline best_headline(const Summary& summary) {
  constexpr std::size_t most_sets = 8;
  const auto trained = [&](const ArmSummary& arm) { return !summary.mostly_failed(arm); };
  if (std::ranges::none_of(summary.arms, trained)) return {"Every arm failed to train"};
  if (const ArmSummary& only = summary.arms.front(); summary.arms.size() == 1) {
    return {fmt::format("{} mean {}", summary.metric.level(only.mean), summary.score_name()),
            {standing_of(summary, only)}};
  }
  if (summary.best.empty()) {
    return {fmt::format("{} arms, with no validation data to choose by", summary.arms.size()),
            {"No arm is named the best, as that takes validation data; see data.validation."}};
  }
  const ArmSummary& first = summary.arm_named(summary.best.front());
  Headline headline{summary.best.size() > 1
                        ? "The best arm on validation, for each data set"
                        : fmt::format("{} is best on validation, with {} {}", first.name,
                                      summary.metric.level(first.mean), summary.score_name())};
  for (std::size_t i = 0; i < std::min(summary.best.size(), most_sets); ++i) {
    headline.lines.push_back(standing_of(summary, summary.arm_named(summary.best[i])));
  }
  return headline;
}

void add_failures(const Summary& summary, std::vector<std::string>& lines) {
  const auto failing = [](const ArmSummary& arm) { return arm.failed > 0; };
  const auto mostly = [&](const ArmSummary& arm) { return summary.mostly_failed(arm); };
  const std::size_t count = std::ranges::count_if(summary.arms, failing);
  if (count > most_conclusions) {
    Index runs = 0;
    for (const ArmSummary& arm : summary.arms) runs += arm.failed;
    lines.push_back(fmt::format("{} of {} failed to train, in {} arms: {}.", with_commas(runs),
                                counted(summary.runs_finished(), "run"), count,
                                arms_where(summary, failing)));
  }
  std::size_t told = 0;
  for (const ArmSummary& arm : summary.arms) {
    // Of many, one stands as an example; summary.json has each cause.
    if (!failing(arm) || (count > most_conclusions && (told > 0 || !mostly(arm)))) continue;
    lines.push_back(failure_count(arm) +
                    (mostly(arm) ? ' ' + arm.failure_cause + doctor_hint(arm) : ""));
    ++told;
  }
}

std::string tally_of(const auto& comparisons, std::string_view things) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(comparisons, verdict, &Comparison::verdict);
  };
  const auto if_any = [&](Verdict verdict, std::string_view what) {
    return count(verdict) > 0 ? fmt::format(", {} {}", count(verdict), what) : "";
  };
  return fmt::format("Of {} {}: {} different, {} equivalent, {} inconclusive{}{}.",
                     comparisons.size(), things, count(Verdict::better) + count(Verdict::worse),
                     count(Verdict::equivalent), count(Verdict::inconclusive),
                     if_any(Verdict::failed, "failed"),
                     if_any(Verdict::none, "with no verdict, as their runs are not independent"));
}

void add_comparisons(const Summary& summary, std::vector<std::string>& lines) {
  if (summary.comparisons.size() <= most_conclusions) {
    for (const Comparison& it : summary.comparisons) {
      if (it.verdict != Verdict::failed) lines.push_back(it.conclusion);
    }
  } else if (summary.complete) {
    lines.push_back(tally_of(summary.comparisons, "comparisons"));
  }
}

/// The plan has asked about one key, so that goes first.
Headline effects_headline(const Summary& summary) {
  const std::vector<Effect>& effects = summary.effects;
  Headline headline{effects.size() == 1 ? short_verdict(summary, effects.front())
                                        : fmt::format("What {} changes", summary.compare)};
  if (effects.size() <= most_conclusions) {
    for (const Effect& effect : effects) headline.lines.push_back(effect.conclusion);
  } else if (summary.complete) {
    const auto disputed = std::ranges::count(effects, true, &Effect::cells_disagree);
    headline.lines.push_back(
        tally_of(effects, fmt::format("pairs of values of {}, each pooled over the cells",
                                      summary.compare)) +
        (disputed > 0 ? fmt::format(" The cells disagree about {} of them.", disputed) : ""));
  }
  add_failures(summary, headline.lines);
  return headline;
}

/// Accuracy alone flatters a network that neglects the small classes.
void add_baseline(const Summary& summary, std::vector<std::string>& lines) {
  const auto arm = std::ranges::find(summary.arms, true, &ArmSummary::uneven);
  if (arm == summary.arms.end() || summary.runs_finished() == 0) return;
  lines.push_back(fmt::format(
      "The classes of {} are far from even: the majority baseline, always naming the largest, has "
      "an accuracy of {} and a balanced accuracy of {}.{}",
      arm->data, percentage(arm->majority_baseline), percentage(arm->chance),
      summary.metric.figure == Monitor::accuracy
          ? " To judge by the latter, put metric = balanced_accuracy in [sweep]."
          : ""));
}

std::string progress_of(const Summary& summary) {
  const Index planned = summary.runs_per_arm() * std::ssize(summary.arms);
  if (summary.tune_runs_left.empty()) {
    return fmt::format("{} of {}", with_commas(summary.runs_finished()),
                       counted(planned, "confirmation run"));
  }
  return fmt::format("{} of {}, with {} to follow", with_commas(summary.tune_runs),
                     counted(summary.tune_runs + std::ssize(summary.tune_runs_left), "tuning run"),
                     counted(planned, "confirmation run"));
}

Headline findings_of(const Summary& summary) {
  if (summary.runs_finished() == 0) return {"No results yet"};
  if (summary.arms.size() == 2 && summary.comparisons.size() == 1) {
    const Comparison& only = summary.comparisons.front();
    Headline headline{short_verdict(summary, only), {only.conclusion}};
    if (only.by_epoch.size() > 1) headline.lines.push_back(course_of(summary, only));
    return headline;
  }
  if (summary.pools_cells()) return effects_headline(summary);
  Headline headline =
      asks_about_spread(summary) ? spread_headline(summary) : best_headline(summary);
  add_failures(summary, headline.lines);
  add_comparisons(summary, headline.lines);
  return headline;
}

}  // namespace

bool asks_about_spread(const Summary& summary) {
  return summary.varied.size() == 1 && summary.varied[0].key == "reseed";
}

std::string arms_where(const Summary& summary, FunctionRef<bool(const ArmSummary&)> wanted) {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> names;
  for (const ArmSummary& arm : summary.arms) {
    if (wanted(arm)) names.push_back(fmt::format("'{}'", arm.name));
  }
  return list_some(names, most_named);
}

Headline headline_of(const Summary& summary) {
  Headline headline = findings_of(summary);
  add_baseline(summary, headline.lines);
  if (summary.complete) return headline;
  const std::string progress = progress_of(summary);
  headline.title = (summary.going ? "Running: " : "Unfinished: ") + progress;
  headline.lines.insert(headline.lines.begin(),
                        fmt::format("This sweep is unfinished, at {}.{}", progress,
                                    summary.going ? "" : " The same command carries on."));
  return headline;
}

}  // namespace convnet
