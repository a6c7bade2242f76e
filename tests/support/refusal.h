#pragma once

#include <string>

#include "convnet/core/error.h"
#include "convnet/core/function_ref.h"

namespace convnet::testing {

/// The message of the InputError that `action` throws.
inline std::string refusal(FunctionRef<void()> action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace convnet::testing
