#include "sweep/summary.h"

#include <map>

#include <fmt/format.h>

namespace convnet {

const ArmSummary& Summary::arm_named(const std::string& arm) const {
  return arms.at(std::ranges::find(arms, arm, &ArmSummary::name) - arms.begin());
}

std::vector<const Comparison*> Summary::cells_of(const Effect& effect) const {
  const auto place = std::ranges::find(varied, effect.key, &Axis::key) - varied.begin();
  std::map<std::string_view, std::string_view> value_of;
  for (const ArmSummary& arm : arms) value_of.emplace(arm.name, arm.settings.at(place).value);
  std::vector<const Comparison*> cells;
  for (const Comparison& it : comparisons) {
    if (value_of[it.a] == effect.a && value_of[it.b] == effect.b) cells.push_back(&it);
  }
  return cells;
}

std::string Summary::score_name() const {
  return fmt::format("{} {}", folds > 0 && score == "validation" ? "out-of-fold" : score,
                     metric.name());
}

}  // namespace convnet
