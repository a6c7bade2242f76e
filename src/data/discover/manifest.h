#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "data/discover/survey.h"
#include "data/read/part.h"

namespace convnet {

/// Ordered naturally by file name and then by class. The labels are empty if there are none.
struct PictureList {
  std::vector<Location> files;
  Labels labels;
  /// One for each file, or none.
  std::vector<std::string> groups;
  std::string why_ungrouped;
};

/// Where one part comes from: `files`, one after another, or else `pictures`.
struct PartSource {
  /// For messages.
  std::string name;
  std::vector<DataFile> files;
  PictureList pictures;
  std::optional<Location> class_names;
  /// For the manifest: the files, and where their labels are.
  std::string account;
  /// If it turns out to have no labels, what is lacking.
  std::string why_unlabelled;
};

/// The key is empty for data that is not divided into parts.
using Sources = std::map<std::optional<Part>, PartSource>;

/// What becomes of every file under a path, decided before any pixel is read.
struct Manifest {
  Sources parts;
  /// The paths of the files other than pictures that the parts use.
  std::set<std::string> used;
  /// The files that are not used, a line for each cause.
  std::vector<std::string> left_out;
  /// What a user should hear even without asking for the manifest.
  std::vector<std::string> notes;
  /// Pictures without a row of labels, and rows without a picture.
  std::vector<std::string> skipped;
  /// What is read on disk. A folder stands for the pictures in it.
  std::set<std::string> inputs;

  void leave_out(std::string line);
};

/// The keys of a DataRequest that bear on which files are read.
struct Choices {
  Subset subset;
  std::string labels;
  std::string label_column;
  std::string group;

  /// "none" only turns off the files that would be found.
  bool names_labels() const { return !labels.empty() && labels != "none"; }
};

/// The one data set at `path`. If there is none, or several readings are plausible, the InputError
/// says what was seen and which key decides.
Manifest make_manifest(const std::filesystem::path& path, const Choices& choices, Team& team);

}  // namespace convnet
