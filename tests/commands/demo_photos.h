#pragma once

#include <filesystem>
#include <string>

#include "convnet/core/shape.h"
#include "support/paths.h"

namespace convnet::testing {

/// The first of the classes below.
inline constexpr const char* lit_from_above = "Corn_(maize)___lit_from_above_in_the_open_field";

/// Trains the run "sides" on noisy colour pictures, whose class is the half that is bright: the
/// upper, the lower or the left. It has test-time views. Returns its folder.
std::filesystem::path train_on_photos(const TempFolder& folder);

/// A JPEG file that is stored with its left half bright, and whose EXIF data turns that to the top.
std::string sideways_photo(Extent stored);

}  // namespace convnet::testing
