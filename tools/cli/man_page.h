#pragma once

#include <string>

#include "cli/command.h"

namespace convnet::cli {

/// What --help says, as the roff source of a page in section 1.
std::string man_page(const Help& help, const po::options_description& options);

}  // namespace convnet::cli
