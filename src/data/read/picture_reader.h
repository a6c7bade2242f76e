#pragma once

#include "data/discover/manifest.h"
#include "data/read/part.h"

namespace convnet {

/// Decodes them, resized to what `request` asks or else to their median size. If the request has
/// no preparation yet, it gets the one that these pictures call for.
RawPart read_pictures(PictureList list, const std::string& name, DataRequest& request, Team& team);

}  // namespace convnet
