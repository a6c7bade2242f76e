#pragma once

#include <string>
#include <vector>

#include "sweep/ledger.h"

namespace convnet {

/// Trials that must all end before tuning can go on. Every arm has an equal share of each, and so
/// an equal budget.
struct TuningRound {
  std::vector<Trial> trials;
  /// Why it is held, if the plan alone does not say.
  std::string reason;
};

/// Where tuning stands. It follows from the plan and the finished runs alone, so every process
/// comes to the same choices without being told, and a plan that has grown to those of a fresh one.
struct Tuning {
  /// The planned candidates, then each extension or each further stretch of those not dropped, then
  /// the finals.
  std::vector<TuningRound> rounds;
  /// For each arm, in the order tried.
  std::vector<std::vector<Candidate>> candidates;
  /// For each arm, once tuning has ended. Without [tune] it has, and the points have no settings.
  std::vector<Choice> chosen;
  /// For each arm: whether the choice lies at an edge that could have been extended.
  std::vector<bool> at_edge;

  bool ended() const { return !chosen.empty(); }
  /// One for each run, which goes as far as any round takes it.
  std::vector<Trial> runs() const;
};

/// The best candidate fails least often; of those, it has the best mean on validation; of equals,
/// it is the first tried. A plan without finalists goes by the mean alone.
Tuning review_tuning(const Design& design, Ledger& ledger);

/// How tuning would go on and end if the runs still to come changed nothing. It is for counting
/// the work that is left.
Tuning foresee_tuning(const Design& design, Ledger& ledger);

}  // namespace convnet
