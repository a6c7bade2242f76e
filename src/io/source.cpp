#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "convnet/core/error.h"
#include "core/text.h"
#include "io/source.h"

namespace convnet {

void check_file_size(std::string_view name, Index size, Index max_bytes) {
  if (size <= max_bytes) return;
  throw InputError("{} is larger than the limit of {} for such a file", name,
                   format_bytes(max_bytes));
}

std::string ByteSource::read_rest(std::string_view name, Index room, Index max_bytes) {
  for (std::string bytes;; room = std::ssize(bytes)) {
    const Index start = std::ssize(bytes);
    room = std::min(room, max_bytes + 1 - start);
    bytes.resize(start + room);
    bytes.resize(start + read(bytes.data() + start, room));
    check_file_size(name, std::ssize(bytes), max_bytes);
    if (std::ssize(bytes) < start + room) return bytes;
  }
}

FileSource::FileSource(std::string file)
    : name_(std::move(file)), descriptor_(open(name_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw InputError("cannot read {}: {}", name_, std::strerror(errno));
  struct stat status{};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
}

FileSource::~FileSource() { close(descriptor_); }

Index FileSource::read(char* target, Index count) {
  Index done = 0;
  // Knowing the size saves the call that would only find the end: one in five for a small picture.
  while (done < count && position_ != size_) {
    const Index got = ::read(descriptor_, target + done, count - done);
    if (got == 0) break;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw InputError("cannot read {}: {}", name_, std::strerror(errno));
    done += got;
    position_ += got;
  }
  return done;
}

}  // namespace convnet
