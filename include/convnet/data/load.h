#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convnet/core/names.h"
#include "convnet/core/preparation.h"
#include "convnet/core/team.h"
#include "convnet/data/dataset.h"
#include "convnet/io/array_view.h"

namespace convnet {

enum class Part { train, validation, test };
template <>
inline constexpr auto names_of<Part> = name_list("train", "validation", "test");

/// One part in the caller's memory, in any layout that npy files may have.
struct PartArrays {
  ArrayView pictures;
  std::optional<ArrayView> labels;
  /// For the training part: a number or a name for each picture. A group is held out whole.
  std::optional<ArrayView> groups;
};
using Arrays = std::map<Part, PartArrays>;

/// In place of a path: the request's `arrays`.
constexpr std::string_view arrays_source = "<arrays>";

/// Which data to load, and how.
struct DataRequest {
  /// A folder, a file, or a name such as "mnist". Empty: full MNIST if present, else the sample.
  std::string source;
  /// Folders, files or names that take the place of the source's own parts.
  std::string validation;
  std::string test;
  /// Chooses files by words of their paths: "letters", or "2023,2024" for both, or "-masks".
  std::string subset;
  /// The file of labels, or "none". Empty: found beside the pictures.
  std::string labels;
  /// A table's column of labels: its name or number, "first", "last" or "none". For folders within
  /// folders, "first" or "last" is the one that names the class. Empty: found by looking.
  std::string label_column;
  /// Pictures are resized and converted to these. Unset: as the training part has them.
  std::optional<Extent> size;
  std::optional<int> channels;
  /// Unset: taken from the training part, or else from the first part loaded.
  std::optional<PixelRange> range;
  Fit fit = Fit::stretch;
  /// A model's, in place of `range` and `fit`.
  std::optional<Preparation> preparation;
  /// Whether to swap rows and columns. Unset: only in files named as EMNIST's are.
  std::optional<bool> transpose;
  /// A model's classes, to match labels against by name. Empty: those of the first part loaded.
  std::vector<std::string> classes;
  /// The parts to read, if the data has them. The first one must exist, except that data with only
  /// one part gives that part. A folder's training part never stands in for another.
  std::vector<Part> parts{Part::train, Part::validation, Part::test};
  /// Whether the first part may come without labels. A later one without them is left out.
  bool labels_optional = false;
  /// Called from any thread while pictures are decoded.
  std::function<void(Index done, Index total)> progress;
  /// What gives each picture's group: "folder", or a table's column. Empty: there are no groups.
  std::string group;
  /// What `arrays_source` stands for. Bytes that need no change are used where they lie, so the
  /// elements must outlive the Data.
  std::shared_ptr<const Arrays> arrays;
};

struct Data {
  /// For people: "mnist", "mnist-sample", or the file's or folder's name.
  std::string name;
  /// Absolute. As a request's source, with `subset`, it gives the same data from any folder.
  std::filesystem::path path;
  /// The request's, or the one that a name such as "emnist-letters" implied.
  std::string subset;
  /// All of one shape. A part that is absent or was not asked for is empty.
  Dataset train;
  Dataset validation;
  Dataset test;
  /// In natural order, unless the request gave them.
  std::vector<std::string> classes;
  /// Labels that are not among `classes`. The k-th has the index classes.size() + k, which no model
  /// predicts, and occurs in no part that defined the classes.
  std::vector<std::string> unknown_classes;
  /// Where each part came from, and which files were left out; a line each.
  std::vector<std::string> manifest;
  /// What was decided or left out on the way, for standard error; a line each.
  std::vector<std::string> notes;
  /// Damaged pictures, each as a message that names it.
  std::vector<std::string> skipped;
  /// Of the pixels, labels, groups and class names loaded; the same whichever format held them.
  std::string checksum;
  /// If the data's only part stood in for the first one requested, the name it has by itself.
  std::optional<Part> stand_in;
  /// Whether the first part requested was served by data that belongs to no part by its name.
  bool undivided = false;
  /// How the stored pictures became these bytes.
  Preparation preparation;
  /// The files that were read. A folder stands for the pictures in it.
  std::vector<std::filesystem::path> inputs;
  /// If groups were asked for and the training part has none, what it lacks.
  std::string why_ungrouped;
  /// The request's.
  std::shared_ptr<const Arrays> arrays;

  /// `classes`, then `unknown_classes`: a name for every label.
  std::vector<std::string> all_classes() const;
  /// A sample's file, from the folder or archive that was named; empty if `part` has no files.
  std::string file_name(const Dataset& part, SampleId sample) const;

  Dataset& operator[](Part part);
  const Dataset& operator[](Part part) const;
};

/// Finds and reads data in any supported format. The result does not depend on the team.
Data load_data(const DataRequest& request, Team& team);

/// What --dry-run says: the shape, the manifest, each part's counts by class, and the overlaps.
std::string describe(const Data& data, Team& team);

}  // namespace convnet
