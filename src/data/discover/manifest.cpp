#include "data/discover/manifest.h"

#include <algorithm>
#include <exception>
#include <functional>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/discover/file_sets.h"
#include "data/discover/picture_set.h"
#include "data/discover/picture_tables.h"

namespace convnet {

namespace fs = std::filesystem;

namespace {

/// So few pictures beside arrays or tables are their previews, whatever folders they lie in.
constexpr Index most_previews = 16;

std::vector<std::string> names_of_files(const Survey& found, auto test) {
  std::vector<std::string> names;
  for (const DataFile& file : found.files) {
    if (test(file)) names.push_back(file.name);
  }
  return names;
}

[[noreturn]] void refuse_empty(const Survey& found, const Choices& choices,
                               const std::string& place) {
  for (const DataFile& file : found.files) {
    if (file.choice && (file.kind == DataFile::faulty || file.kind == DataFile::foreign)) {
      throw InputError("{}", file.fault);
    }
  }
  const auto all = names_of_files(found, [](const DataFile& /*file*/) { return true; });
  if (!choices.subset.empty()) {
    throw InputError("{} has no pictures named with '{}'{}", place, choices.subset.text(),
                     all.empty() ? "" : "; it holds " + list_some(all, 12));
  }
  const auto labels =
      names_of_files(found, [](const DataFile& file) { return file.hints.role == Role::labels; });
  if (!labels.empty()) {
    throw InputError("{} holds labels but no pictures: {}", place, list_some(labels, 12));
  }
  throw InputError(
      "found no data in {}, which {}; IDX, CSV, npy and npz files are read, and folders of "
      "pictures",
      place, all.empty() ? "is empty" : "holds " + list_some(all, 12));
}

/// A damaged file that is left out may have held pictures or labels of the set that is read.
void refuse_damage(const Survey& found, const Manifest& manifest, const std::string& set) {
  for (const DataFile& file : found.files) {
    if (file.kind != DataFile::faulty || !file.choice ||
        manifest.used.contains(file.location.path)) {
      continue;
    }
    const bool archive = is_packing_word(extension_of(file.name));
    if (archive ||
        (file.hints.part && file.hints.set == set && !manifest.parts.contains(file.hints.part))) {
      throw InputError("{}, or leave it out with data.subset = -{}", file.fault,
                       file.location.file_name());
    }
  }
}

void account_for_the_rest(const Survey& found, Manifest& manifest) {
  const auto unused = [&](const DataFile& file) {
    return !manifest.used.contains(file.location.path);
  };
  const auto list = [&](std::string_view cause, bool loudly,
                        const std::vector<std::string>& names) {
    if (names.empty()) return;
    const std::string line = fmt::format("{}: {}", cause, list_some(names, 4));
    loudly ? manifest.leave_out(line) : manifest.left_out.push_back(line);
  };
  const auto is_paper = [](const DataFile& file) {
    return is_paperwork(file.location.file_name());
  };
  list("other files", true, names_of_files(found, [&](const DataFile& file) {
         return unused(file) && file.choice && file.kind != DataFile::foreign &&
                file.kind != DataFile::faulty && !is_paper(file);
       }));
  list("files that are not read", true, names_of_files(found, [&](const DataFile& file) {
         return unused(file) && file.choice &&
                (file.kind == DataFile::foreign || file.kind == DataFile::faulty);
       }));
  list("notes", false, names_of_files(found, [&](const DataFile& file) {
         return unused(file) && file.choice && is_paper(file);
       }));
  list("copies", false, found.copies);
  const Index unwanted =
      found.unwanted + std::ranges::count_if(found.files, [&](const DataFile& file) {
        return unused(file) && !file.choice;
      });
  if (unwanted > 0) manifest.left_out.push_back(counted(unwanted, "file") + " by data.subset");
}

void list_inputs(const Survey& found, Manifest& manifest) {
  const auto on_disk = [](fs::path path) {
    std::error_code ignored;
    while (path.has_relative_path() && !fs::exists(path, ignored)) path = path.parent_path();
    return fs::absolute(path);
  };
  for (const std::string& path : manifest.used) manifest.inputs.insert(on_disk(path));
  std::set<const Archive*> seen;
  for (const auto& [part, source] : manifest.parts) {
    for (const Location& file : source.pictures.files) {
      if (!seen.insert(file.archive.get()).second) continue;
      manifest.inputs.insert(
          on_disk(file.archive ? file.path : found.root + '/').lexically_normal());
    }
  }
}

[[noreturn]] void refuse_several(const std::vector<FileSet>& sets, bool pictures,
                                 const std::string& place) {
  std::vector<std::string> lines;
  lines.reserve(sets.size() + 1);
  if (pictures) lines.emplace_back("folders of pictures");
  for (const FileSet& set : sets) lines.push_back(set.summary());
  if (!pictures && std::ranges::none_of(sets, &FileSet::labelled)) {
    refuse_unlabelled_arrays(place, list_some(lines, 6));
  }
  throw InputError(
      "{} holds several data sets; give the path of one, choose by a word of its file names with "
      "data.subset, or join some with data.subset = WORD,WORD:\n  {}",
      place, list_some(lines, 20, "\n  "));
}

}  // namespace

void Manifest::leave_out(std::string line) {
  notes.push_back("left out " + line);
  left_out.push_back(std::move(line));
}

Manifest make_manifest(const fs::path& path, const Choices& choices, Team& team) {
  const std::string place = path;
  Survey found = survey(path, choices.subset, team);
  if (!fs::is_directory(path) && found.folders.empty()) {
    if (found.files.size() == 1 && found.files.front().kind == DataFile::text) {
      if (any_early_cell(found.files.front().location,
                         [](auto cell) { return has_picture_name(cell); })) {
        return make_manifest(path.parent_path(),
                             {choices.subset, place, choices.label_column, choices.group}, team);
      }
      found.files.front().kind = DataFile::table;
    }
    const bool has_labels = std::ranges::any_of(
        found.files, [](const DataFile& file) { return file.hints.role == Role::labels; });
    if (!has_labels) add_companions(path, found);
  }

  // Pictures come first, since they decide which tables are theirs.
  const Index pictures = found.pictures();
  Manifest of_pictures;
  std::exception_ptr doubt;
  if (pictures > 0) {
    try {
      if (choices.names_labels()) found.files.push_back(labels_file(choices.labels));
      of_pictures = plan_pictures(found, choices, path);
    } catch (const InputError&) {
      doubt = std::current_exception();
    }
  }
  const bool labelled_pictures =
      doubt || std::ranges::any_of(of_pictures.parts, [](const auto& part) {
        return !part.second.pictures.labels.indices.empty();
      });
  const bool by_named_table = labelled_pictures && !doubt && choices.names_labels();

  // Data with labels is never left out unasked; of other data, that with parts is the likelier.
  std::vector<FileSet> sets =
      by_named_table ? std::vector<FileSet>() : find_file_sets(found, choices);
  const auto keep_if_any = [&](auto test) {
    const bool any = std::ranges::any_of(sets, test);
    if (any) std::erase_if(sets, std::not_fn(test));
    return any;
  };
  keep_if_any([](const FileSet& set) {
    return std::ranges::any_of(set.files, [](const DataFile& file) { return file.fault.empty(); });
  });
  const bool labelled_files = keep_if_any(std::mem_fn(&FileSet::labelled));
  const bool rivals = labelled_pictures && pictures > most_previews;
  if (!labelled_files && (labelled_pictures || pictures > most_previews)) sets.clear();
  if (!labelled_files) keep_if_any(std::mem_fn(&FileSet::has_parts));
  if (sets.empty() && pictures == 0) refuse_empty(found, choices, place);
  if (sets.size() > 1 && !labelled_files && !sets.front().files.front().fault.empty()) {
    refuse_empty(found, choices, place);
  }
  if (sets.size() > 1 || (rivals && !sets.empty())) refuse_several(sets, rivals, place);

  Manifest manifest;
  if (sets.empty()) {
    if (doubt) std::rethrow_exception(doubt);
    manifest = std::move(of_pictures);
  } else {
    plan_file_set(sets.front(), found, choices, place, manifest);
    if (pictures > 0) {
      std::vector<std::string> folders;
      folders.reserve(found.folders.size());
      for (const PictureFolder& folder : found.folders) {
        folders.push_back(folder.path.empty() ? "./" : folder.path + '/');
      }
      manifest.leave_out(
          fmt::format("{} in {}", counted(pictures, "picture"), list_some(folders, 4)));
    }
  }
  refuse_damage(found, manifest, sets.empty() ? "" : sets.front().files.front().hints.set);
  account_for_the_rest(found, manifest);
  list_inputs(found, manifest);
  return manifest;
}

}  // namespace convnet
