#include "config/values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <string>

#include "convnet/core/error.h"
#include "core/spelling.h"
#include "core/text.h"

namespace convnet {
namespace {

/// A comma may be a decimal point or group thousands, so it is never guessed at.
[[noreturn]] void refuse_number(const Entry& entry, const std::string& expected) {
  const bool has_comma = entry.value.contains(',');
  refuse(entry, fmt::format("expected {}{}", expected,
                            has_comma ? ", written without commas (0.1, 1000)" : ""));
}

}  // namespace

void refuse(const Entry& entry, std::string_view problem) {
  throw InputError("{}: {} = {:.200}: {}", entry.place, entry.key,
                   entry.value.empty() ? "(nothing)" : entry.value, problem);
}

double parse_number(const Entry& entry, double low, double high) {
  const auto number = number_in<double>(entry.text());
  if (number && std::isfinite(*number) && *number >= low && *number <= high) return *number + 0.0;
  refuse_number(entry, high >= std::numeric_limits<float>::max()
                           ? fmt::format("a number, {} or more", low)
                           : fmt::format("a number from {} to {}", low, high));
}

std::int64_t parse_integer(const Entry& entry, std::int64_t low, std::int64_t high) {
  const std::string text = entry.text();
  auto integer = number_in<std::int64_t>(text);
  // 1e4 and 64.0 are whole numbers, but 1.000 may be a thousand.
  const bool grouped = text.ends_with(".000");
  if (const auto real = number_in<double>(text);
      !integer && real && !grouped && std::abs(*real) < 0x1p53 && *real == std::floor(*real)) {
    integer = static_cast<std::int64_t>(*real);
  }
  if (integer && *integer >= low && *integer <= high) return *integer;
  refuse_number(entry, fmt::format("a whole number from {} to {}", low, high));
}

bool parse_flag(const Entry& entry) {
  constexpr std::array<std::string_view, 8> words{"false", "true", "no", "yes",
                                                  "off",   "on",   "0",  "1"};
  const auto* found = std::ranges::find(words, canonical_name(entry.text()));
  if (found == words.end()) refuse(entry, "expected true or false");
  return (found - words.begin()) % 2 == 1;
}

Extent parse_extent(const Entry& entry, int low, int high) {
  const std::string text = entry.text();
  const auto side = [&](const std::string& part) {
    const auto length = number_in<double>(canonical_name(part));
    if (length && *length >= low && *length <= high && *length == std::floor(*length)) {
      return static_cast<int>(*length);
    }
    refuse(entry, fmt::format("expected N or HxW, in whole numbers from {} to {}", low, high));
  };
  for (const std::string_view times : {"x", "X", "\u00D7"}) {
    if (const std::size_t at = text.find(times); at != std::string::npos) {
      return {side(text.substr(0, at)), side(text.substr(at + times.size()))};
    }
  }
  return {side(text), side(text)};
}

std::size_t parse_choice(const Entry& entry, std::span<const std::string_view> names) {
  const std::string word = canonical_name(entry.text());
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) refuse(entry, "unknown value; " + suggest(word, names));
  return found - names.begin();
}

}  // namespace convnet
