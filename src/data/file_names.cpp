#include "data/file_names.h"

#include <charconv>
#include <optional>

#include <fmt/format.h>

#include "core/text.h"
#include "io/checksum.h"
#include "io/file.h"
#include "io/location.h"
#include "io/unicode.h"

namespace convnet {

namespace {

/// File systems allow 255 bytes, and callers add a few words.
constexpr std::size_t longest_file_name = 200;

/// The byte that `text` starts with, if it is spelt as %2F.
std::optional<char> escaped_byte(std::string_view text) {
  if (text.size() < 3 || text[0] != '%') return std::nullopt;
  unsigned byte = 0;
  if (std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr != &text[1] + 2) return std::nullopt;
  return static_cast<char>(byte);
}

std::string escape_file_name(std::string_view text) {
  return percent_encoded(text, [&](unsigned char letter, std::size_t at) {
    return letter < ' ' || letter == 0x7f || letter == '/' || letter == '\\' || letter == '~' ||
           escaped_byte(text.substr(at)) || (at == 0 && is_clutter(text));
  });
}

}  // namespace

std::string as_file_name(std::string_view text) {
  if (text.empty()) return "%";
  std::string name = escape_file_name(text);
  if (name.size() <= longest_file_name) return name;
  std::size_t cut = longest_file_name - 20;
  while (cut > 0 && (name[cut] & 0xc0) == 0x80) --cut;  // not inside a character
  return name.substr(0, cut) + '-' + checksum(text);
}

std::string class_of_folder(std::string_view name) {
  std::string text;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::optional<char> byte = escaped_byte(name.substr(at));
    text += byte.value_or(name[at]);
    if (byte) at += 2;
  }
  return comparable_name(escape_file_name(text) == name ? text : std::string(name));
}

std::string comparable_name(std::string text) {
  if (decode_text(text) != text) {
    text = percent_encoded(text,
                           [](unsigned char letter, std::size_t /*at*/) { return letter > 0x7f; });
  }
  const std::string normal = normal_form(text);
  return normal.empty() ? text : normal;
}

}  // namespace convnet
