#pragma once

#include <string>
#include <string_view>

// From a class's name to its folder's, and back.
namespace convnet {

/// Any text as one harmless file name: slashes, a leading dot and the like become %2F and so on.
/// Text that is too long for a name is cut, and ends in a checksum.
std::string as_file_name(std::string_view text);

/// The class that a folder of this name stands for. It undoes as_file_name() and nothing else, and
/// gives a comparable_name().
std::string class_of_folder(std::string_view name);

/// Equal for names that look the same: in normal_form(), with bytes that are not UTF-8 as %E9.
std::string comparable_name(std::string text);

/// In a folder whose name had to be cut, this file holds all of it.
constexpr std::string_view class_name_file = "class-name.txt";

}  // namespace convnet
