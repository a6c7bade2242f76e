#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "convnet/core/shape.h"

namespace convnet {

/// Rows as lines of aligned columns. `alignment` has '<' or '>' for each column; its last one goes
/// for any further columns.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::string_view alignment);

/// "71,502".
std::string with_commas(Index number);
/// "1 epoch", "2,000 runs".
std::string counted(Index count, std::string_view noun);

}  // namespace convnet
