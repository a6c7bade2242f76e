#pragma once

#include "io/array.h"

namespace convnet {

// Each leaves the stream at the first element.
ArrayHeader read_idx_header(Stream& stream);
ArrayHeader read_npy_header(Stream& stream);

/// What comes before the elements of an npy file in C's order. `type` is one such as "<f4".
std::string npy_header(std::string_view type, std::span<const Index> sizes);

/// The next `count` bytes of a header.
std::string read_header_bytes(Stream& stream, Index count);

}  // namespace convnet
