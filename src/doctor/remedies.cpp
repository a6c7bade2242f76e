#include "doctor/remedies.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "config/references.h"
#include "model/layer_table.h"

namespace convnet::doctor {
namespace {

std::set<std::string> flags_in_effect(const Config& config) {
  std::set<std::string> flags;
  for (const Setting& setting : settings(config)) flags.insert(setting.key + '=' + setting.value);
  return flags;
}

/// Those of `wanted` that would change something.
Flags news_of(const ConfigText& text, Flags wanted) {
  const std::set<std::string> now = flags_in_effect(text.resolve());
  std::erase_if(wanted, [&](const std::string& flag) { return now.contains(flag); });
  return wanted;
}

enum class Reach { hidden, all };

/// Gives `assignment` to the layers that have weights: through [net], and directly to any that do
/// not follow it.
Flags for_layers(const ConfigText& text, const std::string& assignment, Reach reach) {
  const Config config = text.resolve();
  const SectionNames names(config.layers);
  Flags each;
  for (Index i = 0; i < std::ssize(config.layers); ++i) {
    const LayerConfig& layer = config.layers[i];
    if (layer.kind == LayerKind::pool ||
        (reach == Reach::hidden && &layer == &config.last_conv())) {
      continue;
    }
    each.push_back(fmt::format("{}.{}", names.address(i), assignment));
  }
  each = news_of(text, each);
  const std::string for_all = "net." + assignment;
  Flags rest = news_of(ConfigText(text).set(for_all), each);
  if (rest.size() < each.size()) rest.insert(rest.begin(), for_all);
  return rest;
}

/// The layer in which a statistic is largest, and its value there.
std::optional<std::pair<Index, double>> peak_of(const LayerStatistics& statistics,
                                                const Architecture& architecture,
                                                Statistic statistic) {
  std::optional<std::pair<Index, double>> peak;
  for (const Index i : architecture.weighted_layers()) {
    const auto value = find_statistic(statistics, architecture.name(i), statistic);
    if (value && (!peak || *value > peak->second)) peak = {i, *value};
  }
  return peak;
}

}  // namespace

double usual_rate(const Recipe& recipe) {
  // SGD's momentum lengthens its steps; the others scale theirs.
  const bool lengthened = recipe.optimizer == OptimizerKind::sgd;
  return traits_of(recipe.optimizer).learning_rate * (lengthened ? 1 - recipe.momentum : 1);
}

std::vector<double> rate_ladder(const Recipe& recipe) {
  std::vector<double> rates{0.01, 0.03, 0.1, 0.3, 1, 3, 10};
  for (double& rate : rates) rate *= usual_rate(recipe);
  return rates;
}

std::string rate_flag(double rate) { return fmt::format("train.learning_rate={:.2g}", rate); }

Finding rate_finding(const Config& config, const Architecture& architecture, double rate,
                     const Attempt& before) {
  const bool too_high = rate < config.recipe.learning_rate;
  Finding finding{too_high ? "learning_rate_high" : "learning_rate_low", std::nullopt,
                  fmt::format("The learning rate, {}, is too {}.", config.recipe.learning_rate,
                              too_high ? "high" : "low")};
  if (const auto peak = peak_of(before.at_start, architecture, Statistic::update_ratio)) {
    finding.layer = architecture.name(peak->first);
    finding.text += fmt::format(
        " The first step changes the weights of {}, which move most, by {}{:.2g} times their size.",
        layer_label(architecture, peak->first), too_high ? "" : "only ", peak->second);
  }
  if (before.diverged) finding.text += fmt::format(" The run diverges in step {}.", before.steps);
  for (const Statistic stuck : {Statistic::saturated, Statistic::dead}) {
    if (const auto peak = peak_of(before.at_end, architecture, stuck);
        too_high && peak && peak->second > 0.5) {
      finding.text += fmt::format(" By the end, {:.0f}% of {} is {}.", 100 * peak->second,
                                  layer_label(architecture, peak->first),
                                  stuck == Statistic::dead ? "dead" : "saturated");
    }
  }
  return finding;
}

std::vector<Remedy> retreats(const ConfigText& text, const Architecture& architecture) {
  const Config config = text.resolve();
  const Recipe& recipe = config.recipe;
  const std::span weighted = architecture.weighted_layers();
  const Index head = weighted.back();
  const auto activation_of = [&](Index layer) { return architecture.layers()[layer].activation; };
  std::vector<Remedy> remedies;
  const auto add = [&](Flags flags, const char* cause, std::string why,
                       std::optional<std::string> layer = {}) {
    if (!flags.empty()) {
      remedies.push_back({std::move(flags), {cause, std::move(layer), std::move(why)}});
    }
  };

  add(for_layers(text, "init_gain=1", Reach::all) + for_layers(text, "init=auto", Reach::all),
      "initialisation", "The scale of the initial weights does not suit the activation.");
  const std::string last_section =
      SectionNames(config.layers).address(architecture.origins()[head].section);
  const Flags linear_scores = news_of(text, {last_section + ".activation=linear"});
  add(linear_scores, "output_activation",
      fmt::format("The {} on {} squeezes the scores, and the gradient with them.",
                  to_string(activation_of(head)), layer_label(architecture, head)),
      architecture.name(head));
  if (recipe.loss == Loss::mse) {
    add(Flags{"train.loss=cross_entropy"} + linear_scores, "loss",
        "Squared error gives a classifier far weaker gradients than cross-entropy.",
        architecture.name(head));
  }
  if (const auto sigmoid = std::ranges::find(weighted, Activation::sigmoid, activation_of);
      sigmoid != weighted.end() && *sigmoid != head) {
    add(for_layers(text, "activation=tanh", Reach::hidden) + linear_scores, "activation",
        "Stacked sigmoid layers starve the early layers of gradient. tanh has the same shape, but "
        "is centred and four times as steep.",
        architecture.name(*sigmoid));
  }
  add(news_of(text, {"train.shuffle=true"}), "order",
      "Unshuffled, the batches come class by class, and each class overwrites the last.");
  add(news_of(text, {"train.l2=0", "train.weight_decay=0"}), "decay",
      "Weight decay shrinks the weights faster than they learn.");
  add(news_of(text, {"train.freeze=none"}), "freezing",
      "The frozen layers give too little for the others to learn from.");
  add(news_of(text, {"train.clip=0"}), "clipping",
      fmt::format("Clipping the gradient at {} leaves steps too small to learn from.",
                  recipe.clip));
  if (recipe.optimizer == OptimizerKind::sgd && recipe.momentum > 0.9) {
    add({"train.momentum=0.9"}, "momentum",
        fmt::format("Momentum of {} makes the steps overshoot.", recipe.momentum));
  }
  add(for_layers(text, "dropout=0", Reach::hidden), "dropout",
      "Dropout removes too much of the signal.");
  add(news_of(text, no_augmentation()), "augmentation",
      "Augmentation distorts the pictures until their classes cannot be told.");
  return remedies;
}

Remedy batch_norm_remedy(const ConfigText& text) {
  return {for_layers(text, "batch_norm=true", Reach::hidden),
          {"normalisation", std::nullopt,
           "Nothing holds the layers' outputs at a useful scale; batch norm does."}};
}

Remedy adam_remedy(const Recipe& recipe) {
  if (recipe.optimizer == OptimizerKind::adam || recipe.optimizer == OptimizerKind::adamw) {
    return {};
  }
  return {{"train.optimizer=adam", rate_flag(usual_rate({.optimizer = OptimizerKind::adam}))},
          {"optimizer", std::nullopt,
           "No one learning rate suits all the layers; Adam scales each weight's step."}};
}

}  // namespace convnet::doctor
