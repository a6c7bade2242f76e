#include "cli/candidates.h"

#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>
#include <vector>

#include "config/keys.h"
#include "config/references.h"
#include "convnet/core/error.h"
#include "convnet/data/load.h"
#include "io/resources.h"

namespace convnet::cli {
namespace {

std::filesystem::path with_home(const std::string& typed) {
  const char* home = std::getenv("HOME");
  return home != nullptr && typed.starts_with("~/") ? home + typed.substr(1) : typed;
}

/// The folders, and the files that end in `extension`, beside the path being typed.
Candidates paths_near(const std::string& typed, std::string_view extension = "") {
  const std::string folder = typed.substr(0, typed.rfind('/') + 1);
  const bool with_hidden = typed.substr(folder.size()).starts_with('.');
  Candidates found{.paths = Paths::any};
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(with_home(folder + '.'), ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') && !with_hidden) continue;
    if (name.ends_with(extension) || entry.is_directory(ignored)) found.words.insert(folder + name);
  }
  return found;
}

Candidates experiment_candidates(const std::string& typed, std::string_view extension) {
  Candidates found = paths_near(typed, extension);
  std::error_code ignored;
  for (const std::filesystem::path& resources : resource_folders()) {
    for (const auto& file :
         std::filesystem::directory_iterator(resources / "experiments", ignored)) {
      if (file.path().extension() == extension) found.words.insert(file.path().stem());
    }
  }
  return found;
}

Candidates data_candidates(const std::string& typed) {
  Candidates found = paths_near(typed);
  found.words.insert({"mnist-sample", "mnist", "fashion-mnist", "cifar10"});
  return found;
}

/// The bare words of a list such as "1 to 100000, or same, or classes".
Candidates words_accepted(const Field& field) {
  Candidates found;
  if (!field.accepts.contains(", ")) return found;
  std::istringstream list(field.accepts);
  for (std::string item; std::getline(list >> std::ws, item, ',');) {
    if (item.starts_with("or ")) item.erase(0, 3);
    if (item == canonical_name(item) && item.front() >= 'a') found.words.insert(item);
  }
  return found;
}

/// What may stand before the dot, and the section whose keys it takes.
std::map<std::string, std::string_view> setting_addresses(const std::string& config) {
  std::map<std::string, std::string_view> addresses;
  for (const std::string_view section : section_names) {
    if (!layer_kind(section)) addresses.emplace(section, section);
  }
  // Reading a pipe or a terminal would hang the shell.
  std::error_code ignored;
  if (config.empty() || is_other(status(with_home(config), ignored))) return addresses;
  try {
    const std::vector<LayerConfig> layers = ConfigText::load(with_home(config)).resolve().layers;
    const SectionNames names(layers);
    for (Index index = 0; index < std::ssize(layers); ++index) {
      const std::string_view section = to_string(layers[index].kind);
      addresses[names.address(index)] = addresses[names.name(index)] = section;
      if (layers[index].kind == LayerKind::residual) addresses.emplace(section, section);
    }
  } catch (const InputError&) {
    return addresses;  // Running the command will say what is wrong with the config.
  }
  return addresses;
}

/// SECTION.KEY=VALUE, one part at a time.
Candidates setting_candidates(const std::string& typed, const SettingScope& scope) {
  const auto addresses = setting_addresses(scope.config);
  const std::size_t dot = typed.find('.');
  Candidates found;
  if (dot == std::string::npos) {
    for (const auto& address : addresses) found.words.insert(address.first + '.');
    return found;
  }
  const auto address = addresses.find(typed.substr(0, dot));
  if (address == addresses.end()) return found;
  Config config;
  for (const Key& key : section_keys(address->second, config, config.net)) {
    const std::string start = fmt::format("{}.{}=", address->first, key.name);
    found.words.insert(start);
    if (!typed.starts_with(start)) continue;
    const std::string value = typed.substr(start.size());
    if (key.field.is_path) {
      return (start == "data.path=" ? data_candidates(value) : paths_near(value)).after(start);
    }
    const std::string listed = scope.in_plan ? value.substr(0, value.rfind(',') + 1) : "";
    return words_accepted(key.field).after(start + listed);
  }
  return found;
}

/// A plan's lists are a config's keys after `vary.` or `tune.`.
Candidates plan_candidates(const std::string& typed, const SettingScope& scope) {
  Candidates found = setting_candidates(typed, scope);
  for (const std::string section : {"vary.", "tune."}) {
    if (typed.starts_with(section)) {
      return setting_candidates(typed.substr(section.size()), scope).after(section);
    }
    found.words.insert(section);
  }
  return found;
}

}  // namespace

Candidates Candidates::after(const std::string& prefix) const {
  Candidates longer{.paths = paths};
  for (const std::string& word : words) longer.words.insert(prefix + word);
  return longer;
}

Candidates candidates_for(std::string_view name, const std::string& typed,
                          const SettingScope& scope) {
  if (name == "CFG") return experiment_candidates(typed, ".cfg");
  if (name == "PLAN") return experiment_candidates(typed, ".sweep");
  if (name == "MODEL") return paths_near(typed, ".safetensors");
  if (name == "D" || name == "IMAGES") return data_candidates(typed);
  if (name == "FILE" || name == "INPUT" || name == "LABELS") return {.paths = Paths::any};
  if (name == "DIR" || name == "FOLDER") return {.paths = Paths::folders};
  if (name == "BOOL") return {.words = {"true", "false"}};
  if (name == "PART") return {.words = {names_of<Part>.begin(), names_of<Part>.end()}};
  if (name == "STAGE") return {.words = {"tune", "confirm", "summary"}};
  if (name == "data.KEY=VALUE") {
    return setting_candidates(typed.starts_with("data.") ? typed : "data.", scope);
  }
  if (name == "SECTION.KEY=VALUE") {
    return scope.in_plan ? plan_candidates(typed, scope) : setting_candidates(typed, scope);
  }
  return {};
}

}  // namespace convnet::cli
