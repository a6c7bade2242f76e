#include "sweep/failure.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "core/text.h"
#include "sweep/run_files.h"

namespace convnet {
namespace {

constexpr std::string_view rate_key = "train.learning_rate";

std::string rate_remedy(const Summary& summary, double usual) {
  const auto lists_rate = [](const std::vector<Axis>& axes) {
    return std::ranges::contains(axes, rate_key, &Axis::key);
  };
  const std::string rates = fmt::format("{:g}, {:g}, {:g}", usual / 10, usual, usual * 10);
  if (lists_rate(summary.varied) || lists_rate(summary.tuned)) {
    return fmt::format("Try rates such as {}", rates);
  }
  return fmt::format("Give each arm its own rate: put {} = {} in [tune]{}", rate_key, rates,
                     std::ranges::contains(summary.overrides, rate_key, &Setting::key)
                         ? ", in place of the one that is set"
                         : "");
}

/// The first setting that makes initial weights far from the scale that keeps a signal's size.
std::optional<std::string> odd_initial_weights(const Config& config) {
  constexpr double far = 3;
  for (const auto& [key, value] : settings(config)) {
    const double gain = key.ends_with(".init_gain") ? number_in(value).value_or(1) : 1;
    const bool unscaled = key.ends_with(".init") && (value == "uniform" || value == "normal");
    if (unscaled || gain >= far || gain <= 1 / far) {
      return fmt::format("{} = {} makes the initial weights too {}. Try its default", key, value,
                         gain < 1 ? "small" : "large");
    }
  }
  return std::nullopt;
}

std::optional<std::string> suspect_setting(const Summary& summary, const Config& config) {
  const Recipe& recipe = config.recipe;
  if (recipe.epochs == 0) return "train.epochs is 0, so nothing is learned";
  const double usual = traits_of(recipe.optimizer).learning_rate;
  const auto rate_is = [&](std::string_view way) {
    return fmt::format("{} = {:g} is too {} for {}, whose default is {:g}. {}", rate_key,
                       recipe.learning_rate, way, to_string(recipe.optimizer), usual,
                       rate_remedy(summary, usual));
  };
  if (recipe.learning_rate >= 5 * usual) return rate_is("high");
  if (auto weights = odd_initial_weights(config)) return weights;
  if (recipe.learning_rate <= usual / 50) return rate_is("low");
  return std::nullopt;
}

}  // namespace

std::string failure_cause(const Summary& summary, const ArmSummary& arm,
                          const std::filesystem::path& folder) {
  const auto example = std::ranges::find(arm.runs, true, &SeedResult::failed);
  if (example == arm.runs.end()) return {};
  const auto config = intact_config(folder / example->folder);
  std::optional<std::string> cause = config ? suspect_setting(summary, *config) : std::nullopt;
  const bool unstable = arm.failed < arm.n || example->status != RunStatus::done;
  if (!cause && unstable) cause = fmt::format("training is unstable. Try a lower {}", rate_key);
  return fmt::format("The likely cause: {}.",
                     cause.value_or("learning never starts, or the runs are too short"));
}

}  // namespace convnet
