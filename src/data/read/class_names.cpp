#include "data/read/class_names.h"

#include <algorithm>
#include <array>
#include <iomanip>
#include <limits>
#include <set>
#include <sstream>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/discover/names.h"
#include "data/file_names.h"
#include "data/read/cifar.h"
#include "io/file.h"
#include "io/stream.h"
#include "io/unicode.h"

namespace convnet {

namespace {

using NamesByLabel = std::map<std::string, std::string>;

/// Each line is a label and then, as in EMNIST, its character's code or, from png2idx, a quoted
/// name.
NamesByLabel read_mapping(std::istringstream text) {
  NamesByLabel names;
  for (; !text.eof(); text.ignore(std::numeric_limits<std::streamsize>::max(), '\n')) {
    Index label = 0;
    if (!(text >> label >> std::ws)) {
      text.clear(text.rdstate() & std::ios::eofbit);
    } else if (text.peek() == '"') {
      text >> std::quoted(names[std::to_string(label)]);
    } else if (std::uint32_t code = 0; text >> code && code > ' ') {
      const std::array<std::uint32_t, 2> marked{0xfeff, code};
      names[std::to_string(label)] = decode_text(bytes_of(marked));
    }
    text.clear(text.rdstate() & std::ios::eofbit);
  }
  return names;
}

NamesByLabel read_name_list(std::istringstream text) {
  NamesByLabel names;
  for (std::string line; std::getline(text, line);) {
    if (!normal_form(line).empty()) names.emplace(std::to_string(names.size()), line);
  }
  return names;
}

void note_case_twins(const std::vector<std::string>& classes, std::vector<std::string>& notes) {
  std::map<std::string, std::string_view> first;
  std::vector<std::string> twins;
  for (const std::string& name : classes) {
    const auto [other, fresh] =
        first.emplace(fold_case(name.substr(0, name.find_last_not_of('.') + 1)), name);
    if (!fresh) twins.push_back(fmt::format("'{}' and '{}'", other->second, name));
  }
  if (!twins.empty()) {
    notes.push_back("classes that differ only in letter case, width or a full stop stay apart: " +
                    list_some(twins, 3));
  }
}

}  // namespace

void name_classes(RawPart& part, const Location& file) {
  std::istringstream text(decode_text(Stream(file).read_rest(Index{64} << 20)));
  NamesByLabel names = is_cifar_names_file(file.file_name()) ? read_name_list(std::move(text))
                                                             : read_mapping(std::move(text));
  const auto unnamed = std::ranges::find_if(
      part.label_names, [&](const std::string& label) { return !names.contains(label); });
  if (unnamed != part.label_names.end()) {
    part.notes.push_back(
        fmt::format("left out {}, which has no name for label {}", file.path, *unnamed));
    return;
  }
  for (std::string& label : part.label_names) label = normal_form(names[label]);
}

void match_classes(std::span<RawPart* const> parts, const std::vector<std::string>& known,
                   Data& data) {
  const auto sorted = [](const std::set<std::string>& names) {
    std::vector<std::string> list(names.begin(), names.end());
    sort_naturally(list);
    return list;
  };
  const std::vector<std::string>& own = parts.front()->label_names;
  data.classes = known.empty() ? sorted({own.begin(), own.end()}) : known;

  std::map<std::string, std::int32_t> indices;
  const auto add_spellings = [&](auto spell) {
    for (std::int32_t at = 0; at < std::ssize(data.classes); ++at) {
      indices.emplace(spell(data.classes[at]), at);
    }
  };
  // A model may spell a class as its folder did, and a table spells the folder "007" as 7.
  add_spellings(std::identity());
  add_spellings(class_of_folder);
  add_spellings(plain_number);
  std::set<std::string> unknown;
  for (RawPart* part : parts) {
    for (std::string& name : part->label_names) {
      if (!indices.contains(name) && indices.contains(plain_number(name))) {
        name = plain_number(name);
      }
      if (!indices.contains(name)) unknown.insert(name);
    }
  }
  data.unknown_classes = sorted(unknown);
  std::int32_t next = std::ssize(data.classes);
  for (const std::string& name : data.unknown_classes) indices[name] = next++;
  for (RawPart* part : parts) {
    std::vector<std::int32_t> renumbered;
    renumbered.reserve(part->label_names.size());
    for (const std::string& name : part->label_names) renumbered.push_back(indices[name]);
    for (std::int32_t& label : part->data.labels) label = renumbered[label];
  }
  note_case_twins(
      known.empty() || !unknown.empty() ? data.all_classes() : std::vector<std::string>(),
      data.notes);
}

}  // namespace convnet
