#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace convnet {

/// `text` as one word of a POSIX shell command, quoted only if it needs to be.
std::string shell_word(std::string_view text);
/// Each as such a word, with spaces between.
std::string shell_line(std::vector<std::string> words);

}  // namespace convnet
