#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convnet/data/load.h"

namespace convnet {

/// Keys sort as people order names: "2" before "10".
std::string natural_key(std::string_view name);

/// By value if all are numbers, else by natural_key.
void sort_naturally(std::vector<std::string>& names);

/// In lower case, split at punctuation and where a capital follows a small letter.
std::vector<std::string> words_of(std::string_view name);

/// In lower case, without the dot, and looking past ".gz" unless told not to.
std::string extension_of(std::string_view path, bool past_gzip = true);
/// All before the last slash; empty if there is none.
std::string_view folder_of(std::string_view path);

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

/// "7" for "007" and "7.0"; any other text as it is.
std::string plain_number(std::string_view text);

/// The group that a table's cell stands for, however it is spelt.
std::string group_named(std::string cell);

/// Whether the name is that of a picture, in a format that is read or not.
bool has_picture_name(std::string_view path);
/// The name less a picture's extension.
std::string_view picture_stem(std::string_view name);

/// "zip", "gz" and the like.
bool is_packing_word(std::string_view word);
/// README, LICENSE and the like.
bool is_paperwork(std::string_view name);
/// "images", "Dataset", "test": a folder's name that says nothing of a class.
bool is_generic_name(std::string_view name);
/// "batch_2", "images_part1": one of the shares that data was cut into.
bool is_share_name(std::string_view name);
bool is_year(std::string_view name);

/// The part that a table's cell names, with no other words.
std::optional<Part> part_named(std::string_view cell);

enum class Role { unknown, images, labels, mapping };

/// What the words of a file's path say about it. The innermost name decides.
struct NameHints {
  std::optional<Part> part;
  Role role = Role::unknown;
  /// The words left over, which the files of one set share.
  std::string set;
  /// What tells apart the files of one part: 2 in data_batch_2, and in train_b.
  std::vector<Index> numbers;

  auto operator<=>(const NameHints&) const =
      default;  // NOLINT(modernize-use-nullptr): a false alarm
};

NameHints hints_of(std::string_view relative_path);

/// data.subset: alternatives between commas, each some words that a path must have in a row. A path
/// must not have those of one that starts with a minus.
class Subset {
 public:
  explicit Subset(std::string text = "");

  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }
  /// Whether it names several things, which are then read as one set.
  bool joins() const { return wanted_.size() > 1; }
  bool excludes(std::string_view path) const;
  /// Which alternative the path matches; 0 if there are none to match.
  std::optional<int> choice(std::string_view path) const;

 private:
  std::string text_;
  std::vector<std::vector<std::string>> wanted_;
  std::vector<std::vector<std::string>> unwanted_;
};

}  // namespace convnet
