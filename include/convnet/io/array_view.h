#pragma once

#include <string>
#include <vector>

#include "convnet/core/shape.h"

namespace convnet {

/// An array in the caller's memory, described as numpy describes one.
struct ArrayView {
  /// For messages.
  std::string name;
  const void* first = nullptr;
  /// As in an npy file, such as "|u1", "<f4" or "<U8".
  std::string type = "|u1";
  std::vector<Index> sizes;
  /// In bytes, of any sign. Empty: the last index varies fastest, without gaps.
  std::vector<Index> strides;
};

}  // namespace convnet
