#include "convnet/config/sections.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "convnet/core/error.h"
#include "core/text.h"
#include "io/file.h"

namespace convnet {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// Text pasted from a web page brings no-break and zero-width spaces.
std::string_view trimmed(std::string_view text) {
  for (std::size_t before = nowhere; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\u00A0", "\u200B", "\uFEFF"}) {
      while (text.starts_with(space)) text.remove_prefix(space.size());
      while (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

bool is_quote(char letter) { return letter == '"' || letter == '\''; }
bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

/// Where the quotation that opens at `start` closes. A doubled quote inside stands for itself.
std::size_t closing_quote(std::string_view text, std::size_t start) {
  std::size_t at = text.find(text[start], start + 1);
  while (at != nowhere && at + 1 < text.size() && text[at + 1] == text[start]) {
    at = text.find(text[start], at + 2);
  }
  return at;
}

/// The first place outside quotes that `wanted` accepts, or the end. Quotes open only at the start
/// of an item, so that an apostrophe in a file name is just that.
template <typename Wanted>
std::size_t find_unquoted(std::string_view text, Wanted wanted) {
  bool item_starts = true;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (item_starts && is_quote(text[at])) {
      at = std::min(closing_quote(text, at), text.size() - 1);
    } else if (wanted(at)) {
      return at;
    }
    item_starts = text[at] == ',' || (item_starts && is_blank(text[at]));
  }
  return text.size();
}

/// A mark with no space on either side belongs to the value, as in `path = set#2`.
std::string_view without_comment(std::string_view text) {
  const auto starts_comment = [text](std::size_t at) {
    const bool after_space = at == 0 || is_blank(text[at - 1]);
    const bool before_space = at + 1 == text.size() || is_blank(text[at + 1]);
    return (text[at] == '#' && (after_space || before_space)) || (text[at] == ';' && after_space);
  };
  return trimmed(text.substr(0, find_unquoted(text, starts_comment)));
}

std::string unquoted(std::string_view text) {
  if (text.empty() || !is_quote(text[0]) || closing_quote(text, 0) != text.size() - 1) {
    return std::string(text);
  }
  std::string inner;
  for (std::size_t at = 1; at + 1 < text.size(); at += text[at] == text[0] ? 2 : 1) {
    inner += text[at];
  }
  return inner;
}

}  // namespace

std::string Entry::text() const { return unquoted(value); }

std::vector<std::string> Entry::items() const {
  std::vector<std::string> items;
  for (std::string_view rest = value; !rest.empty();) {
    const std::size_t comma =
        find_unquoted(rest, [rest](std::size_t at) { return rest[at] == ','; });
    const std::string_view item = trimmed(rest.substr(0, comma));
    if (!item.empty()) items.push_back(unquoted(item));
    rest.remove_prefix(std::min(comma + 1, rest.size()));
  }
  return items;
}

const Entry* Section::find(std::string_view key) const {
  const auto found = std::ranges::find(entries, key, &Entry::key);
  return found == entries.end() ? nullptr : &*found;
}

std::vector<Section> parse_sections(std::string_view text, std::string_view source) {
  std::vector<Section> sections;
  std::set<std::string> keys;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = trimmed(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;

    std::string place = fmt::format("{}:{}", source, number);
    if (line[0] == '[') {
      const std::string_view header = trimmed(line.substr(0, line.find_first_of("#;")));
      if (!header.ends_with(']')) {
        throw InputError("{}: '{:.60}' should be [NAME] on a line of its own", place, line);
      }
      sections.push_back({canonical_name(header.substr(1, header.size() - 2)), std::move(place)});
      keys.clear();
      continue;
    }
    const std::size_t equals = line.find_first_of("=:");
    if (equals == nowhere || equals == 0) {
      throw InputError("{}: '{:.60}' is not KEY = VALUE, a [section] or a # comment", place, line);
    }
    if (sections.empty()) throw InputError("{}: '{:.60}' comes before any [section]", place, line);
    std::string key = canonical_name(line.substr(0, equals));
    if (!keys.insert(key).second) {
      throw InputError("{}: {} is already set in this section, at {}", place, key,
                       sections.back().find(key)->place);
    }
    sections.back().entries.push_back(
        {std::move(key), std::string(without_comment(trimmed(line.substr(equals + 1)))),
         std::move(place)});
  }
  return sections;
}

std::vector<Section> read_sections(const std::filesystem::path& file) {
  return parse_sections(read_text(file, max_config_bytes), file.string());
}

Entry parse_assignment(std::string_view assignment, std::string place) {
  const std::size_t equals = assignment.find('=');
  if (equals == nowhere) {
    throw InputError("{}: '{}' should be SECTION.KEY=VALUE, such as train.epochs=3", place,
                     assignment);
  }
  return {canonical_name(assignment.substr(0, equals)),
          std::string(trimmed(assignment.substr(equals + 1))), std::move(place)};
}

std::string quote_value(std::string_view text) {
  if (!text.empty() && text == trimmed(text) && text.find_first_of("\"'#;,") == nowhere) {
    return std::string(text);
  }
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string canonical_name(std::string_view name) {
  std::string canonical = lower_case(trimmed(name));
  std::ranges::replace_if(
      canonical, [](char letter) { return is_blank(letter) || letter == '-'; }, '_');
  return canonical;
}

}  // namespace convnet
