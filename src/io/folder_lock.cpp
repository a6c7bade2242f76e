#include "io/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "convnet/core/error.h"

namespace convnet {

std::optional<FolderLock> FolderLock::try_lock(const std::filesystem::path& folder) {
  // NFS locks only files that are open for writing, which rules out the folder itself.
  const int descriptor = open((folder / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    throw InputError("cannot write in {}: {}", folder.string(), std::strerror(errno));
  }
  FolderLock lock(descriptor);
  lock.exclusive_ = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
  if (!lock.exclusive_ && errno == EWOULDBLOCK) return std::nullopt;
  return lock;
}

bool FolderLock::is_held(const std::filesystem::path& folder) {
  const FolderLock probe(open((folder / ".lock").c_str(), O_RDONLY | O_CLOEXEC));
  return flock(probe.descriptor_, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

FolderLock::FolderLock(FolderLock&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), exclusive_(other.exclusive_) {}

FolderLock& FolderLock::operator=(FolderLock&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(exclusive_, other.exclusive_);
  return *this;
}

FolderLock::~FolderLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace convnet
