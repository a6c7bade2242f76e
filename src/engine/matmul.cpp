#include "engine/matmul.h"

#include <array>
#include <bit>
#include <cstdint>

#include "convnet/core/buffer.h"
#include "engine/kernels/copy.h"
#include "engine/kernels/products.h"
#include "engine/matmul_plan.h"
#include "engine/onednn.h"
#include "engine/processor.h"

namespace convnet::engine {
namespace {

/// A stack of the same shape and layout, without gaps, in `buffer`.
template <typename To, typename From>
StackOf<To> dense_like(const StackOf<From>& stack, Buffer<To>& buffer) {
  const MatrixOf<From>& first = stack.first;
  const Index size = first.rows * first.columns;
  buffer.resize(std::max(std::ssize(buffer), stack.count * size));
  return {MatrixOf<To>::dense(buffer.data(), first.rows, first.columns, first.column_major), size,
          stack.count};
}

StackOf<Bf16> rounded(Stack stack, Buffer<Bf16>& buffer) {
  const StackOf<Bf16> result = dense_like(stack, buffer);
  for (Index i = 0; i < stack.count; ++i) round_to_bf16(result[i].data, stack[i]);
  return result;
}

Stack widened(StackOf<Bf16> stack, Buffer<float>& buffer) {
  const Stack result = dense_like(stack, buffer);
  float* next = buffer.data();
  for (Index i = 0; i < stack.count; ++i) {
    for (Index line = 0; line < stack.first.lines(); ++line) {
      const Bf16* from = stack[i].data + line * stack.first.stride;
      next = std::transform(from, from + stack.first.line_length(), next, [](Bf16 half) {
        return std::bit_cast<float>(std::uint32_t{half} << 16);
      });
    }
  }
  return result;
}

/// Works out the transposed result, a few rows of `c` at a time.
void multiply_turned(Matrix c, Matrix a, Matrix b, Write write) {
  thread_local Buffer<float> buffer;
  const Partition rows(c.rows, ceil_div(c.rows * c.columns, 4096), 16);
  buffer.resize(std::max(std::ssize(buffer), rows.largest() * c.columns));
  for (Index part = 0; part < rows.parts(); ++part) {
    const Matrix result = c.take_rows(rows[part]);
    const Matrix turned = Matrix::dense(buffer.data(), result.rows, result.columns, true);
    if (write == Write::add) copy(turned, result);
    multiply_by_outer_products(turned.transposed(), b.transposed(),
                               a.take_rows(rows[part]).transposed(), write);
    copy(result, turned);
  }
}

}  // namespace

void matmul(Matrix c, Matrix a, Matrix b, Write write, Precision precision) {
  matmul(Stack{c}, Stack{a}, Stack{b}, write, precision);
}

void matmul(Stack c, Stack a, Stack b, Write write, Precision precision) {
  if (precision == Precision::bf16) {
    thread_local std::array<Buffer<Bf16>, 2> buffers;
    return matmul(c, rounded(a, buffers[0]), rounded(b, buffers[1]), write);
  }
  if (c.first.column_major) return matmul(c.transposed(), b.transposed(), a.transposed(), write);
  const MatmulKernel kernel = plan_matmul({c.first.rows, c.first.columns, a.first.columns, false,
                                           a.first.column_major, b.first.column_major})
                                  .kernel;
  if (kernel == MatmulKernel::onednn) return onednn_matmul(c, a, b, write);
  const auto multiply = kernel == MatmulKernel::dots     ? multiply_by_dots
                        : kernel == MatmulKernel::turned ? multiply_turned
                                                         : multiply_by_outer_products;
  for (Index i = 0; i < c.count; ++i) multiply(c[i], a[i], b[i], write);
}

void matmul(Stack c, StackOf<Bf16> a, StackOf<Bf16> b, Write write) {
  if (c.first.column_major) return matmul(c.transposed(), b.transposed(), a.transposed(), write);
  static const bool native = has_native_bf16();
  if (native) return onednn_matmul(c, a, b, write);
  thread_local std::array<Buffer<float>, 2> buffers;
  matmul(c, widened(a, buffers[0]), widened(b, buffers[1]), write);
}

}  // namespace convnet::engine
