#include "config/references.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "convnet/core/error.h"
#include "core/spelling.h"
#include "core/text.h"

namespace convnet {
namespace {

/// Words that already mean something after `from`, `add`, `freeze` or --set, in a config or a plan.
constexpr auto reserved_names =
    std::to_array<std::string_view>({"input", "previous", "none", "hidden", "data", "net", "train",
                                     "augment", "sweep", "vary", "tune"});

/// Whether it has the form of "conv4".
bool is_address(std::string_view name) {
  return std::ranges::any_of(names_of<LayerKind>, [name](std::string_view kind) {
    return name.starts_with(kind) && number_in<Index>(name.substr(kind.size()));
  });
}

void check_own_name(std::span<const LayerConfig> layers, const SectionNames& names, Index section) {
  const auto& [name, place] = layers[section].name;
  if (name.empty() || name == names.address(section)) return;
  if (std::ranges::find(reserved_names, name) != reserved_names.end()) {
    throw InputError("{}: name = {}: that word has a meaning of its own; choose another", place,
                     name);
  }
  if (is_address(name)) {
    throw InputError("{}: name = {}: such names count sections, and this one is {}; choose another",
                     place, name, names.address(section));
  }
  if (const Index first = names.find(name).value_or(section); first != section) {
    throw InputError("{}: name = {}: the layer at {} already has that name", place, name,
                     layers[first].place);
  }
}

Index follow(std::span<const LayerConfig> layers, const SectionNames& names, Index section,
             std::string_view key, const LayerName& reference) {
  if (reference.name == "input") return 0;
  const std::optional<Index> target = names.find(reference.name);
  if (target && *target < section) return *target + 1;
  const std::string entry = fmt::format("{}: {} = {:.60}", reference.place, key, reference.name);
  if (!target) {
    throw InputError("{}: there is no such layer; {}, and `input` is the picture", entry,
                     names.hint(reference.name));
  }
  throw InputError("{}: {}; a layer can only use those above it, so that there is no cycle", entry,
                   *target == section
                       ? "that is this layer itself"
                       : fmt::format("that layer comes later, at {}", layers[*target].place));
}

}  // namespace

SectionNames::SectionNames(std::span<const LayerConfig> layers) {
  std::map<LayerKind, int> counts;
  for (const LayerConfig& layer : layers) {
    addresses_.push_back(fmt::format("{}{}", to_string(layer.kind), ++counts[layer.kind]));
    names_.push_back(layer.name.name.empty() ? addresses_.back() : layer.name.name);
  }
}

std::optional<Index> SectionNames::find(std::string_view name) const {
  const auto in = [](const std::vector<std::string>& list, std::string_view word) {
    const auto found = std::ranges::find(list, word);
    return found == list.end() ? std::nullopt : std::optional<Index>(found - list.begin());
  };
  if (const auto section = in(addresses_, name)) return section;
  if (const auto section = in(names_, name)) return section;
  if (is_address(name) || in(addresses_, fmt::format("{}2", name))) return std::nullopt;
  return in(addresses_, fmt::format("{}1", name));
}

std::string SectionNames::hint(std::string_view name) const {
  std::vector<std::string> known;
  for (const std::string_view kind : names_of<LayerKind>) {
    const auto count = std::ranges::count_if(
        addresses_, [kind](const std::string& address) { return address.starts_with(kind); });
    if (count == 1) known.push_back(fmt::format("{}1", kind));
    if (count > 1) known.push_back(fmt::format("{0}1 to {0}{1}", kind, count));
  }
  std::vector<std::string_view> own;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (names_[i] != addresses_[i]) own.emplace_back(names_[i]);
  }
  known.insert(known.end(), own.begin(), own.end());
  const std::string listed = list_some(known, 12);
  if (const auto meant = closest(name, own)) {
    return fmt::format("did you mean '{}'? This config has {}", *meant, listed);
  }
  return "this config has " + listed;
}

std::vector<SectionLinks> link_sections(std::span<const LayerConfig> layers) {
  const SectionNames names(layers);
  std::vector<SectionLinks> links;
  std::vector<bool> is_used(layers.size());
  for (Index section = 0; section < std::ssize(layers); ++section) {
    check_own_name(layers, names, section);
    const LayerConfig& layer = layers[section];
    SectionLinks link{names.name(section), section};
    if (!layer.from.name.empty()) link.from = follow(layers, names, section, "from", layer.from);
    if (!layer.add.name.empty()) link.add = follow(layers, names, section, "add", layer.add);
    is_used[link.from] = true;
    is_used[link.add.value_or(link.from)] = true;
    links.push_back(std::move(link));
  }
  for (Index next = 1; next < std::ssize(layers); ++next) {
    if (is_used[next]) continue;
    throw InputError(
        "{}: {} is unused, since the next layer has from = {} ({}); name it in a later `from` or "
        "`add`, or remove it",
        layers[next - 1].place, names.name(next - 1), layers[next].from.name,
        layers[next].from.place);
  }
  return links;
}

FrozenSections frozen_sections(const Config& config) {
  const SectionNames names(config.layers);
  FrozenSections frozen{.named = std::vector<bool>(config.layers.size())};
  for (const auto& [name, place] : config.freeze) {
    if (name == "hidden") {
      frozen.hidden = true;
      continue;
    }
    const std::optional<Index> section = names.find(name);
    if (!section) {
      throw InputError(
          "{}: freeze: there is no layer '{:.60}'; {}, and `hidden` is all but the last", place,
          name, names.hint(name));
    }
    if (const LayerConfig& layer = config.layers[*section];
        layer.kind == LayerKind::pool && !layer.batch_norm) {
      throw InputError(
          "{}: freeze: {} is a [pool], which has no weights; list each layer to freeze", place,
          name);
    }
    frozen.named[*section] = true;
  }
  return frozen;
}

}  // namespace convnet
