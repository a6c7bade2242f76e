#pragma once
#include <cstdlib>
#include "convnet/core/shape.h"
#include "engine/kernels/targets.h"
namespace convnet::engine {
inline Index tune(const char* name, Index value) {
  const char* s = std::getenv(name);
  return s ? std::atol(s) : value;
}
}  // namespace convnet::engine
