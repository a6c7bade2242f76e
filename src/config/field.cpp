#include "config/field.h"

#include <cmath>
#include <cstdlib>

#include "config/limits.h"
#include "convnet/core/error.h"

namespace convnet::field {

Field flag(bool& value) {
  return {"true, false", [&value](const Entry& entry) { value = parse_flag(entry); },
          [&value] { return fmt::to_string(value); }};
}

Field extent(Extent& value, int low) {
  return {"N or HxW",
          [&value, low](const Entry& entry) { value = parse_extent(entry, low, max_side); },
          [&value] {
            return value.height == value.width ? fmt::to_string(value.height) : to_string(value);
          }};
}

Field pixel_range(PixelRange& value) {
  return {"LOW,HIGH",
          [&value](const Entry& entry) {
            const std::vector<std::string> ends =
                Entry{entry.key, entry.text(), entry.place}.items();
            const auto end = [&](const std::string& text) {
              return parse_number({entry.key, text, entry.place}, -unbounded, unbounded);
            };
            if (ends.size() == 2) value = {end(ends[0]), end(ends[1])};
            if (ends.size() != 2 || value.low >= value.high) {
              refuse(entry, "expected LOW,HIGH with LOW below HIGH, such as 0,4095");
            }
          },
          [&value] { return fmt::format("{},{}", value.low, value.high); }};
}

Field seed(std::uint64_t& value) {
  Field field = integer(value, 0, std::numeric_limits<std::int64_t>::max());
  field.accepts = "0 to 2^63 - 1";
  return field;
}

Field following_seed(std::uint64_t& value, const std::uint64_t& leader) {
  return word_for("seed", value, [&leader] { return leader; }, seed(value));
}

Field share_or_count(double& value) {
  Field field = number(value, 0);
  field.accepts = "a share below 1, or a count";
  field.read = [&value, read = field.read](const Entry& entry) {
    read(entry);
    if (value >= 1) parse_integer(entry, 1, std::numeric_limits<int>::max());
  };
  return field;
}

Field text(std::string& value) {
  return {"text",
          [&value](const Entry& entry) {
            value = entry.text();
            if (value.find_first_of("\r\n") != std::string::npos) {
              refuse(entry, "a config cannot hold a line break");
            }
          },
          [&value] { return quote_value(value); }};
}

Field path(std::string& value) {
  Field field = text(value);
  field.accepts = "a path";
  field.is_path = true;
  // No shell has seen a file's text, and none expands the ~ in `--set data.path=~/x`.
  field.read = [&value, read = field.read](const Entry& entry) {
    read(entry);
    const char* home = std::getenv("HOME");
    if (home != nullptr && value.starts_with("~/")) value.replace(0, 1, home);
  };
  return field;
}

void read_or_mention(const Field& field, const Entry& entry, std::string_view word) {
  try {
    field.read(entry);
  } catch (const InputError& error) {
    throw InputError("{}, or '{}'", error.what(), word);
  }
}

}  // namespace convnet::field
