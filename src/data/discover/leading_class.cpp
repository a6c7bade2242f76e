#include "data/discover/leading_class.h"

#include <algorithm>
#include <map>

#include "core/text.h"
#include "data/discover/names.h"
#include "data/file_names.h"

namespace convnet {

namespace {

constexpr std::string_view name_breaks = " ._-(";

/// "cat" of cat.12.jpg, and "american_bulldog" of american_bulldog_7.jpg.
std::string_view before_number(std::string_view stem) {
  stem = stem.substr(0, stem.find_last_not_of(')') + 1);
  stem = stem.substr(0, stem.find_last_not_of("0123456789") + 1);
  return stem.substr(0, stem.find_last_not_of(name_breaks) + 1);
}

/// "cat" of cat_a8f3.jpg.
std::string_view first_word(std::string_view stem) {
  const std::size_t end = stem.find_first_of(name_breaks);
  return stem.substr(0, end == stem.npos ? 0 : end);
}

/// Cameras and scripts start names with such words, or with a date.
bool could_be_class(std::string_view lead) {
  if (lead.empty() || (number_in<Index>(lead) && lead.size() > 3)) return false;
  const std::vector<std::string> words = words_of(lead);
  return words.empty() || !(is_one_of(words.front(), {"img", "image", "dsc", "dscn", "dscf", "pxl",
                                                      "screenshot", "frame", "photo", "scan"}));
}

}  // namespace

std::optional<std::vector<std::string_view>> leading_classes(
    std::span<const std::string_view> names, const std::set<std::string>& known) {
  for (const auto lead_of : {before_number, first_word}) {
    std::vector<std::string_view> leads;
    std::map<std::string_view, std::size_t> counts;
    for (const std::string_view name : names) {
      ++counts[leads.emplace_back(lead_of(picture_stem(name)))];
    }
    // Classes are few, and each has several pictures.
    const bool few = counts.size() > 1 && counts.size() * counts.size() <= 10 * names.size() &&
                     !(counts.contains("train") && counts.contains("test"));
    const bool plausible = std::ranges::all_of(counts, [&](const auto& entry) {
      return known.empty() ? few && entry.second > 1 && could_be_class(entry.first)
                           : known.contains(class_of_folder(entry.first));
    });
    if (plausible) return leads;
  }
  return std::nullopt;
}

}  // namespace convnet
