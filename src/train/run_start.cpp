#include "train/run_start.h"

#include <algorithm>
#include <utility>

#include "convnet/core/error.h"
#include "convnet/model/build.h"
#include "convnet/train/run.h"
#include "data/split.h"
#include "data/statistics.h"
#include "eval/loss.h"
#include "train/division.h"
#include "train/freezing.h"
#include "train/held_out.h"

namespace convnet {
namespace {

/// A run under way needs its starting model no longer, and that may be gone.
Seen seen_before_run(const Config& config, const RunData& data, Team& team) try {
  return seen_at_start(config, data, team);
} catch (const InputError&) {
  return {};
}

}  // namespace

RunStart start_run(const Config& config, RunData data, std::optional<Checkpoint> saved,
                   const RunOptions& options, Team& team) {
  if (!saved && options.validation_as_given) {
    data.parent = parent_of(config, data, team);
  } else if (!saved) {
    hold_out_from_start(config, data, team);
  }
  Checkpoint start = saved ? std::move(*saved) : Checkpoint{initial_model(config, data, team)};
  Seen& seen = start.model.seen;
  DataForms forms(data.source, data_request(config.data), team);
  const bool version_1 = !start.record.data.copies_together;
  if (!saved) {
    seen = seen_at_start(config, data, team);
  } else if (version_1) {
    data = divide(data.source, config.data, Copies::ignored, team);
    if (seen == Seen{}) seen = seen_before_run(config, data, team);
  } else if (!options.validation_as_given) {
    // All that the run did not hold out is in `seen` by now, so this finds its split again.
    forms.make_validation_unseen(data, seen, config.data);
  }
  if (config.recipe.epochs > 0) seen.add(training_pictures(data, team));
  if (version_1) {
    data.validation.ids =
        split_by(data.validation.ids, forms.find_seen(data.validation, seen)).kept;
  }
  std::vector<bool> seen_in_test = forms.find_seen(data.test, seen);
  data.overlap = std::count(seen_in_test.begin(), seen_in_test.end(), true);
  data.parent.reset();
  return {std::move(start), std::move(data), std::move(seen_in_test)};
}

Recipe recipe_for(const Config& config, const RunData& data) {
  Recipe recipe = config.recipe;
  recipe.batch_size = static_cast<int>(std::min<Index>(recipe.batch_size, data.train.size()));
  if (config.class_weights == ClassWeights::balanced) {
    recipe.class_weights =
        balanced_weights(class_counts(*data.train.data, data.train.ids, data.classes()));
  }
  recipe.frozen = frozen_layers(config, build_architecture(config, data.shape(), data.classes()));
  return recipe;
}

}  // namespace convnet
