#pragma once

#include <string>
#include <string_view>

namespace convnet {

inline bool is_gzip(std::string_view first_bytes) { return first_bytes.starts_with("\x1f\x8b"); }

/// The bytes of a gzip file, without a name or a time. Stream reads them back.
std::string gzip(std::string_view bytes);

}  // namespace convnet
