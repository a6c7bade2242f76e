#include "data/discover/picture_groups.h"

#include <algorithm>
#include <filesystem>

#include "convnet/core/error.h"
#include "data/file_names.h"

namespace convnet {
namespace {

using FolderNames = std::vector<std::string>;

/// The names along a path that its role does not account for.
FolderNames other_folders(const std::filesystem::path& path, const FolderRole& role) {
  FolderNames names(path.begin(), path.end());
  const auto erase_first = [&names](auto test) {
    if (const auto found = std::ranges::find_if(names, test); found != names.end()) {
      names.erase(found);
    }
  };
  erase_first([&](const std::string& name) { return name == role.class_folder; });
  if (role.part) {
    erase_first([&](const std::string& name) { return hints_of(name).part == role.part; });
  }
  return names;
}

/// The first level at which the paths differ, or else their last.
std::size_t telling_level(const std::vector<FolderNames>& paths) {
  const FolderNames& longest = *std::ranges::max_element(paths, {}, &FolderNames::size);
  std::size_t level = longest.empty() ? 0 : longest.size() - 1;
  for (const FolderNames& path : paths) {
    // Pictures that have no such folder say nothing of what wraps the others.
    if (path.empty()) continue;
    level = std::min<std::size_t>(level, std::ranges::mismatch(path, longest).in1 - path.begin());
  }
  return level;
}

}  // namespace

std::vector<std::string> groups_by_folder(std::span<const Picture> pictures, const Survey& found,
                                          const FolderReading& reading,
                                          const std::set<std::optional<Part>>& classless) {
  std::vector<FolderNames> paths(found.folders.size());
  std::vector<bool> labelled(paths.size());
  for (const Picture& picture : pictures) {
    if (picture.label >= 0) labelled[picture.folder] = true;
  }
  // Previews and unlabelled parts are not trained on, and are often laid out otherwise.
  for (std::size_t at = 0; at < paths.size(); ++at) {
    FolderRole role = reading.roles[at];
    if (classless.contains(role.part)) role.class_folder.clear();
    if (labelled[at]) paths[at] = other_folders(found.folders[at].path, role);
  }
  const std::size_t level = telling_level(paths);
  std::vector<std::string> groups(pictures.size());
  std::ranges::transform(pictures, groups.begin(), [&](const Picture& picture) {
    const FolderNames& path = paths[picture.folder];
    return level < path.size() ? comparable_name(path[level]) : "";
  });
  return groups;
}

std::vector<std::string> groups_by_table(std::span<const Picture> pictures,
                                         std::span<const PictureTable> tables) {
  std::vector<std::string> groups(pictures.size());
  for (const PictureTable& table : tables) {
    if (!table.groups) continue;
    const TextColumn& column = *table.groups;
    for (Index row = 0; row < std::ssize(table.pictures); ++row) {
      const Index picture = table.pictures[row];
      if (picture < 0 || column[row].empty()) continue;
      const std::string name = group_named(column[row]);
      if (!groups[picture].empty() && groups[picture] != name) {
        throw InputError("{}, line {}: {} is already in the group '{}'; each picture needs one",
                         table.file->location.path, table.lines[row], pictures[picture].file.path,
                         groups[picture]);
      }
      groups[picture] = name;
    }
  }
  return groups;
}

}  // namespace convnet
