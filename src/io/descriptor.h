#pragma once

#include <filesystem>
#include <string>

#include "convnet/core/shape.h"

namespace convnet {

/// A file that is open for reading.
class ReadDescriptor {
 public:
  explicit ReadDescriptor(const std::filesystem::path& file);
  ~ReadDescriptor();
  ReadDescriptor(const ReadDescriptor&) = delete;
  ReadDescriptor& operator=(const ReadDescriptor&) = delete;

  /// -1 for a pipe or a device.
  Index size() const { return size_; }
  /// Returns how many bytes it read: fewer than `count` only at the end.
  Index read(char* target, Index count);

 private:
  std::string name_;
  int descriptor_;
  Index size_ = -1;
  Index position_ = 0;
};

}  // namespace convnet
