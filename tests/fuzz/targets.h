#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace convnet::testing {

/// A parser to fuzz. Whatever the bytes, `read` returns or throws an InputError.
struct FuzzTarget {
  std::string_view name;
  void (*read)(std::string_view bytes);
  /// Valid inputs to start from.
  std::vector<std::string> seeds;
};

const std::vector<FuzzTarget>& fuzz_targets();

}  // namespace convnet::testing
