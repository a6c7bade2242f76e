#include "doctor/doctor.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "convnet/model/build.h"
#include "convnet/train/run.h"
#include "doctor/data.h"
#include "doctor/remedies.h"
#include "doctor/start.h"

namespace convnet {
namespace doctor {
namespace {

/// A run learns if it gets this share of the way from chance to the best that is known.
constexpr double enough_progress = 0.8;
/// A milder fix is preferred while it gets this share of the way to the best one.
constexpr double close_to_best = 0.95;

/// Runs within this share of each other count as equal.
constexpr double as_good = 0.99;
constexpr Index fewest_judged = 30;

/// A tried change, with what it shows if it is the fix.
struct Cure {
  Attempt attempt;
  std::vector<Finding> findings;
};

class Doctor {
 public:
  Doctor(const ConfigText& text, const RunData& data, Team& team,
         const std::function<void(Index, Index)>& progress)
      : text_(text),
        config_(text.resolve()),
        architecture_(build_architecture(config_, data.shape(), data.classes())),
        trials_(text, data, team, progress),
        data_(examine_data(data, trials_.pool(), trials_.judged())),
        start_(examine_start(config_, data, team)) {}

  Diagnosis examine() {
    result_ = {.layers = start_.layers,
               .trial_steps = trials_.steps(),
               .judged_pictures = trials_.judged().size()};
    for (Index i = 0; i < std::ssize(architecture_.layers()); ++i) {
      result_.layer_names.push_back(architecture_.name(i));
    }
    std::vector<Flags> changes = ladder_on({});
    changes.emplace_back();
    result_.attempts = trials_.run(changes);
    result_.before = result_.attempts.back();
    result_.attempts.pop_back();
    const Cure by_rate = best_rung({}, result_.attempts);
    known_best_ = std::max({data_.nearest_mean, by_rate.attempt.accuracy, result_.before.accuracy});
    result_.checks = {data_.check, start_.loss, start_.signal, memorising_check(),
                      rate_check(by_rate.attempt)};
    result_.healthy = learns(result_.before);
    if (!result_.healthy || start_.symptom) treat(by_rate);
    // Classes with equal mean pictures are no fault if a network tells them apart.
    if (result_.healthy || result_.after) result_.checks.front().passed = true;
    return result_;
  }

 private:
  double standard_error(double accuracy) const {
    const double pictures = trials_.judged().size();
    return std::sqrt((accuracy * (1 - accuracy) + 1 / pictures) / pictures);
  }
  /// By three standard errors, since the best of many runs is asked about.
  bool beats_chance(double accuracy) const {
    return accuracy > data_.chance + 3 * standard_error(data_.chance);
  }
  bool reaches(double accuracy, double share, double goal) const {
    return accuracy + standard_error(accuracy) >= std::lerp(data_.chance, goal, share);
  }
  bool learns(const Attempt& attempt) const {
    return beats_chance(attempt.accuracy) &&
           reaches(attempt.accuracy, enough_progress, known_best_);
  }

  std::vector<Flags> ladder_on(const Flags& flags) const {
    std::vector<Flags> rungs;
    for (const double rate : rate_ladder(with_flags(text_, flags).recipe)) {
      rungs.push_back(flags + Flags{rate_flag(rate)});
    }
    return rungs;
  }

  /// The lowest rate that is as good as any: higher ones are nearer to diverging in a long run.
  Cure best_rung(std::vector<Finding> findings, const std::vector<Attempt>& rungs) const {
    const double best = std::ranges::max(rungs, {}, &Attempt::accuracy).accuracy;
    const Attempt& rung = *std::ranges::find_if(rungs, [&](const Attempt& it) {
      return reaches(it.accuracy, as_good, best) || it.accuracy == best;
    });
    findings.push_back(rate_finding(config_, architecture_,
                                    with_flags(text_, rung.settings).recipe.learning_rate,
                                    result_.before));
    return {rung, findings};
  }

  Check memorising_check() const {
    const Attempt attempt = trials_.memorise(data_.few);
    if (attempt.diverged) {
      return {"memorising", false, fmt::format("diverged in step {}", attempt.steps)};
    }
    return {"memorising", attempt.accuracy > 0.9,
            fmt::format("{:.0f} of {} pictures after {} steps on them alone",
                        attempt.accuracy * data_.few.size(), data_.few.size(), attempt.steps)};
  }

  Check rate_check(const Attempt& best) const {
    const Attempt& own = result_.before;
    std::string text =
        fmt::format("{} {}", config_.recipe.learning_rate,
                    own.diverged ? "diverges" : fmt::format("gives {:.1f}%", 100 * own.accuracy));
    if (!beats_chance(best.accuracy)) {
      return {"learning rate", learns(own), text + ", and no other rate beats chance"};
    }
    text += fmt::format("; the pick of the range, {}, gives {:.1f}%",
                        with_flags(text_, best.settings).recipe.learning_rate, 100 * best.accuracy);
    return {"learning rate", reaches(own.accuracy, enough_progress, best.accuracy), text};
  }

  /// Runs those that have not been run yet.
  std::vector<Attempt> run(const std::vector<Flags>& changes) {
    std::vector<Attempt>& known = result_.attempts;
    const auto find = [&](const Flags& flags) {
      return std::ranges::find(known, flags, &Attempt::settings);
    };
    std::vector<Flags> untried = changes;
    std::erase_if(untried, [&](const Flags& flags) { return find(flags) != known.end(); });
    for (Attempt& attempt : trials_.run(untried)) known.push_back(std::move(attempt));
    std::vector<Attempt> attempts(changes.size());
    std::ranges::transform(changes, attempts.begin(),
                           [&](const Flags& flags) { return *find(flags); });
    return attempts;
  }

  void try_each(std::vector<Remedy> remedies) {
    std::erase_if(remedies, [](const Remedy& remedy) { return remedy.flags.empty(); });
    std::vector<Flags> changes(remedies.size());
    std::ranges::transform(remedies, changes.begin(), &Remedy::flags);
    const std::vector<Attempt> attempts = run(changes);
    for (std::size_t i = 0; i < remedies.size(); ++i) {
      cures_.push_back({attempts[i], {remedies[i].finding}});
    }
  }

  /// For several faults at once: all the remedies over the range of rates, then without those that
  /// turn out not to be needed.
  void try_together(std::vector<Remedy> remedies) {
    const auto flags_without = [&](const Remedy* omitted) {
      Flags flags;
      for (const Remedy& remedy : remedies) {
        if (&remedy != omitted) flags = flags + remedy.flags;
      }
      return flags;
    };
    if (flags_without(nullptr).empty()) return;
    Cure cure = best_rung({}, run(ladder_on(flags_without(nullptr))));
    if (!learns(cure.attempt)) return;
    const double goal = cure.attempt.accuracy;
    remedies.push_back({{cure.attempt.settings.back()}, cure.findings.back()});
    for (Index i = std::ssize(remedies) - 1; i >= 0; --i) {
      const Attempt without =
          remedies[i].flags.empty() ? cure.attempt : run({flags_without(&remedies[i])}).front();
      if (!reaches(without.accuracy, as_good, goal) && !remedies[i].flags.empty()) continue;
      cure.attempt = without;
      remedies.erase(remedies.begin() + i);
    }
    cure.findings.resize(remedies.size());
    std::ranges::transform(remedies, cure.findings.begin(), &Remedy::finding);
    cures_.push_back(cure);
  }

  /// The first that works and is close to the best, so that a root cause goes before a crutch.
  const Cure* chosen_cure() const {
    double best = 0;
    for (const Cure& cure : cures_) best = std::max(best, cure.attempt.accuracy);
    const auto found = std::ranges::find_if(cures_, [&](const Cure& cure) {
      return learns(cure.attempt) && reaches(cure.attempt.accuracy, close_to_best, best);
    });
    return found == cures_.end() ? nullptr : &*found;
  }

  /// A bad start, or scores that can saturate. A rate that survives a short run of such a network
  /// may not survive a long one.
  bool fragile() const {
    return start_.symptom || config_.last_conv().activation != Activation::linear;
  }

  void treat(const Cure& by_rate) {
    std::vector<Remedy> remedies = retreats(text_, architecture_);
    // A learning rate that works is the simplest account, but if fragile() the last resort.
    if (!fragile()) cures_.push_back(by_rate);
    try_each(remedies);
    if (chosen_cure() == nullptr) try_together(remedies);
    if (chosen_cure() == nullptr) {
      try_each({batch_norm_remedy(text_), adam_remedy(config_.recipe)});
      remedies.push_back(batch_norm_remedy(text_));
    }
    if (chosen_cure() == nullptr && data_.labels_matter) try_together(remedies);
    if (fragile()) cures_.push_back(by_rate);
    conclude(chosen_cure());
  }

  /// A short run is scored on an average of its last weights. A real one at a constant rate is not,
  /// and its last step alone can cost it several points.
  Attempt steadied(const Attempt& fix) {
    const Recipe recipe = with_flags(text_, fix.settings).recipe;
    if (recipe.schedule != Schedule::constant || recipe.ema > 0) return fix;
    Attempt falling = run({fix.settings + Flags{"train.schedule=linear"}}).front();
    if (!learns(falling) || !reaches(falling.accuracy, close_to_best, fix.accuracy)) return fix;
    result_.note =
        "The schedule is not part of the cause. At a constant rate accuracy jumps from step to "
        "step, and a falling one settles it.";
    return falling;
  }

  void conclude(const Cure* cure) {
    const double before = result_.before.accuracy;
    if (result_.healthy) {
      // A symptom counts only if mending it helps.
      if (cure == nullptr || cure->attempt.accuracy <= before + 2 * standard_error(before)) return;
      result_.healthy = false;
    }
    if (start_.symptom) result_.findings.push_back(*start_.symptom);
    if (cure == nullptr) {
      result_.findings.insert(result_.findings.begin(), without_cure());
      return;
    }
    result_.after = steadied(cure->attempt);
    for (const Finding& finding : cure->findings) {
      // The symptom has said so already, and named the layer.
      if (!(start_.symptom && finding.cause == "initialisation")) {
        result_.findings.push_back(finding);
      }
    }
  }

  Finding without_cure() const {
    const double best =
        std::max(result_.before.accuracy,
                 std::ranges::max(result_.attempts, {}, &Attempt::accuracy).accuracy);
    const Index runs = std::ssize(result_.attempts) + 1;
    if (trials_.judged().size() < fewest_judged) {
      return {"data", std::nullopt,
              fmt::format(
                  "The data has too few pictures to tell learning from luck: only {} to score on.",
                  trials_.judged().size())};
    }
    if (!data_.labels_matter && !beats_chance(best)) {
      return {"data", std::nullopt,
              fmt::format("The data is at fault: its labels seem unrelated to its pictures. The "
                          "classes' mean pictures are alike, and none of {} short runs beat "
                          "chance on held-out pictures. Check that pictures and labels are in the "
                          "same order, and that the right column is the label.",
                          runs)};
    }
    return {
        "unknown", std::nullopt,
        fmt::format(
            "None of {} short runs learned well: the best got {:.1f}%, against {:.1f}% for the "
            "nearest class mean and {:.1f}% for chance. The network may have too few filters, or "
            "the task may need more steps or more data.",
            runs, 100 * best, 100 * data_.nearest_mean, 100 * data_.chance)};
  }

  const ConfigText& text_;
  Config config_;
  Architecture architecture_;
  Trials trials_;
  DataExam data_;
  StartExam start_;
  double known_best_ = 0;
  /// In order of preference.
  std::vector<Cure> cures_;
  Diagnosis result_;
};

}  // namespace
}  // namespace doctor

Diagnosis diagnose(const ConfigText& config, const RunData& data, Team& team,
                   const std::function<void(Index done, Index total)>& progress) {
  check_run(config.resolve(), data);
  return doctor::Doctor(config, data, team, progress).examine();
}

}  // namespace convnet
