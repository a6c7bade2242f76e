#include "train/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace convnet {

double rate_factor(const Recipe& recipe, Index step, Index steps_per_epoch) {
  const auto steps = static_cast<double>(steps_per_epoch * recipe.epochs);
  const double warmup = std::round(recipe.warmup * steps);
  const auto now = static_cast<double>(step);
  const double rise = now < warmup ? (now + 1) / warmup : 1;
  const double progress = std::clamp((now - warmup) / std::max(steps - warmup, 1.0), 0.0, 1.0);
  const Index epoch = step / steps_per_epoch;
  const Index drops = epoch / recipe.step_epochs;
  switch (recipe.schedule) {
    case Schedule::constant:
      break;
    case Schedule::linear:
      return rise * (1 - progress);
    case Schedule::cosine:
      return rise * (1 + std::cos(std::numbers::pi * progress)) / 2;
    case Schedule::step:
      return rise * std::pow(recipe.gamma, drops);
    case Schedule::exponential:
      return rise * std::pow(recipe.gamma, epoch);
  }
  return rise;
}

}  // namespace convnet
