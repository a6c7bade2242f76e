#pragma once

#include "convnet/config/arithmetic.h"
#include "engine/matrix.h"

namespace convnet::engine {

/// c = a b, or c += a b, on the calling thread, which must be a Team's worker. In bf16 the operands
/// are rounded first; sums and results stay f32.
void matmul(Matrix c, Matrix a, Matrix b, Write write = Write::assign,
            Precision precision = Precision::f32);

/// The same for each matrix of three stacks, in one call. A stack of one serves every product.
void matmul(Stack c, Stack a, Stack b, Write write = Write::assign,
            Precision precision = Precision::f32);

/// For operands that are rounded already. A processor without bf16 does the same sums in f32.
void matmul(Stack c, StackOf<Bf16> a, StackOf<Bf16> b, Write write = Write::assign);

}  // namespace convnet::engine
