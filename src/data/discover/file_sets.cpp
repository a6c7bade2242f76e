#include "data/discover/file_sets.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/read/cifar.h"
#include "io/stream.h"

namespace convnet {

namespace {

using DataFiles = std::vector<DataFile>;

std::string file_names(const DataFiles& files) {
  std::vector<std::string> names;
  for (const DataFile& file : files) names.push_back(file.name);
  return list_some(names, 6);
}

bool holds_pictures(const DataFile& file) {
  return file.hints.role == Role::images && file.kind != DataFile::text &&
         file.kind < DataFile::foreign;
}

bool holds_labels(const DataFile& file) {
  return file.hints.role == Role::labels && file.kind < DataFile::foreign;
}

/// Once unpacked. An array's header holds its size, so the start of a large one will do.
bool same_content(const DataFile& first, const DataFile& second) {
  constexpr Index block = Index{1} << 20;
  try {
    Stream one(first.location);
    Stream other(second.location);
    std::string ours(block, 0);
    std::string theirs(block, 0);
    while (true) {
      const Index size = one.read(ours.data(), block);
      if (other.read(theirs.data(), block) != size || ours != theirs) return false;
      if (size < block || first.kind == DataFile::array) return true;
    }
  } catch (const InputError&) {
    return true;  // a damaged copy; if it is the one that is kept, reading it reports that
  }
}

/// Keeps one of each group of files that are the same but for packing, a sound one if there is one.
void drop_copies(Survey& found) {
  std::stable_partition(found.files.begin(), found.files.end(),
                        [](const DataFile& file) { return file.fault.empty(); });
  std::map<std::pair<std::vector<std::string>, NameHints>, DataFile> kept;
  std::erase_if(found.files, [&](const DataFile& file) {
    if (file.kind >= DataFile::foreign || lower_case(file.name).contains(".npz/")) {
      return false;
    }
    std::vector<std::string> words = words_of(file.location.file_name());
    std::erase_if(words, is_packing_word);
    NameHints hints = file.hints;
    // A folder or an archive that is named after its one file repeats that file's numbers.
    hints.numbers.erase(std::unique(hints.numbers.begin(), hints.numbers.end()),
                        hints.numbers.end());
    const auto [namesake, fresh] = kept.try_emplace({std::move(words), std::move(hints)}, file);
    // A sample or an older version has the same name too.
    if (fresh || (file.fault.empty() && !same_content(namesake->second, file))) return false;
    found.copies.push_back(file.name);
    return true;
  });
}

/// Where a name does not say what a file holds, its shape does.
void settle_roles(Survey& found) {
  const auto key = [](const DataFile& file) {
    return std::tuple(file.hints.set, file.hints.part, file.header.rows());
  };
  std::map<decltype(key({})), Index> widest;
  std::set<std::pair<std::string, std::optional<Part>>> with_pictures;
  for (const DataFile& file : found.files) {
    if (file.kind != DataFile::array) continue;
    widest[key(file)] = std::max(widest[key(file)], file.header.row_size());
  }
  for (DataFile& file : found.files) {
    if (file.kind == DataFile::table || file.kind == DataFile::cifar) {
      file.hints.role = Role::images;
    }
    if (file.hints.role == Role::unknown && file.kind == DataFile::faulty) {
      file.hints.role = Role::images;
    }
    if (file.hints.role == Role::unknown && file.kind == DataFile::array) {
      const Index size = file.header.row_size();
      file.hints.role = size == 1 || size < widest[key(file)] ? Role::labels : Role::images;
    }
    if (holds_pictures(file)) with_pictures.emplace(file.hints.set, file.hints.part);
  }
  // A narrow train.csv labels the pictures of its part, or else must hold them itself.
  for (DataFile& file : found.files) {
    if (file.kind != DataFile::text || file.hints.role != Role::unknown || !file.hints.part ||
        !is_one_of(extension_of(file.name), {"csv", "tsv"})) {
      continue;
    }
    if (with_pictures.contains({file.hints.set, file.hints.part})) {
      file.hints.role = Role::labels;
    } else if (found.folders.empty() && file.hints.set.empty()) {
      file.kind = DataFile::table;
      file.hints.role = Role::images;
    }
  }
}

/// numpy.savez(x_train, y_train, x_test, y_test) names its arrays arr_0 to arr_3.
void settle_unnamed_parts(DataFiles& files) {
  std::map<std::pair<const Archive*, Role>, std::vector<DataFile*>> numbered;
  for (DataFile& file : files) {
    if (file.location.file_name().starts_with("arr_") && !file.hints.part) {
      numbered[{file.location.archive.get(), file.hints.role}].push_back(&file);
    }
  }
  for (const auto& [key, arrays] : numbered) {
    if (arrays.size() != 2 && arrays.size() != 3) continue;
    arrays[0]->hints.part = Part::train;
    arrays[1]->hints.part = Part::validation;
    arrays.back()->hints.part = Part::test;
  }
}

/// Finds each file of pictures the labels that are named most like it.
class LabelFinder {
 public:
  explicit LabelFinder(const DataFiles& files) {
    std::set<std::string> sets;
    for (const DataFile& file : files) {
      if (holds_pictures(file)) sets.insert(file.hints.set);
    }
    for (const DataFile& file : files) {
      if (!holds_labels(file)) continue;
      // An array of labels that belongs to no pictures by its name may belong to any.
      const bool stray = !sets.contains(file.hints.set);
      if (stray && file.kind == DataFile::faulty) continue;
      if (stray && file.kind == DataFile::text && !file.hints.set.empty()) continue;
      const auto labels = std::make_shared<const DataFile>(file);
      const auto set = stray ? std::nullopt : std::optional(file.hints.set);
      groups_[{set, file.hints.part, file.hints.numbers}].push_back(labels);
      groups_[{set, file.hints.part, std::nullopt}].push_back(labels);
    }
  }

  std::shared_ptr<const DataFile> labels_for(const DataFile& pictures) const {
    const NameHints& hints = pictures.hints;
    for (const auto& set : {std::optional(hints.set), std::optional<std::string>()}) {
      if (const auto found = groups_.find({set, hints.part, hints.numbers});
          found != groups_.end()) {
        return best_of(found->second, pictures);
      }
      // Labels of other numbers will do only if there are no others to mistake them for.
      if (const auto found = groups_.find({set, hints.part, std::nullopt});
          found != groups_.end()) {
        const auto& group = found->second;
        if (group.front()->hints.numbers.empty() || hints.numbers.empty()) {
          return best_of(group, pictures);
        }
      }
    }
    return nullptr;
  }

 private:
  using Group = std::vector<std::shared_ptr<const DataFile>>;

  static std::shared_ptr<const DataFile> best_of(const Group& group, const DataFile& pictures) {
    const auto fit = [&](const auto& file) {
      return std::tuple(file->location.archive == pictures.location.archive,
                        file->kind != DataFile::text, file->header.rows() == pictures.header.rows(),
                        hints_of(file->name).role == Role::labels);
    };
    auto best = *std::ranges::max_element(group, {}, fit);
    DataFiles equals;
    for (const auto& file : group) {
      if (fit(file) == fit(best)) equals.push_back(*file);
    }
    if (equals.size() == 1) return best;
    throw InputError(
        "any of {} may hold the labels for {}; name one with data.labels_path, or leave the others "
        "out with data.subset = -WORD",
        file_names(equals), pictures.location.path);
  }

  /// By set, part and numbers; without the set for strays, and without numbers for all of a part's.
  std::map<std::tuple<std::optional<std::string>, std::optional<Part>,
                      std::optional<std::vector<Index>>>,
           Group>
      groups_;
};

/// Whether `next` continues `last`, as data_batch_2 does data_batch_1, or was asked for beside it.
bool continues(const DataFile& last, const DataFile& next) {
  if (last.choice != next.choice) return true;
  const auto& [before, after] = std::tie(last.hints.numbers, next.hints.numbers);
  const auto [from, to] = std::ranges::mismatch(before, after);
  return last.hints.set == next.hints.set && before.size() == after.size() &&
         from != before.end() && *to == *from + 1;
}

void check_axes(const DataFile& file) {
  const ArrayHeader& header = file.header;
  if (file.kind != DataFile::array || !file.labels || file.labels->kind != DataFile::array) return;
  const Index labels = file.labels->header.count();
  if (header.sizes.size() < 2 || header.rows() == labels || header.sizes.back() != labels) return;
  throw InputError(
      "{} holds {} values for {} labels, so its pictures run along the last axis; bring that axis "
      "to the front with numpy.moveaxis(x, -1, 0)",
      file.location.path, to_string(header), labels);
}

std::optional<Location> class_names_for(const DataFile& file, const Survey& found,
                                        const Choices& choices) {
  for (const DataFile& other : found.files) {
    if (file.kind == DataFile::cifar
            ? other.folder == file.folder &&
                  other.location.file_name() ==
                      cifar_names_file(file.labels_each, choices.label_column)
            : other.hints.role == Role::mapping && other.kind == DataFile::text &&
                  other.hints.set == file.hints.set) {
      return other.location;
    }
  }
  return std::nullopt;
}

void describe_source(PartSource& source, const Survey& found, const Choices& choices,
                     Manifest& manifest) {
  const DataFile& first = source.files.front();
  source.name = first.location.path;
  if (source.files.size() > 1) source.name += fmt::format(" and {} more", source.files.size() - 1);
  source.why_unlabelled = first.kind == DataFile::table ? "its columns are all pixels"
                                                        : "no file of labels lies beside it";
  DataFiles labels;
  for (const DataFile& file : source.files) {
    manifest.used.insert(file.location.path);
    if (file.labels && manifest.used.insert(file.labels->location.path).second) {
      labels.push_back(*file.labels);
    }
  }
  source.account = file_names(source.files);
  if (!labels.empty()) source.account += "; labels in " + file_names(labels);
  source.class_names = class_names_for(first, found, choices);
  if (source.class_names) {
    manifest.used.insert(source.class_names->path);
    source.account += fmt::format("; class names in {}", source.class_names->file_name());
  }
}

}  // namespace

bool FileSet::labelled() const {
  return std::ranges::any_of(files, [](const DataFile& file) {
    return file.kind == DataFile::table || file.kind == DataFile::cifar || file.labels;
  });
}

bool FileSet::has_parts() const {
  return std::ranges::any_of(files,
                             [](const DataFile& file) { return file.hints.part.has_value(); });
}

std::string FileSet::summary() const { return file_names(files); }

std::vector<FileSet> find_file_sets(Survey& found, const Choices& choices) {
  drop_copies(found);
  settle_roles(found);
  settle_unnamed_parts(found.files);
  const LabelFinder finder(found.files);
  std::map<std::string, FileSet> by_name;
  for (DataFile file : found.files) {
    if (!holds_pictures(file) || !file.choice) continue;
    const bool overruled =
        !choices.labels.empty() && (choices.labels != "none" || !file.location.archive);
    if (file.kind != DataFile::cifar && !overruled) file.labels = finder.labels_for(file);
    by_name[choices.subset.joins() ? "" : file.hints.set].files.push_back(std::move(file));
  }
  std::vector<FileSet> sets;
  sets.reserve(by_name.size());
  for (auto& [name, set] : by_name) sets.push_back(std::move(set));
  return sets;
}

void refuse_unlabelled_arrays(const std::string& place, const std::string& names) {
  throw InputError(
      "{} holds arrays but no labels: {}. One array for each class or picture is not read; stack "
      "them in Python, and save them beside their labels with numpy.savez",
      place, names);
}

void plan_file_set(const FileSet& set, const Survey& found, const Choices& choices,
                   const std::string& place, Manifest& manifest) {
  Sources& parts = manifest.parts;
  for (const DataFile& file : set.files) parts[file.hints.part].files.push_back(file);
  if (parts.contains(std::nullopt) && parts.contains(Part::train)) {
    DataFiles unnamed = parts.extract(std::nullopt).mapped().files;
    if (choices.subset.joins()) {
      std::ranges::move(unnamed, std::back_inserter(parts[Part::train].files));
    } else if (FileSet{unnamed}.labelled()) {
      throw InputError(
          "{} holds {} beside its training part; data.subset names the files to read, as in "
          "data.subset = train,test",
          place, file_names(unnamed));
    }
  }
  if (choices.names_labels()) {
    if (parts.size() > 1) {
      throw InputError("{} has several parts, so one file of labels cannot serve", place);
    }
    const auto labels = std::make_shared<const DataFile>(labels_file(choices.labels));
    for (DataFile& file : parts.begin()->second.files) file.labels = labels;
  }
  for (auto& [part, source] : parts) {
    DataFiles& files = source.files;
    std::ranges::stable_sort(
        files, {}, [](const DataFile& file) { return std::tie(file.choice, file.hints.numbers); });
    if (std::ranges::adjacent_find(files, std::not_fn(continues)) != files.end()) {
      if (!set.labelled()) refuse_unlabelled_arrays(place, file_names(files));
      throw InputError(
          "{} holds several files that fit, and they are not numbered in a row: {}; if none is "
          "missing, choose by a word of their names with data.subset, or join them with "
          "data.subset = WORD,WORD",
          place, file_names(files));
    }
    std::ranges::for_each(files, check_axes);
    describe_source(source, found, choices, manifest);
  }

  // Labels without their pictures are what a download leaves when it fails halfway.
  for (const DataFile& file : found.files) {
    if (!holds_labels(file) || file.kind == DataFile::text || !file.choice ||
        !choices.labels.empty() || file.hints.set != set.files.front().hints.set ||
        manifest.used.contains(file.location.path)) {
      continue;
    }
    const auto part = parts.find(file.hints.part);
    if (part == parts.end() ? !file.hints.part : file.hints.numbers.empty()) continue;
    DataFile missing{.location = file.location, .kind = DataFile::faulty};
    missing.fault =
        fmt::format("{} holds labels, but their pictures are missing", file.location.path);
    parts[file.hints.part].files.push_back(std::move(missing));
    manifest.used.insert(file.location.path);
  }
}

}  // namespace convnet
