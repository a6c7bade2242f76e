#pragma once

#include <algorithm>
#include <cstdint>

#include "convnet/core/shape.h"
#include "engine/kernels/targets.h"

namespace convnet::engine {

struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  Range times(Index factor) const { return {begin * factor, end * factor}; }
  Range plus(Index offset) const { return {begin + offset, end + offset}; }
  Range within(Range limits) const {
    const Index first = std::max(begin, limits.begin);
    return {first, std::max(first, std::min(end, limits.end))};
  }
};

/// The indices i in `candidates` for which `origin + i * step` lies in [0, size).
inline Range inside(Range candidates, Index origin, Index step, Index size) {
  const auto first_reaching = [&](Index at) {
    return ceil_div(std::max<Index>(at - origin, 0), step);
  };
  return candidates.within({first_reaching(0), first_reaching(size)});
}

/// [0, total) cut into nearly equal parts that start at multiples of a unit.
class Partition {
 public:
  Partition() = default;
  Partition(Index total, Index parts, Index unit = 1)
      : total_(total),
        unit_(unit),
        units_(ceil_div(total, unit)),
        parts_(std::clamp<Index>(parts, 1, units_)) {}

  Index parts() const { return parts_; }
  Index largest() const { return std::min(total_, ceil_div(units_, parts_) * unit_); }
  Range operator[](Range parts) const { return {start(parts.begin), start(parts.end)}; }
  Range operator[](Index part) const { return {start(part), start(part + 1)}; }

 private:
  Index start(Index part) const {
    return std::min(total_, ceil_div(units_ * part, parts_) * unit_);
  }

  Index total_ = 1;
  Index unit_ = 1;
  Index units_ = 1;
  Index parts_ = 1;
};

/// A length of at least `floats` that is an odd number of cache lines. Walking at such a stride
/// uses every cache set; a power of two would use one.
constexpr Index staggered(Index floats) { return (ceil_div(floats, 16) | 1) * 16; }

/// The upper half of a float's bits.
using Bf16 = std::uint16_t;

/// A view of numbers. A "line" is a contiguous row, or a column if the matrix is column-major.
template <typename T>
struct MatrixOf {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  /// From one line to the next.
  Index stride = 0;
  bool column_major = false;

  static MatrixOf dense(T* data, Index rows, Index columns, bool column_major = false) {
    return {data, rows, columns, column_major ? rows : columns, column_major};
  }
  /// The engine's own storage. Rows are dense, so that a run of them is one run of memory.
  static MatrixOf over(T* data, Index rows, Index columns, bool column_major) {
    if (!column_major) return dense(data, rows, columns);
    return {data, rows, columns, column_stride_for(rows), true};
  }
  /// Room for `over` with up to this many rows and columns.
  static Index capacity(Index rows, Index columns, bool column_major) {
    return (column_major && rows >= 256 ? rows + 16 : rows) * columns;
  }

  Index row_step() const { return column_major ? 1 : stride; }
  Index column_step() const { return column_major ? stride : 1; }
  Index lines() const { return column_major ? columns : rows; }
  Index line_length() const { return column_major ? rows : columns; }

  T& at(Index row, Index column) const { return data[row * row_step() + column * column_step()]; }
  MatrixOf block(Range some_rows, Range some_columns) const {
    return {&at(some_rows.begin, some_columns.begin), some_rows.size(), some_columns.size(), stride,
            column_major};
  }
  MatrixOf take_rows(Range range) const { return block(range, {0, columns}); }
  MatrixOf take_columns(Range range) const { return block({0, rows}, range); }
  MatrixOf transposed() const { return {data, columns, rows, stride, !column_major}; }
  MatrixOf shifted(Index count) const {
    return {data + count, rows, columns, stride, column_major};
  }

 private:
  static Index column_stride_for(Index rows) { return rows % 256 == 0 ? rows + 16 : rows; }
};
using Matrix = MatrixOf<float>;

/// Matrices of one shape, `step` numbers apart.
template <typename T>
struct StackOf {
  MatrixOf<T> first;
  Index step = 0;
  Index count = 1;

  /// `count` matrices in the engine's own storage. Gaps keep them from competing for the same cache
  /// sets, but oneDNN 2 has its fast AVX-512 kernels only for stacks with none.
  static StackOf over(T* data, Index count, Index rows, Index columns, bool column_major) {
    if (has_avx512()) {
      return {MatrixOf<T>::dense(data, rows, columns, column_major), rows * columns, count};
    }
    const MatrixOf<T> first = MatrixOf<T>::over(data, rows, columns, column_major);
    const Index size = first.lines() * first.stride;
    return {first, size % 128 == 0 ? size + 16 : size, count};
  }
  static Index capacity(Index count, Index rows, Index columns, bool column_major) {
    return count * (MatrixOf<T>::capacity(rows, columns, column_major) + 16);
  }

  /// A stack of one serves for every index.
  MatrixOf<T> operator[](Index index) const {
    return count > 1 ? first.shifted(index * step) : first;
  }
  StackOf take(Range some) const { return {first.shifted(some.begin * step), step, some.size()}; }
  StackOf take_rows(Range range) const { return {first.take_rows(range), step, count}; }
  StackOf take_columns(Range range) const { return {first.take_columns(range), step, count}; }
  StackOf transposed() const { return {first.transposed(), step, count}; }
};
using Stack = StackOf<float>;

/// Whether a result replaces what is in its place or is added to it.
enum class Write { assign, add };

}  // namespace convnet::engine
