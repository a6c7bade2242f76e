#include <algorithm>
#include <map>

#include "config/keys.h"
#include "config/references.h"
#include "convnet/model/config.h"

namespace convnet {
namespace {

struct WrittenSection {
  std::string_view name;
  /// As --set addresses it.
  std::string address;
  /// Keys are bare here.
  std::vector<Setting> settings;
  /// Those that a layer would have from [net] without being told, and links that it does not make.
  std::vector<Setting> inherited;
};

std::vector<Setting> write_section(std::string_view name, Config& config, LayerConfig layer) {
  std::vector<Setting> written;
  for (const Key& key : section_keys(name, config, layer)) {
    written.push_back({std::string(key.name), key.field.write()});
  }
  return written;
}

WrittenSection write_layer(Config& config, const LayerConfig& layer, const std::string& address) {
  std::vector<Setting> inherited = write_section("net", config, {});
  if (&layer == &config.last_conv() || layer.kind == LayerKind::pool) {
    std::erase_if(inherited, [](const Setting& it) { return it.key != "algorithm"; });
  }
  inherited.insert(inherited.end(), {{"name", "none"}, {"from", "previous"}, {"add", "none"}});
  const std::string_view name = to_string(layer.kind);
  return {name, address, write_section(name, config, layer), inherited};
}

std::vector<WrittenSection> write_sections(Config config) {
  const SectionNames names(config.layers);
  std::vector<WrittenSection> sections;
  for (const std::string_view name : section_names) {
    if (layer_kind(name)) continue;
    sections.push_back({name, std::string(name), write_section(name, config, {})});
    for (Index i = 0; name == "net" && i < std::ssize(config.layers); ++i) {
      sections.push_back(write_layer(config, config.layers[i], names.address(i)));
    }
  }
  return sections;
}

}  // namespace

// What a layer inherits is written once, in [net], and a seed that follows is written as `seed`.
// Otherwise --seed or --set net.activation on a run's config.cfg would silently change nothing.
std::string to_text(const Config& config) {
  std::string text;
  for (const WrittenSection& section : write_sections(config)) {
    text += fmt::format("{}[{}]\n", text.empty() ? "" : "\n", section.name);
    for (const Setting& setting : section.settings) {
      if (std::ranges::find(section.inherited, setting) != section.inherited.end()) continue;
      text += fmt::format("{} = {}\n", setting.key, setting.value);
    }
  }
  return text;
}

std::vector<Setting> settings(const Config& config) {
  std::vector<Setting> all;
  for (const WrittenSection& section : write_sections(config)) {
    for (const Setting& setting : section.settings) {
      all.push_back({section.address + '.' + setting.key, setting.value});
    }
  }
  return all;
}

std::vector<std::string> differences(const Config& before, const Config& now) {
  std::vector<std::string> lines;
  if (before.layers.size() != now.layers.size()) {
    lines.push_back(fmt::format("there were {} layers and are now {}", before.layers.size(),
                                now.layers.size()));
  } else {
    for (std::size_t i = 0; i < now.layers.size(); ++i) {
      if (before.layers[i].kind == now.layers[i].kind) continue;
      lines.push_back(fmt::format("layer {} was a [{}] and is now a [{}]", i + 1,
                                  to_string(before.layers[i].kind), to_string(now.layers[i].kind)));
    }
  }
  std::map<std::string, std::string> old;
  for (const Setting& setting : settings(before)) old[setting.key] = setting.value;
  for (const auto& [key, value] : settings(now)) {
    const auto found = old.find(key);
    if (found == old.end() || found->second == value) continue;
    lines.push_back(fmt::format("{} was {} and is now {}", key, found->second, value));
  }
  return lines;
}

std::string key_reference() {
  Config config;
  const std::vector<Setting> net = write_section("net", config, {});
  std::string page;
  for (const std::string_view name : section_names) {
    page += fmt::format("\n### [{}]\n\n| Key | Values | Default | Meaning |\n|---|---|---|---|\n",
                        name);
    const bool inherits = name == "conv" || name == "residual";
    for (const Key& key : section_keys(name, config, config.net)) {
      if (inherits && std::ranges::find(net, key.name, &Setting::key) != net.end()) {
        page += fmt::format("| `{}` | as in [net] | from [net] | |\n", key.name);
        continue;
      }
      const std::string value =
          key.default_note.empty() ? key.field.write() : std::string(key.default_note);
      page += fmt::format("| `{}` | {} | {} | {} |\n", key.name, key.field.accepts,
                          value == quote_value("") ? "none" : value, key.help);
    }
  }
  return page;
}

}  // namespace convnet
