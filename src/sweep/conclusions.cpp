#include "sweep/conclusions.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "core/text.h"
#include "io/shell.h"
#include "sweep/grid.h"
#include "sweep/statistics.h"

namespace convnet {
namespace {

/// Beyond this, a count of seeds says only that the difference is small, which the bound says
/// better.
constexpr Index most_seeds_advised = 100;

std::string p_text(double p) { return p < 0.001 ? "p < 0.001" : fmt::format("p = {:.3f}", p); }

bool first_leads(const Summary& summary, const Comparison& pair) {
  return pair.verdict == Verdict::better ||
         (pair.verdict != Verdict::worse && summary.metric.gain(pair.difference) >= 0);
}

/// The figures in brackets, all in favour of the leader.
std::string evidence_of(const Summary& summary, const Comparison& pair) {
  const bool a_leads = first_leads(summary, pair);
  const double sign = summary.metric.gain(a_leads ? 1 : -1);
  std::string text;
  if (pair.ci95) {
    const double one = sign * pair.ci95->low + 0.0;
    const double other = sign * pair.ci95->high + 0.0;
    text = fmt::format("95% interval {}; ",
                       summary.metric.range({{std::min(one, other), std::max(one, other)}}, true));
  }
  return text +
         fmt::format(
             "{}{}{}; ahead in {} of {}", pair.test == PairedTest::sign ? "median, sign test " : "",
             pair.p_holm != pair.p ? "adjusted " : "", p_text(pair.p_holm.value_or(1)),
             with_commas(a_leads ? pair.wins : pair.losses), counted(pair.n, summary.unit_name()));
}

std::string repetition_of(const ArmSummary& arm) {
  const std::string_view why =
      arm.reseed == "augment" ? "Without augmentation or dropout, reseed = augment changes nothing"
      : arm.reseed == "order" ? "Without shuffled batches, reseed = order changes nothing"
      : arm.reseed == "init"  ? "Without random initial weights, reseed = init changes nothing"
                              : "Nothing in its training depends on the seed";
  return fmt::format("the runs of '{}' are one run repeated. {}{}.", arm.name, why,
                     arm.reseed == "all" ? "" : "; use reseed = all");
}

/// What an inconclusive comparison shows all the same, and what would settle it.
std::string outlook_of(const Summary& summary, const Comparison& pair) {
  if (!pair.bound) return fmt::format("A verdict takes more {}s.", summary.unit_name());
  std::string text = fmt::format("They differ by at most {}, as far as these runs show.",
                                 summary.metric.gap(*pair.bound));
  if (pair.seeds_needed && *pair.seeds_needed <= most_seeds_advised) {
    text += fmt::format(" A verdict would take about {} seeds.", *pair.seeds_needed);
  }
  return text;
}

std::string tested_conclusion(const Summary& summary, const Comparison& pair, const std::string& a,
                              const std::string& b) {
  const Metric metric = summary.metric;
  const std::string& leader = first_leads(summary, pair) ? a : b;
  const std::string& other = first_leads(summary, pair) ? b : a;
  const std::string gap = metric.gap(std::abs(pair.difference));
  if (!summary.complete) {
    return fmt::format(
        "No verdict yet: after {} of {}, '{}' leads '{}' by {}{}.", with_commas(pair.n),
        counted(summary.folds > 0 ? summary.folds : summary.seeds, summary.unit_name()), leader,
        other, pair.test == PairedTest::sign ? "a median of " : "", gap);
  }
  const std::string lead = fmt::format("{} ({})", gap, evidence_of(summary, pair));
  if (pair.verdict == Verdict::equivalent) {
    return fmt::format("'{}' and '{}' are equivalent within {}: the first leads by {}.", leader,
                       other, metric.margin(summary.margin), lead);
  }
  if (pair.verdict == Verdict::inconclusive) {
    return fmt::format("Inconclusive: '{}' leads '{}' by {}. {}", leader, other, lead,
                       outlook_of(summary, pair));
  }
  const bool slight = pair.bound && *pair.bound < summary.margin;
  return fmt::format(
      "'{}' is better than '{}' by {}.{}", leader, other, lead,
      slight ? fmt::format(" That is less than the margin of {}.", metric.margin(summary.margin))
             : "");
}

std::string tested_verdict(const Summary& summary, Verdict verdict, const std::string& a,
                           const std::string& b) {
  switch (verdict) {
    case Verdict::better:
      return fmt::format("{} is better than {}", a, b);
    case Verdict::worse:
      return fmt::format("{} is better than {}", b, a);
    case Verdict::equivalent:
      return fmt::format("{} and {} are equivalent within {}", a, b,
                         summary.metric.margin(summary.margin));
    case Verdict::failed:
      return fmt::format("{} and {} cannot be compared, as most cells failed to train", a, b);
    case Verdict::none:
      return "No verdict: the runs are not independent";
    default:
      return fmt::format("{} against {} is inconclusive", a, b);
  }
}

/// "'gelu' leads by 0.50 points in 'mnist'".
std::string lead_in(const Summary& summary, const Effect& effect, const Comparison& cell) {
  const bool a_leads = summary.metric.gain(cell.difference) >= 0;
  return fmt::format("'{}' leads by {} in '{}'", value_name(summary, a_leads ? effect.a : effect.b),
                     summary.metric.gap(std::abs(cell.difference)), cell.cell);
}

/// A sentence, with a space before it, if the cells do not tell one story.
std::string interaction_of(const Summary& summary, const Effect& effect) {
  if (!summary.complete || !effect.interaction_p || *effect.interaction_p >= significance) {
    return {};
  }
  std::vector<const Comparison*> cells = summary.cells_of(effect);
  std::erase_if(cells, [](const Comparison* it) { return !has_test(*it); });
  const auto [least, most] = std::ranges::minmax(cells, {}, &Comparison::difference);
  return fmt::format(
      " {} ({}): {}, {} {}.",
      effect.cells_disagree ? "The cells disagree" : "The size of the lead depends on the cell",
      p_text(*effect.interaction_p), lead_in(summary, effect, *most),
      effect.cells_disagree ? "but" : "and", lead_in(summary, effect, *least));
}

}  // namespace

std::string failure_count(const ArmSummary& arm) {
  return fmt::format("'{}' failed to train in {} of {}.", arm.name, with_commas(arm.failed),
                     counted(arm.n, "run"));
}

std::string doctor_hint(const ArmSummary& arm) {
  const auto run = std::ranges::find(arm.runs, true, &SeedResult::failed);
  if (run == arm.runs.end()) return {};
  return fmt::format(" In the sweep's folder, convnet-doctor --arch {} looks for a fix.",
                     shell_word(fmt::format("{}/{}", run->folder, config_file_name)));
}

std::string value_name(const Summary& summary, const std::string& value) {
  const auto axis = std::ranges::find(summary.varied, summary.compare, &Axis::key);
  if (axis == summary.varied.end()) return value;
  return PointNamer({&*axis, 1})({{axis->key, value}});
}

std::string conclusion_of(const Summary& summary, const Comparison& comparison, const ArmSummary& a,
                          const ArmSummary& b) {
  std::string text;
  if (comparison.verdict == Verdict::none) {
    text = "No verdict: " + repetition_of(a.repeated ? a : b);
  } else if (comparison.verdict == Verdict::failed) {
    text = fmt::format("Failed: '{}' and '{}' cannot be compared.", a.name, b.name);
  } else {
    text = tested_conclusion(summary, comparison, a.name, b.name);
    if (comparison.wins + comparison.losses == 0) text += " They scored the same with every seed.";
  }
  for (const ArmSummary* arm : {&a, &b}) {
    if (arm->failed > 0) text += ' ' + failure_count(*arm);
    const bool said_later =
        arm == &a && summary.mostly_failed(b) && a.failure_cause == b.failure_cause;
    if (summary.mostly_failed(*arm) && !said_later) text += ' ' + arm->failure_cause;
  }
  if (comparison.verdict == Verdict::failed) text += doctor_hint(summary.mostly_failed(a) ? a : b);
  return text;
}

std::string verdict_word(const Summary& summary, const Comparison& comparison) {
  const bool waits = !summary.complete && comparison.verdict == Verdict::inconclusive;
  return std::string(waits ? "not yet" : to_string(comparison.verdict));
}

std::string conclusion_of(const Summary& summary, const Effect& effect) {
  const std::string a = value_name(summary, effect.a);
  const std::string b = value_name(summary, effect.b);
  if (!has_test(effect)) return tested_verdict(summary, effect.verdict, a, b) + '.';
  std::string pooled = tested_conclusion(summary, effect, a, b);
  pooled.replace(0, 1, lower_case(pooled.substr(0, 1)));
  if (effect.cells_disagree && effect.verdict == Verdict::inconclusive) {
    // A bound on the mean would pass for one on every cell.
    pooled =
        fmt::format("'{}' - '{}' is {} (95% interval {}).", a, b,
                    summary.metric.gap(effect.difference), summary.metric.range(effect.ci95, true));
  }
  const bool a_leads = first_leads(summary, effect);
  std::string text =
      fmt::format("'{}' leads in {} of {}. Pooled, {}{}", a_leads ? a : b,
                  with_commas(a_leads ? effect.cells_won : effect.cells_lost),
                  counted(effect.cells, "cell"), pooled, interaction_of(summary, effect));
  if (effect.cells_left_out > 0) {
    text += fmt::format(" That leaves out {} in which an arm failed to train or repeats one run.",
                        counted(effect.cells_left_out, "cell"));
  }
  return text;
}

std::string short_verdict(const Summary& summary, const Comparison& pair) {
  const ArmSummary& a = summary.arm_named(pair.a);
  const ArmSummary& b = summary.arm_named(pair.b);
  const ArmSummary& frailer = a.failed >= b.failed ? a : b;
  if (pair.verdict == Verdict::failed) {
    return summary.mostly_failed(a) && summary.mostly_failed(b)
               ? fmt::format("Both {} and {} failed to train", pair.a, pair.b)
               : fmt::format("{} failed to train", frailer.name);
  }
  std::string text = tested_verdict(summary, pair.verdict, pair.a, pair.b);
  if (frailer.failed == 0 || pair.verdict == Verdict::none) return text;
  if (a.failed > 0 && b.failed > 0) {
    return fmt::format("{}, but {} of {} failed", text, a.failed + b.failed,
                       counted(a.n + b.n, "run"));
  }
  return fmt::format("{}; {} failed in {} of {}", text, frailer.name, frailer.failed,
                     counted(frailer.n, "run"));
}

std::string short_verdict(const Summary& summary, const Effect& effect) {
  const std::string a = value_name(summary, effect.a);
  const std::string b = value_name(summary, effect.b);
  if (effect.cells_disagree) return fmt::format("{} against {}: the cells disagree", a, b);
  std::string text = tested_verdict(summary, effect.verdict, a, b);
  if (!has_test(effect)) return text;
  return fmt::format(
      "{}, over {}{}", text, counted(effect.cells, "cell"),
      effect.cells_left_out > 0 ? fmt::format(" of {}", effect.cells + effect.cells_left_out) : "");
}

std::string course_of(const Summary& summary, const Comparison& comparison) {
  const auto after = [&](const EpochLead& lead) {
    if (std::abs(lead.difference) < 0.00005) {
      return fmt::format("they are level after epoch {}", lead.epoch);
    }
    return fmt::format("'{}' leads by {} after epoch {}",
                       summary.metric.gain(lead.difference) >= 0 ? comparison.a : comparison.b,
                       summary.metric.gap(std::abs(lead.difference)), lead.epoch);
  };
  return fmt::format("On validation, {}, and {}.", after(comparison.by_epoch.front()),
                     after(comparison.by_epoch.back()));
}

}  // namespace convnet
