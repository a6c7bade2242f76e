#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convnet/core/function_ref.h"
#include "convnet/core/shape.h"

namespace convnet {

/// Rows as lines of aligned columns. `alignment` has '<' or '>' for each column; its last one goes
/// for any further columns. Cells are made printable.
std::string format_table(const std::vector<std::vector<std::string>>& cells,
                         std::string_view alignment);

/// With control characters but line breaks and tabs spelt as "\x1b", so that a name from a file
/// cannot command a terminal.
std::string printable(std::string_view text);

/// With "%2F" and the like for each byte that `is_unsafe` picks, by its value and its place.
std::string percent_encoded(std::string_view text,
                            FunctionRef<bool(unsigned char, std::size_t)> is_unsafe);

/// "71,502".
std::string with_commas(Index number);
/// "1 epoch", "2,000 runs".
std::string counted(Index count, std::string_view noun);

/// "a, b, c and 7 more".
std::string list_some(const std::vector<std::string>& items, std::size_t most = 8,
                      std::string_view separator = ", ");

// These three give "n/a" for nothing.
std::string with_decimals(std::optional<double> value, int decimals);
/// "98.76%".
std::string percentage(std::optional<double> fraction, int decimals = 2);
/// In percentage points: "0.12", or "+0.12".
std::string in_points(std::optional<double> fraction, bool with_sign = false);

/// "512 bytes", "1.5 MiB".
std::string format_bytes(double bytes);

/// "42 s", "3 min 05 s" or "2 h 10 min".
std::string format_duration(double seconds);

/// In lower case, ASCII letters only.
std::string lower_case(std::string_view text);

/// The number that the whole of `text` spells, in the C locale.
template <typename Number = double>
std::optional<Number> number_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace convnet
