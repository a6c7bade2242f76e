#include "config/hints.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "config/keys.h"
#include "convnet/core/error.h"
#include "core/spelling.h"

namespace convnet {
namespace {

using Names = std::vector<std::string_view>;

const Names& key_names(std::string_view section) {
  static const auto names = [] {
    std::map<std::string_view, Names> by_section;
    Config config;
    for (const std::string_view name : section_names) {
      for (const Key& key : section_keys(name, config, config.net)) {
        by_section[name].push_back(key.name);
      }
    }
    return by_section;
  }();
  return names.at(section);
}

bool among(std::span<const std::string_view> names, std::string_view word) {
  return std::ranges::find(names, word) != names.end();
}

/// Our name for what other tools call `key`.
std::string_view our_name(std::string_view key) {
  static const std::map<std::string_view, std::string_view> foreign{
      {"lr", "learning_rate"},
      {"kernel", "size"},
      {"kernel_size", "size"},
      {"out_channels", "filters"},
      {"units", "filters"},
      {"decay", "weight_decay"},
      {"eps", "epsilon"},
      {"bn", "batch_norm"},
      {"batch_normalize", "batch_norm"},
      {"num_epochs", "epochs"},
      {"dataset", "path"},
      {"early_stopping", "patience"},
      {"scheduler", "schedule"},
      {"rotation", "rotate"},
      {"shift", "translate"},
      {"pool_size", "size"},
      {"strides", "stride"},
      {"mode", "type"},
      {"repeats", "repeat"},
      {"blocks", "repeat"},
      {"input", "from"},
      {"shortcut", "add"},
      {"skip", "add"},
      {"residual", "add"},
      {"width_mult", "width"},
      {"class_weight", "class_weights"},
      {"n_splits", "folds"},
      {"kfold", "folds"},
      {"k_fold", "folds"},
      {"frozen", "freeze"}};
  const auto found = foreign.find(key);
  return found == foreign.end() ? key : found->second;
}

/// The first section that has the key, or nothing. In a layer, other layers come before the rest.
std::string_view home_of(std::string_view key, bool in_layer = false) {
  const auto has_key = [key](std::string_view section) { return among(key_names(section), key); };
  const auto* layer = std::ranges::find_if(names_of<LayerKind>, has_key);
  if (in_layer && layer != names_of<LayerKind>.end()) return *layer;
  const auto* home = std::ranges::find_if(section_names, has_key);
  return home == section_names.end() ? "" : *home;
}

std::string section_hint(std::string_view name) {
  if (name.contains("pool")) {
    return "pooling is a [pool] with `type = max` or `average`; `size = full` makes it global";
  }
  if (among(Names{"shortcut", "add", "skip", "route"}, name)) {
    return "give the [conv] before it `add = NAME`, or use a [residual] block";
  }
  if (name.starts_with("depthwise") || name.starts_with("separable")) {
    return "a depthwise layer is a [conv] with `groups = depthwise`";
  }
  if (among(Names{"dense", "linear", "fc", "connected", "fully_connected", "flatten"}, name)) {
    return "a dense layer of N units is a [conv] with `filters = N` and `size = full`, and needs "
           "no flattening";
  }
  if (among(Names{"dropout", "batch_norm", "batchnorm", "activation"}, name) ||
      among(names_of<Activation>, name)) {
    return "`activation`, `batch_norm` and `dropout` are keys of the [conv] that they follow";
  }
  if (name == "softmax") return "the loss applies softmax to the last [conv]";
  for (const std::string_view kind : names_of<LayerKind>) {
    if (!name.starts_with(kind)) continue;
    return fmt::format("write a plain [{}]; it is numbered by its place, and may have a `name`",
                       kind);
  }
  if (name == "sweep") return "this is a plan; give it to convnet-sweep";
  return suggest(name, section_names);
}

}  // namespace

void check_section_name(std::string_view name, std::string_view place) {
  if (is_config_section(name)) return;
  throw InputError("{}: unknown section [{:.60}]; {}", place, name, section_hint(name));
}

void refuse_address(std::string_view name, std::string_view place, std::string_view layers) {
  Names others(section_names.begin(), section_names.end());
  std::erase_if(others, [](std::string_view section) { return layer_kind(section).has_value(); });
  if (name == "sweep") check_section_name(name, place);
  if (const auto meant = closest(name, others)) {
    throw InputError("{}: unknown section [{:.60}]; did you mean '{}'?", place, name, *meant);
  }
  throw InputError("{}: '{:.60}' is not a layer, nor one of {}; {}, and `net` holds their defaults",
                   place, name, fmt::join(others, ", "), layers);
}

void check_key_name(std::string_view section, const Entry& entry) {
  const Names& known = key_names(section);
  if (among(known, entry.key)) return;
  const std::string_view meant = our_name(entry.key);
  const std::string_view home =
      among(known, meant) ? "" : home_of(meant, layer_kind(section).has_value());
  throw InputError(
      "{}: unknown key '{:.60}' in [{}]; {}", entry.place, entry.key, section,
      home.empty() ? suggest(meant, known) : fmt::format("'{}' belongs in [{}]", meant, home));
}

std::optional<std::string> setting_named(std::string_view name) {
  const std::string key = canonical_name(name);
  const std::string_view meant = our_name(key);
  const std::string_view home = home_of(meant);
  if (home.empty()) return std::nullopt;
  return fmt::format("{}{}.{}", home, layer_kind(home) ? "1" : "", meant);
}

void refuse_key_without_section(const Entry& entry) {
  throw InputError("{}: '{:.60}' needs its section, as in {}", entry.place, entry.key,
                   setting_named(entry.key).value_or("train.epochs"));
}

}  // namespace convnet
