#pragma once

#include "data/discover/manifest.h"

namespace convnet {

/// The parts of data that a request calls `arrays_source`. Refuses if it has no arrays, as when the
/// config is that of a run which was trained on some.
Sources sources_in_memory(const DataRequest& request);

/// Pictures without labels, as one part of `request` would be read on its `preparation`.
RawPart read_in_memory(const ArrayView& pictures, DataRequest request, Team& team);

/// Gives the training part the groups that came with its arrays, if any did.
void add_groups_in_memory(const DataRequest& request, Dataset& train);

}  // namespace convnet
