#include "engine/kernels/products.h"

#include <array>
#include <utility>

#include "engine/kernels/copy.h"
#include "engine/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/products.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace convnet::engine::HWY_NAMESPACE {
namespace {

// Two multiply-add units with a latency of four cycles need eight separate sums. Beside its sums, a
// tile needs a register for each of its vectors of b, and one for a number of a.
constexpr int registers = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 32 : 16;
constexpr int most_vectors = registers == 32 ? 4 : 3;
constexpr int most_rows = 8;
constexpr int rows_for(int vectors) {
  return vectors == 1 ? most_rows : HWY_MIN(6, (registers - 1) / vectors - 1);
}

/// Tiles of the result, one below another.
struct Panel {
  float* c;
  const float* a;
  const float* b;
  Index c_stride, a_row_step, a_column_step, b_stride;
  Index depth;
  /// The last vector ends with these columns, and so may overlap the one before.
  Index columns;
  Write write;
};

template <int Rows, int Vectors, typename Access>
HWY_INLINE void multiply_tiles(const Panel& panel, Index first_row, Index tiles, Access access) {
  const Index last = Vectors > 1 ? panel.columns - lanes : 0;
  const auto place = [last](int v) { return v + 1 < Vectors ? v * lanes : last; };
  const Index row_step = panel.a_row_step;
  const Index column_step = panel.a_column_step;
  const Index b_stride = panel.b_stride;
  const Index c_stride = panel.c_stride;
  for (Index row = first_row; tiles > 0; --tiles, row += Rows) {
    Vector sums[Rows][Vectors];
    unrolled<Rows>([&](int r) CONVNET_INLINE_LAMBDA {
      unrolled<Vectors>([&](int v) CONVNET_INLINE_LAMBDA { sums[r][v] = splat(0); });
    });
    const float* a = panel.a + row * row_step;
    const float* b = panel.b;
    for (Index k = panel.depth; k > 0; --k, a += column_step, b += b_stride) {
      Vector right[Vectors];
      unrolled<Vectors>([&](int v) CONVNET_INLINE_LAMBDA { right[v] = access.load(b + place(v)); });
      unrolled<Rows>([&](int r) CONVNET_INLINE_LAMBDA {
        const Vector left = splat(a[r * row_step]);
        unrolled<Vectors>([&](int v) CONVNET_INLINE_LAMBDA {
          sums[r][v] = hn::MulAdd(left, right[v], sums[r][v]);
        });
      });
    }
    float* c = panel.c + row * c_stride;
    if (panel.write == Write::add) {
      unrolled<Rows>([&](int r) CONVNET_INLINE_LAMBDA {
        unrolled<Vectors>([&](int v) CONVNET_INLINE_LAMBDA {
          sums[r][v] += access.load(c + r * c_stride + place(v));
        });
      });
    }
    unrolled<Rows>([&](int r) CONVNET_INLINE_LAMBDA {
      unrolled<Vectors>([&](int v) CONVNET_INLINE_LAMBDA {
        access.store(sums[r][v], c + r * c_stride + place(v));
      });
    });
  }
}

/// With no whole vector, it takes part of one.
template <int Rows, int WholeVectors>
void tile_kernel(const Panel& panel, Index first_row, Index tiles) {
  if constexpr (WholeVectors == 0) {
    multiply_tiles<Rows, 1>(panel, first_row, tiles, Part(panel.columns));
  } else {
    multiply_tiles<Rows, WholeVectors>(panel, first_row, tiles, Whole());
  }
}

template <int... Places>
constexpr auto tile_kernels(std::integer_sequence<int, Places...> /*places*/) {
  return std::array{
      &tile_kernel<HWY_MIN(Places % most_rows + 1, rows_for(HWY_MAX(Places / most_rows, 1))),
                   Places / most_rows>...};
}

/// Rows that do not fill the last tile are shared with the one before, so that both have enough
/// sums.
template <int Vectors>
HWY_INLINE void multiply_panel(const Panel& panel, Index rows) {
  static constexpr auto kernels =
      tile_kernels(std::make_integer_sequence<int, (most_vectors + 1) * most_rows>());
  constexpr Index full = rows_for(HWY_MAX(Vectors, 1));
  const auto run = [&](Index height, Index first, Index tiles) {
    if (height > 0 && tiles > 0) kernels[Vectors * most_rows + height - 1](panel, first, tiles);
  };
  const Index rest = rows > full && rows % full > 0 ? rows % full + full : rows % full;
  const Index upper = rest > full ? rest / 2 : 0;
  run(full, 0, (rows - rest) / full);
  run(upper, rows - rest, 1);
  run(rest - upper, rows - rest + upper, 1);
}

/// `b` is row-major and in the first-level cache.
HWY_INLINE void multiply_block(Matrix c, Matrix a, Matrix b, Write write) {
  Panel panel{c.data,          a.data,   b.data,    c.stride,  a.row_step(),
              a.column_step(), b.stride, a.columns, c.columns, write};
  if (c.columns < lanes) return multiply_panel<0>(panel, c.rows);
  for (Index column = 0; column < c.columns; column += panel.columns) {
    // A last vector never stands alone: what it overlaps would be added twice.
    const Index left = ceil_div(c.columns - column, lanes);
    const Index vectors = left == most_vectors + 1 ? most_vectors - 1 : HWY_MIN(left, most_vectors);
    panel.c = c.data + column;
    panel.b = b.data + column;
    panel.columns = HWY_MIN(vectors * lanes, c.columns - column);
    if (vectors == 1) multiply_panel<1>(panel, c.rows);
    if (vectors == 2) multiply_panel<2>(panel, c.rows);
    if (vectors == 3) multiply_panel<3>(panel, c.rows);
    if (most_vectors > 3 && vectors == 4) multiply_panel<most_vectors>(panel, c.rows);
  }
}

/// The next stretch of `total`, of about `usual`. A short rest joins the stretch before it.
HWY_INLINE Range next_stretch(Index begin, Index total, Index usual) {
  return {begin, total - begin < usual + usual / 2 ? total : begin + usual};
}

// A block of b takes at most half of a 32 kB cache, and stays there while the rows of a go by.
void multiply_by_outer_products(Matrix c, Matrix a, Matrix b, Write write) {
  constexpr Index block_floats = 3072;
  constexpr Index block_columns = 96;
  constexpr Index block_rows = 24;
  HWY_ALIGN_MAX float packed[2 * block_floats];
  for (Range columns; columns.end < c.columns;) {
    columns = next_stretch(columns.end, c.columns, block_columns);
    const Index pitch = round_up(columns.size(), HWY_MAX(lanes, 8));
    // Rows far apart can fall on few cache sets. Copying them pays if they are read often.
    const bool packs = b.column_major || (b.stride % 128 == 0 && b.stride > pitch && c.rows > 12);
    const Index usual_depth = a.columns * pitch <= block_floats ? a.columns : block_floats / pitch;
    for (Range depth; depth.end < a.columns;) {
      depth = next_stretch(depth.end, a.columns, usual_depth);
      Matrix right = b.block(depth, columns);
      if (packs) {
        right = {packed, right.rows, right.columns, pitch};
        copy(right, b.block(depth, columns));
      }
      for (Range rows; rows.end < c.rows;) {
        rows = next_stretch(rows.end, c.rows, pitch > most_vectors * lanes ? block_rows : c.rows);
        multiply_block(c.block(rows, columns), a.block(rows, depth), right,
                       depth.begin == 0 ? write : Write::add);
      }
    }
  }
}

/// The sums of four vectors.
template <typename Tag>
HWY_INLINE void add_across(Tag tag, const hn::Vec<Tag> (&parts)[4], float* sums) {
#if HWY_TARGET == HWY_SCALAR
  for (int i = 0; i < 4; ++i) sums[i] = hn::GetLane(hn::SumOfLanes(tag, parts[i]));
#else
  if constexpr (hn::MaxLanes(tag) > 4) {
    const hn::Half<Tag> half;
    hn::Vec<hn::Half<Tag> > folded[4];
    unrolled<4>([&](int i) CONVNET_INLINE_LAMBDA {
      folded[i] = hn::LowerHalf(half, parts[i]) + hn::UpperHalf(half, parts[i]);
    });
    add_across(half, folded, sums);
  } else {
    const auto mixed = [tag](auto one, auto other) CONVNET_INLINE_LAMBDA {
      return hn::InterleaveLower(tag, one, other) + hn::InterleaveUpper(tag, one, other);
    };
    hn::StoreU(mixed(mixed(parts[0], parts[2]), mixed(parts[1], parts[3])), tag, sums);
  }
#endif
}

/// Up to four columns of the result.
template <int Rows>
void dot_tile(Matrix c, Matrix a, Matrix b, Write write) {
  Vector sums[Rows][4];
  const float* columns[4];
  unrolled<4>([&](int j) CONVNET_INLINE_LAMBDA {
    columns[j] = b.data + HWY_MIN(j, c.columns - 1) * b.stride;
    unrolled<Rows>([&](int r) CONVNET_INLINE_LAMBDA { sums[r][j] = splat(0); });
  });
  for_vectors(a.columns, [&](Index k, auto access) CONVNET_INLINE_LAMBDA {
    Vector left[Rows];
    unrolled<Rows>([&](int r)
                       CONVNET_INLINE_LAMBDA { left[r] = access.load(a.data + r * a.stride + k); });
    unrolled<4>([&](int j) CONVNET_INLINE_LAMBDA {
      const Vector right = access.load(columns[j] + k);
      unrolled<Rows>([&](int r) CONVNET_INLINE_LAMBDA {
        sums[r][j] = hn::MulAdd(left[r], right, sums[r][j]);
      });
    });
  });
  float totals[Rows][4];
  unrolled<Rows>([&](int r) CONVNET_INLINE_LAMBDA { add_across(floats, sums[r], totals[r]); });
  for (int r = 0; r < Rows; ++r) {
    float* row = c.data + r * c.stride;
    for (Index j = 0; j < c.columns; ++j) {
      row[j] = totals[r][j] + (write == Write::add ? row[j] : 0);
    }
  }
}

// Four stretches of b stay in the first-level cache while the rows of a go by.
void multiply_by_dots(Matrix c, Matrix a, Matrix b, Write write) {
  for (Range depth; depth.end < a.columns; write = Write::add) {
    depth = next_stretch(depth.end, a.columns, 768);
    for (Index column = 0; column < c.columns; column += 4) {
      const Range columns{column, HWY_MIN(column + 4, c.columns)};
      for (Range rows; rows.end < c.rows;) {
        const Index left = c.rows - rows.end;
        rows = {rows.end, rows.end + (left == 4 ? 2 : HWY_MIN(left, 3))};
        const auto kernel = std::array{&dot_tile<1>, &dot_tile<2>, &dot_tile<3>}[rows.size() - 1];
        kernel(c.block(rows, columns), a.block(rows, depth), b.block(depth, columns), write);
      }
    }
  }
}

}  // namespace
}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace convnet::engine {

HWY_EXPORT(multiply_by_outer_products);
HWY_EXPORT(multiply_by_dots);

void multiply_by_outer_products(Matrix c, Matrix a, Matrix b, Write write) {
  CONVNET_DISPATCH(multiply_by_outer_products)(c, a, b, write);
}

void multiply_by_dots(Matrix c, Matrix a, Matrix b, Write write) {
  CONVNET_DISPATCH(multiply_by_dots)(c, a, b, write);
}

}  // namespace convnet::engine
#endif
