#pragma once

#include <filesystem>

#include "sweep/design.h"

namespace convnet {

/// The fingerprint of `design` as the sweep in `folder`, which was `before`, with what has changed
/// added to its history. Refuses if an arm has kept its name but not its config and data, or if no
/// arm has kept those: that is another experiment.
Fingerprint grown_from(const Fingerprint& before, const Design& design,
                       const std::filesystem::path& folder);

}  // namespace convnet
