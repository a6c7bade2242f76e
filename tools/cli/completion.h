#pragma once

#include <string>
#include <string_view>

#include "cli/command.h"

namespace convnet::cli {

/// The answer to completion.sh. `line` is the command line up to the cursor, and `replaced` is the
/// end of it that bash will replace. The answer is options for `compopt`, then each candidate, all
/// ended by NUL.
std::string complete_line(const Help& help, const po::options_description& options,
                          std::string_view line, std::string_view replaced);

}  // namespace convnet::cli
