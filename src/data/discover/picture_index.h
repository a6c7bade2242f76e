#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "data/discover/picture_folders.h"

namespace convnet {

/// A picture on its way into a part.
struct Picture {
  Location file;
  /// Which of the survey's.
  std::int32_t folder = 0;
  std::optional<Part> part;
  /// An index into the names of the classes, or -1.
  std::int32_t label = -1;
  /// Which table lists it, or -1.
  std::int32_t table = -1;
};

/// Finds the picture that a table's cell stands for: by its path, its file's name or that name less
/// its extension. "7" also finds 007.png.
class PictureIndex {
 public:
  PictureIndex(std::span<const Picture> pictures, const Survey& found,
               const FolderReading& reading);

  /// Of pictures with one name, those nearest to the cell's path and to `table`, in the
  /// `wanted` part. Several if they are equally near.
  std::vector<Index> find(std::string_view cell, const DataFile& table,
                          std::optional<Part> wanted) const;

 private:
  std::span<const Picture> pictures_;
  const Survey& found_;
  const FolderReading& reading_;
  std::set<std::optional<Part>> parts_;
  /// Sorted. Each picture is there under the hash of its stem, and under that of its folder's name
  /// with its stem: a name such as 0.png may recur in thousands of folders.
  std::vector<std::pair<std::uint64_t, Index>> entries_;
};

}  // namespace convnet
