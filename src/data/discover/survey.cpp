#include "data/discover/survey.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/discover/unpacking.h"
#include "data/read/cifar.h"
#include "data/read/table/table_head.h"
#include "io/format.h"
#include "io/limits.h"

namespace convnet {

namespace fs = std::filesystem;

namespace {

struct Finding {
  enum What { file, picture, archive };
  What what = file;
  DataFile data;
};

bool is_archive_name(std::string_view name) {
  return is_one_of(extension_of(name), {"zip", "npz", "tar", "tgz", "tbz2", "txz"}) ||
         lower_case(name).contains(".tar.");
}

/// What completes "the file is ...", for formats whose first bytes do not tell. Some are zip files.
std::string_view foreign_by_extension(std::string_view extension) {
  if (is_one_of(extension, {"xlsx", "xls", "ods"})) return "a spreadsheet; save it as CSV";
  if (is_one_of(extension, {"pt", "pth"})) {
    return "a PyTorch file; save its tensors with numpy.savez";
  }
  if (is_one_of(extension, {"pkl", "pickle"})) {
    return "a Python pickle; save its arrays with numpy.savez";
  }
  if (is_one_of(extension, {"json", "jsonl", "xml"})) return "JSON or XML; save labels as CSV";
  if (is_one_of(extension, {"tfrecord", "tfrecords"})) {
    return "a TFRecord file; save its arrays with numpy.savez";
  }
  if (is_one_of(extension, {"arrow", "mdb", "nii"})) {
    return "an Arrow, LMDB or NIfTI file; save its arrays with numpy.savez";
  }
  return "";
}

DataFile::Kind kind_of_text(Stream& stream, const DataFile& file, bool named_as_data) {
  if (!named_as_data && !is_one_of(extension_of(file.name), {"", "txt", "data", "dat", "lst"})) {
    return DataFile::other;
  }
  if (file.hints.role == Role::labels || file.hints.role == Role::mapping) return DataFile::text;
  // Lists of results or of classes are tables too, but narrow ones.
  const bool wide = has_number_rows(stream.peek(1 << 12), 16) ||
                    (named_as_data && has_number_rows(stream.peek(1 << 22), 9));
  return wide ? DataFile::table : DataFile::text;
}

/// `chosen` is for the file that the user named: it is data, or the reason why not is an error.
Finding inspect(const Location& location, std::string name, bool chosen) {
  DataFile file{.location = location, .name = std::move(name)};
  file.hints = hints_of(file.name);
  const std::string own = lower_case(location.file_name());
  const std::string extension = extension_of(own);
  const bool idx_name = own.contains("ubyte") || own.contains("idx");
  const bool batch_name = extension == "bin" && (file.hints.part || own.contains("batch"));
  const bool binary_name =
      extension == "npy" || is_archive_name(own) || (idx_name && file.hints.role != Role::unknown);
  const bool data_name = chosen || binary_name || batch_name ||
                         is_one_of(extension, {"csv", "tsv"}) ||
                         (extension.empty() && hints_of(own).role != Role::unknown);
  try {
    Stream stream(location);
    const auto [format, description] = identify(stream.peek(identifying_bytes));
    if (extension == "bin" && format != Format::npy && !idx_name) {
      file.labels_each = cifar_labels_each(location).value_or(0);
      file.kind = DataFile::cifar;
      if (file.labels_each > 0) return {Finding::file, file};
    }
    if (format == Format::picture) return {Finding::picture, file};
    const std::string_view foreign =
        format == Format::foreign ? description : foreign_by_extension(extension);
    if (!foreign.empty()) {
      file.kind = DataFile::foreign;
      file.fault = fmt::format("{} is {}", location.path, foreign);
      return {Finding::file, file};
    }
    // Documents are zip archives too, and the oldest tar files have no signature.
    if (format == Format::tar || (format == Format::zip && (data_name || own.ends_with(".gz"))) ||
        (format == Format::packed && is_archive_name(own)) ||
        (format == Format::other && is_one_of(extension, {"tar", "tgz"}))) {
      return {Finding::archive, file};
    }
    if (format == Format::idx || format == Format::npy) {
      file.kind = DataFile::faulty;
      file.header = ArrayReader(std::move(stream)).header();
      file.kind = DataFile::array;
      file.idx = format == Format::idx;
    } else if (format == Format::text) {
      file.kind = kind_of_text(stream, file, data_name);
      if (binary_name && file.kind != DataFile::table) {
        throw InputError("{} is text, not the data that its name promises", location.path);
      }
    } else {
      throw InputError(
          "{} is {}{}", location.path, description,
          batch_name && format == Format::other ? ", or a CIFAR batch that is cut off" : "");
    }
  } catch (const InputError& error) {
    file.kind = data_name || file.kind == DataFile::faulty ? DataFile::faulty : DataFile::other;
    file.fault = error.what();
  }
  return {Finding::file, file};
}

/// A folder of data may also hold the runs that were trained on it.
void drop_run_folders(std::vector<Location>& files, const std::string& root) {
  std::set<std::string, std::less<>> runs;
  for (const Location& file : files) {
    if (file.path.ends_with("/metrics.csv") && folder_of(file.path) != root) {
      runs.emplace(folder_of(file.path));
    }
  }
  if (runs.empty()) return;
  std::erase_if(files, [&](const Location& file) {
    return !has_picture_name(file.path) && runs.contains(folder_of(file.path));
  });
}

/// What is missing behind a link without an extension may be a whole class or part.
void refuse_broken_link(const DataFile& file) {
  const Location& link = file.location;
  if (file.fault.empty() || !file.choice) return;
  std::error_code ignored;
  const bool broken = link.archive
                          ? file.fault.contains("is a link")
                          : fs::is_symlink(link.path, ignored) && !fs::exists(link.path, ignored);
  if (!broken || is_paperwork(link.file_name()) ||
      is_one_of(extension_of(link.file_name()), {"txt", "json", "py", "log", "pdf"})) {
    return;
  }
  throw InputError(
      "{} is a link to something that is missing; mend it, or leave it out with data.subset = -{}",
      link.path, link.file_name());
}

class Surveyor {
 public:
  Surveyor(Survey& found, const Subset& subset, Team& team)
      : found_(found), subset_(subset), team_(team), copies_(found.root) {}

  /// `files` lie below `base` on disk or in an archive, and below `place` once unpacked.
  void add(std::vector<Location> files, const std::string& base, const std::string& place,
           const std::string& chosen, int depth) {
    found_.unwanted +=
        std::erase_if(files, [&](const Location& file) { return subset_.excludes(name_of(file)); });
    const auto unknown = std::partition(files.begin(), files.end(), [&](const Location& file) {
      return file.path != chosen && has_picture_name(file.path);
    });
    std::sort(unknown, files.end(), [](auto& left, auto& right) { return left.path < right.path; });
    std::vector<Finding> findings(files.end() - unknown);
    team_.for_each(std::ssize(findings), [&](Index at, int /*worker*/) {
      findings[at] =
          inspect(unknown[at], std::string(name_of(unknown[at])), unknown[at].path == chosen);
    });
    Batch& batch = batches_.emplace_back(Batch{std::move(files), base.size() + 1, place});
    batch.is_picture.resize(batch.files.size() - findings.size(), true);
    copies_.add(batch.files);

    for (auto& [what, file] : findings) {
      batch.is_picture.push_back(what == Finding::picture);
      file.folder = batch.folder_for(file.location);
      file.choice = subset_.choice(file.name);
      refuse_broken_link(file);
      if (what == Finding::archive) open(file, depth);
      if (what == Finding::file) found_.files.push_back(std::move(file));
    }
  }

  /// Moves the pictures into their folders.
  void finish() {
    std::map<std::string, std::vector<Location>> folders;
    for (; !batches_.empty(); batches_.pop_front()) {
      Batch& batch = batches_.front();
      // Neighbours mostly share a folder.
      std::string last;
      std::vector<Location>* folder = nullptr;
      for (std::size_t at = 0; at < batch.files.size(); ++at) {
        Location& file = batch.files[at];
        if (!batch.is_picture[at]) continue;
        if (subset_.choice(name_of(file))) {
          if (folder == nullptr || folder_of(file.path) != last) {
            last = folder_of(file.path);
            folder = &folders[batch.folder_for(file)];
          }
          folder->push_back(std::move(file));
        } else {
          ++found_.unwanted;
        }
      }
    }
    for (auto& [path, files] : folders) found_.folders.push_back({path, std::move(files)});
  }

 private:
  /// The files of the folder, or of one archive.
  struct Batch {
    std::vector<Location> files;
    std::size_t base_size = 0;
    std::string place;
    std::vector<bool> is_picture;

    std::string folder_for(const Location& file) const {
      return std::string(folder_of(place + file.path.substr(base_size)));
    }
  };

  std::string_view name_of(const Location& file) const {
    return std::string_view(file.path).substr(found_.root.size() + 1);
  }

  void open(DataFile& file, int depth) {
    const Location& archive = file.location;
    std::vector<Location> members;
    try {
      if (depth == limits::archive_depth) {
        throw InputError(
            "{} lies in more archives than the limit of {}; unpack the outer one first",
            archive.path, limits::archive_depth - 1);
      }
      members = list_archive(archive);
    } catch (const InputError& error) {
      file.kind = DataFile::faulty;
      file.fault = error.what();
      return found_.files.push_back(std::move(file));
    }
    if (extension_of(file.name) != "npz" && !members.empty() && copies_.is_copy(archive, members)) {
      return found_.copies.push_back(file.name);
    }
    const std::string place =
        file.folder + (file.folder.empty() ? "" : "/") + folder_for_archive(archive, members);
    add(std::move(members), archive.path, place, "", depth + 1);
  }

  Survey& found_;
  const Subset& subset_;
  Team& team_;
  /// A deque, since `copies_` points into it.
  std::deque<Batch> batches_;
  CopyFinder copies_;
};

}  // namespace

Index Survey::pictures() const {
  Index count = 0;
  for (const PictureFolder& folder : folders) count += std::ssize(folder.files);
  return count;
}

Survey survey(const fs::path& given, const Subset& subset, Team& team) {
  const bool folder = fs::is_directory(given);
  const fs::path path = folder || given.has_parent_path() ? given : "." / given;
  Survey found{folder ? path : path.parent_path()};
  while (found.root.ends_with('/')) found.root.pop_back();
  std::vector<Location> locations{{path}};
  if (folder) {
    locations = list_folder(path);
    drop_run_folders(locations, found.root);
  }
  Surveyor surveyor(found, subset, team);
  surveyor.add(std::move(locations), found.root, "", path, 0);
  surveyor.finish();

  std::vector<std::tuple<bool, std::string, std::size_t>> order;
  order.reserve(found.files.size());
  for (const DataFile& file : found.files) {
    order.emplace_back(file.location.archive != nullptr, natural_key(file.name), order.size());
  }
  std::ranges::sort(order);
  std::vector<DataFile> sorted;
  sorted.reserve(order.size());
  for (const auto& [packed, key, at] : order) sorted.push_back(std::move(found.files[at]));
  found.files = std::move(sorted);
  return found;
}

void add_companions(const fs::path& path, Survey& found) {
  const NameHints own = hints_of(path.filename().native());
  const bool pictures = !found.folders.empty();
  const auto goes_with = [&](const std::string& name) {
    const NameHints hints = hints_of(name);
    if (!pictures) {
      const bool labels =
          hints.role == Role::labels && hints.part == own.part &&
          (hints.numbers == own.numbers || hints.numbers.empty() || own.numbers.empty());
      return is_cifar_names_file(name) ||
             (hints.set == own.set && (labels || hints.role == Role::mapping));
    }
    // A table that names no part is not the test pictures', whose ids may be the same.
    const bool part =
        hints.part ? own.part.value_or(*hints.part) == hints.part
                   : hints.role == Role::labels && own.part.value_or(Part::train) == Part::train;
    return part && (hints.set.empty() || hints.set == own.set) &&
           is_one_of(extension_of(name), {"csv", "tsv", "txt"});
  };
  std::error_code ignored;
  std::set<fs::path> entries;
  for (const auto& item : fs::directory_iterator(path.parent_path(), ignored)) {
    const std::string name = item.path().filename();
    if (item.path() != path && !is_clutter(name) && !has_picture_name(name) && goes_with(name) &&
        item.is_regular_file(ignored)) {
      entries.insert(item.path());
    }
  }
  for (const fs::path& entry : entries) {
    Finding finding = inspect({entry}, entry.filename(), false);
    if (finding.what == Finding::file && finding.data.kind != DataFile::table) {
      found.files.push_back(std::move(finding.data));
    } else if (finding.what == Finding::archive) {
      for (const Location& member : list_archive({entry})) {
        const std::string name = member.path.substr(entry.parent_path().native().size() + 1);
        found.files.push_back(inspect(member, name, false).data);
      }
    }
  }
}

DataFile labels_file(const std::string& given) {
  std::error_code ignored;
  const fs::path whole = fs::absolute(given);
  const std::string path = fs::weakly_canonical(whole.parent_path(), ignored) / whole.filename();
  Finding finding = inspect({path}, fs::path(path).filename(), true);
  if (finding.what == Finding::archive) {
    const std::vector<Location> members = list_archive({path});
    if (members.size() == 1) finding = inspect(members.front(), finding.data.name, true);
  }
  DataFile& file = finding.data;
  if (!file.fault.empty()) throw InputError("{}", file.fault);
  if (file.kind == DataFile::table) file.kind = DataFile::text;
  if (finding.what != Finding::file) {
    throw InputError("{} is not one array or table of labels", path);
  }
  return file;
}

}  // namespace convnet
