#pragma once

#include <cstdint>

#include "convnet/io/array_view.h"
#include "io/location.h"

namespace convnet {

/// The array as an npy file, so that whatever reads those reads it too. Nothing is copied.
Location as_npy_file(const ArrayView& array);

/// If `file` is such an array, and its elements lie in the file's order, the first. Else null.
const std::uint8_t* elements_in_memory(const Location& file);

}  // namespace convnet
