#include "data/discover/names.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "core/text.h"
#include "data/file_names.h"
#include "io/csv_reader.h"

namespace convnet {

namespace {

constexpr std::string_view decimal_digits = "0123456789";

/// A word that is known here and has neither a part nor a role says nothing about a file's set.
struct Meaning {
  std::optional<Part> part;
  Role role = Role::unknown;
};

const std::map<std::string, Meaning, std::less<>>& vocabulary() {
  static const auto words = [] {
    std::map<std::string, Meaning, std::less<>> known;
    const auto add = [&](std::string_view list, Meaning meaning) {
      for (std::string& word : words_of(list)) known[std::move(word)] = meaning;
    };
    add("train training trn trainval", {Part::train});
    add("val valid validation validate dev", {Part::validation});
    add("test testing tests t10k tst", {Part::test});
    add("image images img imgs x pixels features inputs", {{}, Role::images});
    add("label labels lbl lbls y target targets", {{}, Role::labels});
    add("mapping", {{}, Role::mapping});
    add("idx ubyte byte short int float double gz zip tar tgz csv tsv txt bin npy npz", {});
    add("data dataset set arr sample samples pictures photos", {});
    return known;
  }();
  return words;
}

/// Also of "idx3", "60k", and two words run together such as "xtrain".
std::optional<Meaning> meaning_of(std::string_view word) {
  const auto& known = vocabulary();
  if (const auto found = known.find(word); found != known.end()) return found->second;
  const std::size_t first_letter = word.find_first_not_of(decimal_digits);
  if (first_letter == word.npos || (first_letter > 0 && word.substr(first_letter) == "k")) {
    return Meaning{};
  }
  word = word.substr(0, word.find_last_not_of(decimal_digits) + 1);
  for (std::size_t cut = 1; cut <= word.size(); ++cut) {
    const auto left = known.find(word.substr(0, cut));
    if (left == known.end()) continue;
    if (cut == word.size()) return left->second;
    if (const auto right = known.find(word.substr(cut)); right != known.end()) {
      return Meaning{std::max(left->second.part, right->second.part),
                     std::max(left->second.role, right->second.role)};
    }
  }
  return std::nullopt;
}

std::string_view without_number(std::string_view word) {
  return word.substr(0, word.find_last_not_of(decimal_digits) + 1);
}

bool is_share_word(std::string_view word) {
  return is_one_of(without_number(word), {"part", "batch", "shard", "chunk", "volume", "vol"});
}

/// Adds what one folder's or file's name says.
void add_hints(std::string_view name, bool is_key, NameHints& hints, std::set<std::string>& set) {
  std::set<Part> parts;
  std::set<Role> roles;
  bool after_part = false;
  for (const std::string& word : words_of(name)) {
    const bool letter = after_part && word.size() == 1 && word[0] >= 'a' && word[0] <= 'h';
    const std::optional<Meaning> meaning =
        letter || is_share_word(word) ? Meaning{} : meaning_of(word);
    if (!meaning && !is_key) set.insert(word);
    if (meaning && meaning->part) parts.insert(*meaning->part);
    if (meaning && meaning->role != Role::unknown) roles.insert(meaning->role);
    after_part = (meaning && meaning->part) || is_share_word(word);

    const std::string_view stem = without_number(word);
    const auto number =
        letter ? word[0] - 'a' + 1 : number_in<int>(std::string_view(word).substr(stem.size()));
    if (meaning && number && !is_one_of(stem, {"idx", "int", "float"}) &&
        !name.starts_with("arr_")) {
      hints.numbers.push_back(*number);
    }
  }
  // "train_test_split" names no part, and "train images 60k x 784" and "image labels" one role.
  if (parts.size() == 1) hints.part = *parts.begin();
  if (!roles.empty()) hints.role = *roles.rbegin();
}

std::optional<int> first_match(const std::vector<std::vector<std::string>>& alternatives,
                               std::string_view path) {
  if (alternatives.empty()) return std::nullopt;
  const std::vector<std::string> words = words_of(path);
  std::optional<int> best;
  // Of "train,train_extra", the longer is meant where both match.
  for (int at = 0; at < std::ssize(alternatives); ++at) {
    const std::vector<std::string>& wanted = alternatives[at];
    if (std::search(words.begin(), words.end(), wanted.begin(), wanted.end()) == words.end()) {
      continue;
    }
    if (!best || wanted.size() > alternatives[*best].size()) best = at;
  }
  return best;
}

}  // namespace

std::string natural_key(std::string_view name) {
  std::string key;
  while (!name.empty()) {
    const std::size_t start = std::min(name.find_first_of(decimal_digits), name.size());
    const std::size_t end = std::min(name.find_first_not_of(decimal_digits, start), name.size());
    key += name.substr(0, start);
    if (start < end) {
      const std::size_t first = std::min(name.find_first_not_of('0', start), end);
      key += {'0', static_cast<char>(std::min<std::size_t>(end - first, 255))};
      key += name.substr(first, end - first);
    }
    name.remove_prefix(end);
  }
  return key;
}

void sort_naturally(std::vector<std::string>& names) {
  const bool numbers = std::ranges::all_of(
      names, [](const std::string& name) { return parse_number(name).has_value(); });
  std::ranges::sort(names, {}, [&](const std::string& name) {
    return std::tuple(numbers ? parse_number(name).value_or(0) : 0, natural_key(name), name);
  });
}

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  char previous = 0;
  for (const char letter : name) {
    const auto within = [](char it, char low, char high) { return it >= low && it <= high; };
    const bool capital = within(letter, 'A', 'Z');
    const bool in_word =
        capital || within(letter, 'a', 'z') || within(letter, '0', '9') || (letter & 0x80) != 0;
    if (!words.back().empty() && (!in_word || (capital && within(previous, 'a', 'z')))) {
      words.emplace_back();
    }
    if (in_word) words.back() += lower_case({&letter, 1});
    previous = letter;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

std::string extension_of(std::string_view path, bool past_gzip) {
  const std::size_t dot = path.find_last_of("./");
  if (dot == path.npos || path[dot] == '/') return "";
  std::string extension = lower_case(path.substr(dot + 1));
  return extension == "gz" && past_gzip ? extension_of(path.substr(0, dot)) : extension;
}

std::string_view folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == path.npos ? 0 : slash);
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string plain_number(std::string_view text) {
  const std::size_t end = std::min(text.find_first_not_of(decimal_digits), text.size());
  if (end == 0 || (end < text.size() &&
                   (text[end] != '.' || text.find_first_not_of('0', end + 1) != text.npos))) {
    return std::string(text);
  }
  const std::size_t start = std::min(text.find_first_not_of('0'), end - 1);
  return std::string(text.substr(start, end - start));
}

std::string group_named(std::string cell) { return plain_number(comparable_name(std::move(cell))); }

bool has_picture_name(std::string_view path) {
  return is_one_of(extension_of(path),
                   {"png", "jpg",  "jpeg", "jpe", "jfif", "bmp", "dib",  "gif",  "webp",
                    "tif", "tiff", "pbm",  "pgm", "ppm",  "pnm", "heic", "heif", "avif",
                    "jp2", "jxl",  "exr",  "dcm", "dng",  "cr2", "nef"});
}

std::string_view picture_stem(std::string_view name) {
  if (!has_picture_name(name)) return name;
  const std::string_view stem = name.substr(0, name.rfind('.'));
  return extension_of(name, false) == "gz" ? picture_stem(stem) : stem;
}

bool is_packing_word(std::string_view word) {
  return is_one_of(word, {"gz", "zip", "tar", "tgz", "bz2", "tbz2", "xz", "txz", "zst"});
}

bool is_paperwork(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  return is_one_of(extension_of(name), {"md", "rst", "md5", "sha256"}) ||
         (!words.empty() &&
          is_one_of(words.front(), {"readme", "license", "licence", "copying", "notice", "citation",
                                    "md5sums", "sha256sums"}));
}

bool is_generic_name(std::string_view name) {
  const NameHints hints = hints_of(name);
  return hints.set.empty() && hints.numbers.empty() && name.size() > 1 && !words_of(name).empty();
}

bool is_share_name(std::string_view name) {
  return std::ranges::any_of(words_of(name), is_share_word) && !hints_of(name).numbers.empty();
}

bool is_year(std::string_view name) {
  const int year = number_in<int>(name).value_or(0);
  return name.size() == 4 && year >= 1900 && year < 2100;
}

std::optional<Part> part_named(std::string_view cell) {
  const NameHints hints = hints_of(cell);
  return hints.set.empty() && hints.numbers.empty() ? hints.part : std::nullopt;
}

NameHints hints_of(std::string_view relative_path) {
  NameHints hints;
  std::set<std::string> set;
  bool inside_npz = false;  // whose arrays are one set, whatever their keys
  for (std::size_t start = 0, end = 0; start < relative_path.size(); start = end + 1) {
    end = std::min(relative_path.find('/', start), relative_path.size());
    const std::string_view step = relative_path.substr(start, end - start);
    add_hints(step, inside_npz, hints, set);
    inside_npz = inside_npz || extension_of(step) == "npz";
  }
  hints.set = fmt::format("{}", fmt::join(set, "-"));
  return hints;
}

Subset::Subset(std::string text) : text_(std::move(text)) {
  for (const std::string_view alternative : split_fields(text_, ',')) {
    std::vector<std::string> words = words_of(alternative);
    if (!words.empty()) {
      (alternative.starts_with('-') ? unwanted_ : wanted_).push_back(std::move(words));
    }
  }
}

bool Subset::excludes(std::string_view path) const {
  return first_match(unwanted_, path).has_value();
}

std::optional<int> Subset::choice(std::string_view path) const {
  return wanted_.empty() ? 0 : first_match(wanted_, path);
}

}  // namespace convnet
