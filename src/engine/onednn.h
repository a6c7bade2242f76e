#pragma once

#include "engine/matrix.h"

// oneDNN's matrix products, on the calling thread. `c` is row-major.

namespace convnet::engine {

void onednn_matmul(Stack c, Stack a, Stack b, Write write);
/// Only where the processor has bf16.
void onednn_matmul(Stack c, StackOf<Bf16> a, StackOf<Bf16> b, Write write);

}  // namespace convnet::engine
