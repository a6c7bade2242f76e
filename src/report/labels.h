#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Fitting users' names, which are UTF-8, into the room that a page has for them.
namespace convnet::report {

int character_count(std::string_view text);
/// About the room that it takes in a chart's font.
double text_width(std::string_view text);

/// Cut to `characters`, with an ellipsis.
std::string shortened(std::string_view text, int characters);
/// Each cut to about `characters`, so that what sets it apart from the others remains.
std::vector<std::string> told_apart(std::span<const std::string> names, int characters);
/// As lines no wider than `width`, broken between words where it can be.
std::vector<std::string> wrapped(std::string_view text, double width);

}  // namespace convnet::report
