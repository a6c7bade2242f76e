#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sweep/fingerprint.h"
#include "sweep/grid.h"
#include "sweep/sweep.h"

namespace convnet {

/// One run of a sweep, or its first epochs.
struct Trial {
  Stage stage = Stage::confirm;
  std::size_t arm = 0;
  /// Values for the plan's tuned keys.
  GridPoint tuned;
  std::uint64_t seed = 0;
  /// From 1; 0 without folds.
  int fold = 0;
  /// Relative to the sweep's folder.
  std::string folder;
  /// Deals trials to shards. It counts through each arm's seeds, so that no shard, and so no
  /// machine, gets all of one arm.
  Index ticket = 0;
  /// The epoch after which the run is to wait, with a checkpoint; 0 lets it end.
  int pause_after = 0;
};

/// A candidate of one arm.
struct Entrant {
  std::size_t arm = 0;
  GridPoint tuned;
};

/// What tuning chose for an arm.
struct Choice {
  GridPoint overall;
  /// Empty if that goes for every fold.
  std::vector<GridPoint> by_fold;
};

/// A plan with its data: which runs there are, and the config of each. Threads may share it.
class Design {
 public:
  /// Refuses unless every arm can run with every planned candidate.
  Design(Plan plan, Team& team, const std::function<void(Index, Index)>& loading,
         std::shared_ptr<const Arrays> arrays);

  const Plan& plan() const { return plan_; }
  /// Without a fold, the first.
  const RunData& data(std::size_t arm, int fold = 0) const {
    return *data_[arm][fold > 0 ? fold - 1 : 0];
  }
  const RunData& data(const Trial& trial) const { return data(trial.arm, trial.fold); }
  /// The part that confirmation runs are scored on.
  Part score() const { return score_; }
  bool scores_test(const Trial& trial) const {
    return trial.stage == Stage::confirm && score_ == Part::test;
  }

  /// These lists go seed by seed, then fold by fold, across the entrants or arms.
  std::vector<Trial> tuning_trials(std::span<const Entrant> entrants) const;
  std::vector<Trial> final_trials(std::span<const Entrant> finalists) const;
  std::vector<Trial> confirmation_trials(std::span<const Choice> chosen) const;

  Config config(const Trial& trial) const;
  /// Up to its pause or its end.
  int epochs(const Trial& trial) const;
  /// Training samples, over those epochs.
  Index images(const Trial& trial) const { return epochs(trial) * data(trial).train.size(); }
  /// Whether every arm can run with these tuned values.
  bool allows(const GridPoint& tuned) const;

  /// Counts from 0. Arms that only divide or resize the same data have the same number.
  Index data_set(std::size_t arm) const { return data_sets_[arm]; }

  /// Whether keeping copies of a picture together changes what is held out.
  bool split_heeds_copies(const Trial& trial, Team& team) const;

  Fingerprint fingerprint() const;
  /// With `candidate`, which may be another plan's, for the tuned keys.
  ArmFingerprint fingerprint(std::size_t arm, const GridPoint& candidate) const;

 private:
  ConfigText tuned_text(std::size_t arm, const GridPoint& tuned) const;
  /// A run for each of `kinds`, each fold and each seed, in a folder below the kind's.
  std::vector<Trial> seeded(std::span<const Trial> kinds, std::uint64_t first, Index seeds) const;
  std::vector<Trial> entrants_trials(std::span<const Entrant> entrants, Index seeds_before,
                                     Index seeds) const;
  void check_parts(const RunData& parts) const;
  void check_compared_key() const;

  Plan plan_;
  DataCache cache_;
  /// By arm, then by fold.
  std::vector<std::vector<const RunData*>> data_;
  std::vector<Index> data_sets_;
  Part score_ = Part::test;
  std::uint64_t first_seed_ = 1;
};

}  // namespace convnet
