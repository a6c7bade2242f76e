#pragma once

#include "cli/command.h"
#include "convnet/data/load.h"

namespace convnet::cli {

/// Declares --subset, --label-column and --transpose, which are the [data] keys of those names.
void reading_options(Command& command, DataRequest& request);

/// Loads with a progress bar, and tells standard error what was decided or skipped.
Data load_with_notes(DataRequest request, Team& team);

}  // namespace convnet::cli
