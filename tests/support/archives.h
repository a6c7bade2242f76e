#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace convnet::testing {

/// Writes a zip or npz file with libzip, which packs with zlib.
std::filesystem::path write_zip(const std::filesystem::path& file,
                                const std::map<std::string, std::string>& members,
                                bool deflate = true);

}  // namespace convnet::testing
