#include "data/discover/picture_folders.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "convnet/core/error.h"
#include "core/text.h"

namespace convnet {

namespace {

struct FolderTree {
  /// Which of the survey's folders it stands for: none if it has no pictures of its own.
  std::vector<std::size_t> own;
  /// With those further down.
  Index pictures = 0;
  std::map<std::string, FolderTree, std::less<>> children;

  void add(std::string_view path, std::size_t folder, Index count) {
    pictures += count;
    if (path.empty()) return own.push_back(folder);
    const std::size_t slash = std::min(path.find('/'), path.size());
    children[std::string(path.substr(0, slash))].add(path.substr(std::min(slash + 1, path.size())),
                                                     folder, count);
  }

  void merge(FolderTree other) {
    own.insert(own.end(), other.own.begin(), other.own.end());
    pictures += other.pictures;
    for (auto& [name, child] : other.children) children[name].merge(std::move(child));
  }

  bool all_children(auto test) const {
    return !children.empty() && std::ranges::all_of(children, [&](const auto& child) {
      return test(child.first, child.second);
    });
  }

  bool all_children_are_parts() const {
    return all_children(
        [](auto& name, auto& /*child*/) { return hints_of(name).part.has_value(); });
  }

  /// Whether its children are parts. A class of vehicles is named "train" too, but its siblings
  /// are not parts.
  bool is_divided() const {
    // Parts are named alike, as seg_train and seg_test are, but not "train" and "test tube".
    std::map<std::string, std::set<Part>> parts;
    const bool only_parts = all_children_are_parts();
    Index in_parts = 0;
    for (const auto& [name, child] : children) {
      const NameHints hints = hints_of(name);
      if (!hints.part) continue;
      parts[child.children.empty() && !only_parts ? hints.set : ""].insert(*hints.part);
      in_parts += child.pictures;
    }
    const bool several =
        std::ranges::any_of(parts, [](const auto& alike) { return alike.second.size() > 1; });
    if (several && 2 * in_parts >= pictures) return true;
    return only_parts && (children.size() == 1 || all_children([](auto& name, auto& child) {
                            return !child.children.empty() || hints_of(name).set.empty();
                          }));
  }

  /// Whether pictures lie in several folders below it.
  bool branches() const {
    return children.size() > 1 ||
           (children.size() == 1 && (!own.empty() || children.begin()->second.branches()));
  }

  std::string names() const {
    std::vector<std::string> names;
    names.reserve(children.size());
    for (const auto& [name, child] : children) names.push_back(name);
    sort_naturally(names);
    return list_some(names, 4);
  }
};

class FolderReader {
 public:
  FolderReader(const Survey& found, const Choices& choices, const std::string& place)
      : choices_(choices), level_(lower_case(choices.label_column)), place_(place) {
    reading_.roles.resize(found.folders.size());
  }

  FolderReading read(FolderTree& root) {
    FolderTree& top = unwrap(root, true);
    if (top.is_divided()) {
      read_parts(top);
    } else {
      read_classes(top, std::nullopt);
    }
    return std::move(reading_);
  }

 private:
  bool level_is_chosen() const { return level_ == "first" || level_ == "last"; }

  void doubt(std::string cause) {
    if (reading_.doubt.empty()) reading_.doubt = place_ + std::move(cause);
  }

  void assign(const FolderTree& tree, const FolderRole& role) {
    for (const std::size_t folder : tree.own) reading_.roles[folder] = role;
    for (const auto& [name, child] : tree.children) {
      const bool inner_class = level_ == "last" && !role.class_folder.empty();
      assign(child, {role.part, inner_class ? name : role.class_folder});
    }
  }

  /// Goes down through folders that only wrap another, as unpacking leaves them, and through
  /// folders such as 2023 and 2024 that each hold a share of the same tree.
  FolderTree& unwrap(FolderTree& tree, bool stop_at_parts) {
    if (tree.children.size() > 1 && level_ != "first" &&
        tree.all_children([](auto& name, auto& child) {
          return (is_share_name(name) || is_year(name)) && !hints_of(name).part &&
                 !child.children.empty();
        })) {
      reading_.notes.push_back(
          fmt::format("{}: the folders {} are read as one", place_, tree.names()));
      FolderTree whole;
      for (auto& [name, child] : tree.children) whole.merge(std::move(child));
      tree.children.clear();
      return unwrap(tree.children[""] = std::move(whole), stop_at_parts);
    }
    if (tree.children.size() != 1) return tree;
    auto& [name, child] = *tree.children.begin();
    if (child.children.empty() || classes_.contains(name)) return tree;
    if (stop_at_parts && tree.is_divided() && !child.is_divided()) return tree;
    return unwrap(child, stop_at_parts);
  }

  void read_parts(FolderTree& top) {
    std::map<Part, std::pair<std::string, FolderTree>> parts;
    for (auto& [name, child] : top.children) {
      const NameHints hints = hints_of(name);
      if (!hints.part) {
        if (unwrap(child, false).children.size() < 2) continue;
        doubt(fmt::format(
            " holds {0} beside its parts, with classes of its own; leave it out with data.subset "
            "= -{0}, or give a part's path with data.test_path or data.validation_path",
            name));
        continue;
      }
      auto& [first, tree] = parts[*hints.part];
      const NameHints other = hints_of(first);
      const bool shares =
          other.set == hints.set && !other.numbers.empty() && !hints.numbers.empty();
      if (!first.empty() && !shares && !choices_.subset.joins()) {
        doubt(fmt::format(
            " has two folders for the {0} part, {1} and {2}; choose with data.subset = -{2}, or "
            "join them with data.subset = {1},{2}",
            to_string(*hints.part), first, name));
      }
      if (first.empty()) first = name;
      tree.merge(std::move(child));
    }
    for (auto& [part, named] : parts) {
      assign(named.second, {part});
      read_classes(unwrap(named.second, false), part);
    }
  }

  void read_classes(const FolderTree& top, std::optional<Part> part) {
    assign(top, {part});
    // In test/test/*.png, test/images/*.png or images_part_1/*.png, the folder is no class.
    if (top.all_children([&](auto& name, auto& /*child*/) {
          return !classes_.contains(name) &&
                 (is_share_name(name) || (top.children.size() == 1 && is_generic_name(name)));
        }) &&
        !level_is_chosen()) {
      return;
    }
    const bool parts_inside = !part && top.all_children([](auto& /*name*/, auto& child) {
      return child.all_children_are_parts();
    });
    if (!level_is_chosen() || parts_inside) look_one_level_down(top, parts_inside);
    std::vector<std::string> merged;
    for (const auto& [name, child] : top.children) {
      classes_.insert(name);
      assign(child, {part, name});
      if (parts_inside) {
        for (const auto& [inner, folder] : child.children) {
          assign(folder, {hints_of(inner).part, name});
        }
      } else if (child.branches() && level_ != "last") {
        merged.push_back(fmt::format("{} ({})", name, child.names()));
      }
    }
    if (merged.empty() || (level_is_chosen() && choices_.group == "folder")) return;
    reading_.notes.push_back(fmt::format(
        "{}: subfolders are merged into their class: {}; data.label_column = last makes them the "
        "classes",
        place_, list_some(merged, 2)));
  }

  /// The classes may be the subfolders of one folder, or those that all the folders have in common.
  void look_one_level_down(const FolderTree& top, bool parts_inside) {
    std::map<std::string_view, std::size_t> uses;
    const bool all_branch =
        top.all_children([](auto& /*name*/, auto& child) { return child.branches(); });
    for (const auto& [name, child] : top.children) {
      bool holds_set = false;
      for (const auto& [inner, folder] : child.children) {
        ++uses[inner];
        holds_set = holds_set || (child.is_divided() && folder.children.size() > 1);
      }
      const bool part = hints_of(name).part.has_value();
      const bool holds_most =
          part ? 2 * child.pictures > top.pictures : 3 * child.pictures > 2 * top.pictures;
      const bool holds_classes = child.branches() && !parts_inside &&
                                 ((holds_most && !all_branch) ||
                                  (is_generic_name(name) && hints_of(name).part != Part::train));
      if (top.children.size() < 2 || !(holds_set || holds_classes)) continue;
      doubt(fmt::format(
          ": the classes may be {0}, or lie further down in {1} ({2}); choose with data.subset = "
          "{1}, or with data.label_column = first for the outer folders",
          top.names(), name, child.names()));
    }
    const auto common =
        std::ranges::count(uses, top.children.size(), [](auto& use) { return use.second; });
    // data.group = folder says what such subfolders are.
    if (top.children.size() > 1 && common > std::ssize(top.children) &&
        choices_.group != "folder") {
      doubt(fmt::format(
          ": the classes may be {}, or the subfolders that each of them has ({}); choose with "
          "data.label_column = first or last, or take one folder with data.subset",
          top.names(), top.children.begin()->second.names()));
    }
  }

  const Choices& choices_;
  std::string level_;
  const std::string& place_;
  FolderReading reading_;
  /// Those of the parts read so far.
  std::set<std::string, std::less<>> classes_;
};

bool is_mask_word(std::string_view word) {
  return is_one_of(word,
                   {"mask", "masks", "seg", "segmentation", "segmentations", "gt", "groundtruth",
                    "annotation", "annotations", "trimaps", "label", "labels"});
}

}  // namespace

FolderReading read_folders(const Survey& found, const Choices& choices, const std::string& place) {
  FolderTree root;
  for (std::size_t at = 0; at < found.folders.size(); ++at) {
    root.add(found.folders[at].path, at, std::ssize(found.folders[at].files));
  }
  return FolderReader(found, choices, place).read(root);
}

void refuse_masks(const Survey& found, const std::string& place) {
  const auto may_say_mask = [](std::string_view text) {
    return std::ranges::any_of(text, [](char letter) { return letter > '9'; }) &&
           std::ranges::any_of(words_of(text), is_mask_word);
  };
  if (std::ranges::none_of(found.folders, [&](const PictureFolder& folder) {
        return may_say_mask(folder.path) ||
               std::ranges::any_of(folder.files, [&](const Location& file) {
                 return may_say_mask(file.file_name().substr(0, file.file_name().rfind('.')));
               });
      })) {
    return;
  }
  // A mask's path is its picture's, but for a word such as "mask" where that has "images" or none.
  struct Key {
    std::string words;
    std::string mask_word;
  };
  const auto extended = [](Key key, std::string_view text) {
    for (const std::string& word : words_of(text)) {
      if (is_mask_word(word)) {
        key.mask_word = word;
      } else if (!is_one_of(word, {"image", "images", "img", "imgs"})) {
        key.words += word + ' ';
      }
    }
    return key;
  };
  const auto for_each_key = [&](auto visit) {
    for (const PictureFolder& folder : found.folders) {
      const Key above = extended({}, folder.path);
      for (const Location& file : folder.files) {
        visit(extended(above, picture_stem(file.file_name())), file);
      }
    }
  };
  std::unordered_map<std::string, std::pair<std::string, const Location*>> masks;
  for_each_key([&](Key key, const Location& file) {
    if (!key.mask_word.empty()) {
      masks.try_emplace(std::move(key.words), std::move(key.mask_word), &file);
    }
  });
  std::size_t twins = 0;
  std::pair<const Location*, const std::pair<std::string, const Location*>*> example{};
  for_each_key([&](const Key& key, const Location& file) {
    const auto mask = key.mask_word.empty() ? masks.find(key.words) : masks.end();
    if (mask == masks.end()) return;
    if (twins++ == 0 || file.path < example.first->path) example = {&file, &mask->second};
  });
  if (2 * twins <= masks.size()) return;
  throw InputError(
      "{0} holds masks beside its pictures, such as {1} for {2}; leave them out with data.subset = "
      "-{3}, or read only them with data.subset = {3}",
      place, example.second->second->path.substr(found.root.size() + 1),
      example.first->path.substr(found.root.size() + 1), example.second->first);
}

}  // namespace convnet
