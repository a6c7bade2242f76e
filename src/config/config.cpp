#include "convnet/model/config.h"

#include <algorithm>
#include <utility>

#include "config/experiments.h"
#include "config/hints.h"
#include "config/keys.h"
#include "config/limits.h"
#include "config/references.h"
#include "convnet/core/error.h"

namespace convnet {
namespace {

bool is_path_key(std::string_view section, const Entry& entry) {
  Config config;
  LayerConfig layer;
  const auto keys = section_keys(section, config, layer);
  return std::ranges::any_of(
      keys, [&](const Key& key) { return key.name == entry.key && key.field.is_path; });
}

/// Reads in the table's order, so that a key can depend on those above it.
void read_section(const Section& section, Config& config, LayerConfig& layer) {
  for (const Key& key : section_keys(section.name, config, layer)) {
    if (const Entry* entry = section.find(key.name)) key.field.read(*entry);
  }
}

LayerConfig read_layer(const Section& section, LayerKind kind, Config& config, bool is_last_conv) {
  LayerConfig layer = inherited_settings(config.net, kind, is_last_conv);
  layer.place = section.place;
  read_section(section, config, layer);
  const auto lacks = [&](std::string_view key) { return section.find(key) == nullptr; };
  if (kind == LayerKind::pool && lacks("stride")) layer.stride = usual_pool_stride(layer);
  if (!layer.groups && lacks("filters")) layer.filters = LayerConfig::same_filters;
  for (const Key& key : section_keys(section.name, config, layer)) {
    const bool is_required = key.name == "size" || (key.name == "filters" && layer.groups);
    if (is_required && lacks(key.name)) {
      throw InputError("{}: this [{}] needs a value for '{}'", section.place, section.name,
                       key.name);
    }
  }
  return layer;
}

void read_training(const Section& section, Config& config) {
  // The first reading finds the optimizer and the seed, which other keys' defaults follow.
  LayerConfig unused;
  read_section(section, config, unused);
  Recipe& recipe = config.recipe;
  apply_optimizer_defaults(recipe);
  recipe.init_seed = recipe.order_seed = recipe.augment_seed = config.seed;
  read_section(section, config, unused);
}

/// What `name` addresses: "train", "conv4" for the fourth [conv], a layer's name, or "residual" for
/// every block.
std::vector<Section*> addressed_sections(std::vector<Section>& sections, const std::string& name,
                                         const std::string& place) {
  std::vector<Section*> of_that_name;
  for (Section& section : sections) {
    if (section.name == name) of_that_name.push_back(&section);
  }
  // One value seldom suits every [conv] or [pool], so those must be told apart.
  if (name != "conv" && name != "pool" && !of_that_name.empty()) return of_that_name;
  std::vector<LayerConfig> layers;
  for (const Section& section : sections) {
    const std::optional<LayerKind> kind = layer_kind(section.name);
    if (!kind) continue;
    const Entry* own = section.find("name");
    layers.push_back({.kind = *kind, .name = {own == nullptr ? "" : canonical_name(own->text())}});
  }
  const SectionNames names(layers);
  if (const auto layer = names.find(name)) {
    return {&sections[sections.size() - layers.size() + *layer]};
  }
  refuse_address(name, place, names.hint(name));
}

}  // namespace

const LayerConfig& Config::last_conv() const {
  const auto last =
      std::ranges::find(layers.rbegin(), layers.rend(), LayerKind::conv, &LayerConfig::kind);
  if (last == layers.rend()) throw InputError("the config has no [conv] section");
  return *last;
}

// sections_ holds one of each other section, then the layers in order.
ConfigText::ConfigText(std::vector<Section> sections, std::string_view source) {
  for (const std::string_view name : section_names) {
    if (!layer_kind(name)) sections_.push_back({std::string(name), std::string(source)});
  }
  int layers = 0;
  for (Section& section : sections) {
    check_section_name(section.name, section.place);
    for (const Entry& entry : section.entries) check_key_name(section.name, entry);
    if (layer_kind(section.name)) {
      if (++layers > max_layers) {
        throw InputError("{}: more than the limit of {} layers", section.place, max_layers);
      }
      sections_.push_back(std::move(section));
      continue;
    }
    Section& merged = *std::ranges::find(sections_, section.name, &Section::name);
    for (Entry& entry : section.entries) {
      if (const Entry* earlier = merged.find(entry.key)) {
        throw InputError("{}: {} is already set, at {}", entry.place, entry.key, earlier->place);
      }
      merged.entries.push_back(std::move(entry));
    }
  }
  if (!std::ranges::contains(sections_, "conv", &Section::name)) {
    throw InputError("{} has no [conv] section, so nothing gives the scores", source);
  }
}

ConfigText ConfigText::parse(std::string_view text, std::string_view source) {
  return {parse_sections(text, source), source};
}

ConfigText ConfigText::load(const std::filesystem::path& path_or_name) {
  std::error_code ignored;
  const std::filesystem::path in_run = path_or_name / config_file_name;
  const auto file = exists(in_run, ignored) && !path_or_name.empty()
                        ? in_run
                        : find_experiment(path_or_name, ".cfg");
  ConfigText text(read_sections(file), file.string());
  for (Section& section : text.sections_) {
    for (Entry& entry : section.entries) {
      if (entry.text().empty() || !is_path_key(section.name, entry)) continue;
      const auto beside = file.parent_path() / entry.text();
      if (exists(beside, ignored)) entry.value = quote_value(beside.string());
    }
  }
  return text;
}

ConfigText& ConfigText::set(std::string_view assignment, std::string place) {
  return set(parse_assignment(assignment, std::move(place)));
}

ConfigText& ConfigText::set(Entry entry) {
  const std::size_t dot = entry.key.find('.');
  if (dot == std::string::npos) refuse_key_without_section(entry);
  const std::string address = canonical_name(entry.key.substr(0, dot));
  entry.key = canonical_name(entry.key.substr(dot + 1));
  for (Section* section : addressed_sections(sections_, address, entry.place)) {
    check_key_name(section->name, entry);
    // A layer's faults are reported at its section, where the file does not show this change.
    if (layer_kind(section->name)) {
      section->place +=
          fmt::format(" with {} = {:.60} from {}", entry.key, entry.value, entry.place);
    }
    std::erase_if(section->entries, [&](const Entry& old) { return old.key == entry.key; });
    section->entries.push_back(entry);
  }
  return *this;
}

Config ConfigText::resolve() const {
  Config config;
  const Section& last_conv =
      *std::ranges::find(sections_.rbegin(), sections_.rend(), "conv", &Section::name);
  for (const Section& section : sections_) {
    if (const auto kind = layer_kind(section.name)) {
      config.layers.push_back(read_layer(section, *kind, config, &section == &last_conv));
    } else if (section.name == "train") {
      read_training(section, config);
    } else {
      read_section(section, config, config.net);
    }
  }
  if (&last_conv == &sections_.back() && config.layers.back().dropout > 0) {
    refuse(*last_conv.find("dropout"),
           "dropout acts on a layer's outputs, which here are the scores; move it up one layer");
  }
  link_sections(config.layers);
  frozen_sections(config);
  return config;
}

}  // namespace convnet
