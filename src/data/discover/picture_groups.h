#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "data/discover/picture_tables.h"

// The groups that data.group asks for, one for each picture. An empty name is no group.
namespace convnet {

/// A picture's outermost folder that is not its part's, its class's or one that holds all pictures.
/// In the parts of `classless`, the folders have turned out to be no classes.
std::vector<std::string> groups_by_folder(std::span<const Picture> pictures, const Survey& found,
                                          const FolderReading& reading,
                                          const std::set<std::optional<Part>>& classless);

/// Refuses a picture that the tables put in two groups.
std::vector<std::string> groups_by_table(std::span<const Picture> pictures,
                                         std::span<const PictureTable> tables);

}  // namespace convnet
