#include "core/text.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace convnet {

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(text[index]); };
    // U+0080 to U+009F are controls too.
    const bool wide = byte(at) == 0xc2 && at + 1 < text.size() && byte(at + 1) >> 5 == 4;
    if (wide) ++at;
    if (wide || byte(at) == 0x7f || (byte(at) < ' ' && text[at] != '\n' && text[at] != '\t')) {
      shown += fmt::format("\\x{:02x}", byte(at));
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string format_table(const std::vector<std::vector<std::string>>& cells,
                         std::string_view alignment) {
  std::vector<std::vector<std::string>> rows = cells;
  for (auto& row : rows) std::ranges::transform(row, row.begin(), printable);
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += alignment[std::min(i, alignment.size() - 1)] == '<'
                  ? fmt::format("{:<{}}  ", row[i], widths[i])
                  : fmt::format("{:>{}}  ", row[i], widths[i]);
    }
    table += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return table;
}

std::string percent_encoded(std::string_view text,
                            FunctionRef<bool(unsigned char, std::size_t)> is_unsafe) {
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const unsigned char letter = text[at];
    escaped += is_unsafe(letter, at) ? fmt::format("%{:02X}", letter) : std::string(1, text[at]);
  }
  return escaped;
}

std::string with_commas(Index number) { return fmt::to_string(fmt::group_digits(number)); }

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string list_some(const std::vector<std::string>& items, std::size_t most,
                      std::string_view separator) {
  const std::size_t shown = std::min(most, items.size());
  std::string text = fmt::to_string(fmt::join(items.begin(), items.begin() + shown, separator));
  return shown < items.size() ? fmt::format("{} and {} more", text, items.size() - shown) : text;
}

std::string with_decimals(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "n/a";
}

std::string percentage(std::optional<double> fraction, int decimals) {
  return fraction ? fmt::format("{:.{}f}%", 100 * *fraction, decimals) : "n/a";
}

std::string in_points(std::optional<double> fraction, bool with_sign) {
  if (!fraction) return "n/a";
  return with_sign ? fmt::format("{:+.2f}", 100 * *fraction)
                   : fmt::format("{:.2f}", 100 * *fraction);
}

std::string format_bytes(double bytes) {
  const char* unit = "bytes";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB", "PiB"}) {
    if (bytes < 1024) break;
    bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{:.4g} {}", bytes, unit);
}

std::string format_duration(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

}  // namespace convnet
