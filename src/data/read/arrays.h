#pragma once

#include "data/read/part.h"
#include "io/stream.h"

namespace convnet {

/// The pictures in an IDX or npy file. `size` helps to read pictures that are stored as rows. Bytes
/// are left as they are; other values are read on `range`, or on the one that the first suggest.
/// With a `model`, that is the one on which it would read those first values.
RawPart read_picture_array(const Location& file, std::optional<Extent> size,
                           std::optional<PixelRange> range = {},
                           const Preparation* model = nullptr);

/// Gives `part`, read from `pictures`, the labels in an array or a table. `column` and `group` are
/// as in DataRequest.
void read_labels(const Location& file, RawPart& part, std::string_view pictures,
                 std::string_view column, std::string_view group);

}  // namespace convnet
