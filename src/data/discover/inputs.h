#pragma once

#include <string>
#include <vector>

#include "convnet/core/team.h"
#include "io/location.h"

namespace convnet {

/// The pictures that a path stands for, in natural order: itself, or those in a folder or an
/// archive that `subset` chooses. Empty if it stands for other data, such as IDX or CSV files, or
/// is a data set's name.
std::vector<Location> find_pictures(const std::string& path, const std::string& subset, Team& team);

}  // namespace convnet
