#pragma once

#include <filesystem>
#include <optional>

namespace convnet {

/// Says that this process is writing to a folder. The system lets go of it when the process ends,
/// however it ends, so there are no stale locks.
class FolderLock {
 public:
  /// Empty if someone else holds it. The folder must exist.
  static std::optional<FolderLock> try_lock(const std::filesystem::path& folder);
  /// Whether someone holds it. This needs no right to write in the folder.
  static bool is_held(const std::filesystem::path& folder);

  /// False on a file system without locks, as on some clusters: others may be writing here too.
  bool exclusive() const { return exclusive_; }

  FolderLock(FolderLock&& other) noexcept;
  FolderLock& operator=(FolderLock&& other) noexcept;
  ~FolderLock();

 private:
  explicit FolderLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
  bool exclusive_ = false;
};

}  // namespace convnet
