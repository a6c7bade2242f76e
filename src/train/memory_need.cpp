#include <algorithm>
#include <bit>
#include <cmath>

#include "convnet/model/build.h"
#include "convnet/train/learner.h"
#include "convnet/train/run.h"
#include "convnet/train/scorer.h"
#include "core/text.h"
#include "eval/scoring.h"

namespace convnet {

Index bytes_needed(const Config& config, const RunData& data, int workers) {
  const Architecture architecture = build_architecture(config, data.shape(), data.classes());
  const Recipe recipe = recipe_for(config, data);
  const Index best = config.stopping.keep_best ? 1 : 0;
  const Index checkpoint =
      1 + traits_of(recipe.optimizer).moments + (recipe.ema > 0 ? 1 : 0) + best;
  // The weights, the result and its copy for the writer, a step's "before", and the best so far. A
  // checkpoint is copied, put in the file's order and encoded, while the next may be copied.
  const Index weights = (4 + best + 4 * checkpoint) * parameter_count(architecture);
  const Index scored = std::max(data.validation.size(), data.test.size());
  const Index scores = std::min(scored, samples_per_stretch(data.classes())) * data.classes();
  return Learner::bytes_needed(architecture, recipe, workers) +
         Scorer::bytes_needed(architecture, workers) + (weights + scores) * Index{sizeof(float)};
}

void check_memory(const Config& config, const RunData& data, int workers, Index available) {
  const Index needed = bytes_needed(config, data, workers);
  if (needed <= available) return;
  Config smaller = config;
  int& batch = smaller.recipe.batch_size;
  // Memory grows no faster than the batch, so no larger one than this can fit.
  const double share = static_cast<double>(available) / static_cast<double>(needed);
  batch = static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::ceil(share * recipe_for(config, data).batch_size))));
  // With room to spare, since both figures are estimates and the advice should work.
  const auto is_tight = [&] {
    return bytes_needed(smaller, data, workers) > available - (batch > 1 ? available / 8 : 0);
  };
  while (batch > 0 && is_tight()) batch /= 2;
  throw InputError(
      "this run needs {} of memory, and {} is available; {}",
      format_bytes(static_cast<double>(needed)), format_bytes(static_cast<double>(available)),
      batch > 0 ? fmt::format("a batch size of {0} would fit: --set train.batch_size={0}", batch)
                : "no batch size would fit, so use fewer filters or a smaller data.size");
}

}  // namespace convnet
