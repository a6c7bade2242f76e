#include "engine/kernels/copy.h"

#include <algorithm>

#include "engine/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/copy.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace convnet::engine::HWY_NAMESPACE {
namespace {

template <typename Body>
HWY_INLINE void for_runs(float* to, const float* from, const std::array<CopyLoop, 4>& loops,
                         const Body& body) {
  const CopyLoop outer = loops[0];
  const CopyLoop middle = loops[1];
  const CopyLoop inner = loops[2];
  for (Index i = 0; i < outer.count; ++i) {
    for (Index j = 0; j < middle.count; ++j) {
      float* target = to + i * outer.to + j * middle.to;
      const float* source = from + i * outer.from + j * middle.from;
      for (Index k = 0; k < inner.count; ++k) body(target + k * inner.to, source + k * inner.from);
    }
  }
}

/// Copies runs with the widest vectors that fit in them. The last overlaps the one before.
template <Index Width = lanes>
HWY_INLINE void assign_runs(float* to, const float* from, const std::array<CopyLoop, 4>& loops) {
  const Index run = loops[3].count;
  if constexpr (Width > 1) {
    if (run < Width) return assign_runs<Width / 2>(to, from, loops);
  }
  const hn::CappedTag<float, Width> tag;
  for_runs(to, from, loops, [=](float* target, const float* source) CONVNET_INLINE_LAMBDA {
    const auto move = [=](Index at) CONVNET_INLINE_LAMBDA {
      hn::StoreU(hn::LoadU(tag, source + at), tag, target + at);
    };
    if constexpr (Width == lanes) {
#pragma GCC unroll 4
      for (Index at = 0; at < run - Width; at += Width) move(at);
    } else if constexpr (Width > 1) {
      move(0);
    }
    move(run - Width);
  });
}

template <Index Width = lanes>
HWY_INLINE void add_run(float* to, const float* from, Index count) {
  const hn::CappedTag<float, Width> tag;
  for (; count >= Width; count -= Width, to += Width, from += Width) {
    hn::StoreU(hn::LoadU(tag, to) + hn::LoadU(tag, from), tag, to);
  }
  if constexpr (Width > 1) {
    if (count > 0) add_run<Width / 2>(to, from, count % Width);
  }
}

void copy_runs(float* to, const float* from, const std::array<CopyLoop, 4>& loops, Write write) {
  if (write == Write::assign) return assign_runs(to, from, loops);
  for_runs(to, from, loops,
           [run = loops[3].count](float* target, const float* source)
               CONVNET_INLINE_LAMBDA { add_run(target, source, run); });
}

#if HWY_TARGET != HWY_SCALAR
/// Four floats from each of some places, `step` apart.
template <Index Width>
HWY_INLINE auto load_fours(const float* from, Index step) {
  const hn::CappedTag<float, Width> tag;
  if constexpr (Width == 4) {
    return hn::LoadU(tag, from);
  } else {
    return hn::Combine(tag, load_fours<Width / 2>(from + Width / 8 * step, step),
                       load_fours<Width / 2>(from, step));
  }
}

/// Blocks of four rows and the widest vector that fits. The last ones overlap those before.
template <Index Width = lanes>
HWY_INLINE void transpose_blocks(Matrix to, Matrix from) {
  if constexpr (Width > 4) {
    if (to.columns < Width) return transpose_blocks<Width / 2>(to, from);
  }
  const hn::CappedTag<float, Width> tag;
  for (Index next_column = 0; next_column < to.columns; next_column += Width) {
    const Index column = HWY_MIN(next_column, to.columns - Width);
    for (Index next_row = 0; next_row < to.rows; next_row += 4) {
      const Index row = HWY_MIN(next_row, to.rows - 4);
      const float* source = from.data + column * from.stride + row;
      const auto a = load_fours<Width>(source, 4 * from.stride);
      const auto b = load_fours<Width>(source + from.stride, 4 * from.stride);
      const auto c = load_fours<Width>(source + 2 * from.stride, 4 * from.stride);
      const auto d = load_fours<Width>(source + 3 * from.stride, 4 * from.stride);
      const auto low_ac = hn::InterleaveLower(tag, a, c);
      const auto low_bd = hn::InterleaveLower(tag, b, d);
      const auto high_ac = hn::InterleaveUpper(tag, a, c);
      const auto high_bd = hn::InterleaveUpper(tag, b, d);
      float* target = to.data + row * to.stride + column;
      hn::StoreU(hn::InterleaveLower(tag, low_ac, low_bd), tag, target);
      hn::StoreU(hn::InterleaveUpper(tag, low_ac, low_bd), tag, target + to.stride);
      hn::StoreU(hn::InterleaveLower(tag, high_ac, high_bd), tag, target + 2 * to.stride);
      hn::StoreU(hn::InterleaveUpper(tag, high_ac, high_bd), tag, target + 3 * to.stride);
    }
  }
}
#endif

/// `to` is row-major and `from` column-major.
void transpose(Matrix to, Matrix from) {
#if HWY_TARGET != HWY_SCALAR
  if (to.rows >= 4 && to.columns >= 4) return transpose_blocks(to, from);
#endif
  for (Index row = 0; row < to.rows; ++row) {
    for (Index column = 0; column < to.columns; ++column) {
      to.data[row * to.stride + column] = from.data[column * from.stride + row];
    }
  }
}

void round_lines(Bf16* to, Matrix from) {
  const Index length = from.line_length();
  for (Index line = 0; line < from.lines(); ++line) {
    for_overlapping_vectors(length, [=](Index at, auto access) CONVNET_INLINE_LAMBDA {
      access.store(access.load(from.data + line * from.stride + at), to + line * length + at);
    });
  }
}

}  // namespace
}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace convnet::engine {

HWY_EXPORT(copy_runs);
HWY_EXPORT(transpose);
HWY_EXPORT(round_lines);

void copy_strided(float* to, const float* from, std::array<CopyLoop, 4> loops, Write write) {
  // A loop that continues the one inside it merges with it, which makes runs longer.
  std::array<CopyLoop, 4> merged{{{}, {}, {}, loops[3]}};
  int last = 3;
  for (int level = 2; level >= 0; --level) {
    const CopyLoop& loop = loops[level];
    CopyLoop& inner = merged[last];
    if (loop.to == inner.count * inner.to && loop.from == inner.count * inner.from) {
      inner.count *= loop.count;
    } else if (loop.count != 1) {
      merged[--last] = loop;
    }
  }
  CONVNET_DISPATCH(copy_runs)(to, from, merged, write);
}

void copy_alike(Matrix to, Matrix from, Write write) {
  copy_strided(to.data, from.data,
               {{{}, {}, {to.lines(), to.stride, from.stride}, {to.line_length(), 1, 1}}}, write);
}

void copy(Matrix to, Matrix from) {
  if (to.column_major) return copy(to.transposed(), from.transposed());
  if (from.column_major) return CONVNET_DISPATCH(transpose)(to, from);
  copy_alike(to, from, Write::assign);
}

void clear(Matrix matrix) {
  const bool dense = matrix.stride == matrix.line_length();
  const Index length = dense ? matrix.rows * matrix.columns : matrix.line_length();
  for (Index line = 0; line < (dense ? 1 : matrix.lines()); ++line) {
    std::fill_n(matrix.data + line * matrix.stride, length, 0.0F);
  }
}

void round_to_bf16(Bf16* to, Matrix from) { CONVNET_DISPATCH(round_lines)(to, from); }

}  // namespace convnet::engine
#endif
