#include "report/labels.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

namespace convnet::report {
namespace {

constexpr std::string_view word_ends = " _-/,=.";

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

/// Of the character that starts with this byte.
double character_width(char byte) {
  constexpr unsigned char first_ideograph = 0xE3;
  if (!starts_character(byte)) return 0;
  if (static_cast<unsigned char>(byte) >= first_ideograph) return 11.5;
  if (std::string_view(" ,.:;ijl()/-").contains(byte)) return 4;
  return (byte >= 'A' && byte <= 'Z') || byte == 'm' || byte == 'w' ? 9 : 6.8;
}

std::size_t bytes_in_common(std::string_view a, std::string_view b) {
  std::size_t count = std::ranges::mismatch(a, b).in1 - a.begin();
  while (count > 0 && count < a.size() && !starts_character(a[count])) --count;
  return count;
}

/// A name's start, then the word in which it parts from its nearest neighbour.
std::string around_difference(std::string_view name, std::size_t shared, int characters) {
  if (character_count(name) <= characters) return std::string(name);
  const int start = characters * 2 / 5;
  if (character_count(name.substr(0, shared)) < start + 3) return shortened(name, characters);
  const std::size_t word = name.find_last_of(word_ends, shared - 1) + 1;
  const bool is_near = character_count(name.substr(word, shared - word)) < characters / 3;
  return shortened(name, start) +
         shortened(name.substr(is_near ? word : shared), characters - start);
}

}  // namespace

int character_count(std::string_view text) {
  return static_cast<int>(std::ranges::count_if(text, starts_character));
}

double text_width(std::string_view text) {
  double width = 0;
  for (const char byte : text) width += character_width(byte);
  return width;
}

std::string shortened(std::string_view text, int characters) {
  if (character_count(text) <= characters) return std::string(text);
  const auto cut = std::ranges::find_if(
      text, [&](char byte) { return starts_character(byte) && --characters <= 0; });
  return std::string(text.begin(), cut) + "…";
}

std::vector<std::string> told_apart(std::span<const std::string> names, int characters) {
  const std::set<std::string_view> sorted(names.begin(), names.end());
  std::vector<std::string> labels;
  std::map<std::string, std::set<std::string_view>> meanings;
  for (const std::string& name : names) {
    const auto own = sorted.find(name);
    std::size_t shared = own == sorted.begin() ? 0 : bytes_in_common(name, *std::prev(own));
    if (const auto next = std::next(own); next != sorted.end()) {
      shared = std::max(shared, bytes_in_common(name, *next));
    }
    meanings[labels.emplace_back(around_difference(name, shared, characters))].insert(name);
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (meanings[labels[i]].size() > 1) labels[i] += fmt::format(" ({})", i + 1);
  }
  return labels;
}

std::vector<std::string> wrapped(std::string_view text, double width) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    double used = 0;
    std::size_t end = 0;
    while (end < text.size() && ((used += character_width(text[end])) <= width || end == 0 ||
                                 !starts_character(text[end]))) {
      ++end;
    }
    for (const std::string_view breaks : {std::string_view(" "), word_ends}) {
      const std::size_t place = text.find_last_of(breaks, end - 1);
      if (end == text.size() || place == std::string_view::npos || place < end / 3) continue;
      end = place + 1;
      break;
    }
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(end);
  }
  return lines;
}

}  // namespace convnet::report
