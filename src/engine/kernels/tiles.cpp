#include "engine/kernels/tiles.h"

#include <array>
#include <utility>

#include "engine/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/tiles.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace convnet::engine::HWY_NAMESPACE {
namespace {

/// One end of a pass: cells `step` apart along the axis, repeated for lines and for tracks.
template <typename T>
struct Side {
  T* data;
  Index step;
  Index line_stride;
  Index track_stride;
};

/// A transform along one axis of a tile, for each track (a row or column of the tile).
template <typename Point>
struct Pass {
  Side<float> cells;
  Side<Point> points;
  Range existing;
  Index tracks;
  Index lines;
  Index length;
  Write write;
};

/// A sum whose first term costs no addition. The compiler resolves `empty`.
struct Sum {
  // An implicit constructor would not be compiled for the target.
  HWY_INLINE Sum() : value(splat(0)) {}

  HWY_INLINE void add(Vector term, float weight) {
    if (weight == 0) return;
    if (weight == 1) {
      value = empty ? term : value + term;
    } else {
      value = empty ? term * splat(weight) : hn::MulAdd(term, splat(weight), value);
    }
    empty = false;
  }

  Vector value;
  bool empty = true;
};

/// Writes the vectors of a run, whose last overlaps the one before. A run shorter than a vector is
/// stored in part but loaded whole, so the memory that follows it must be there to read, as a
/// Buffer's slack is.
struct Store {
  template <typename T>
  HWY_INLINE void operator()(Vector value, T* to) const {
    if (HWY_LIKELY(length >= lanes)) return Whole().store(value, to);
    Part(length).store(value, to);
  }
  HWY_INLINE void add(Vector value, float* to) const {
    (*this)(Whole().load(to) + hn::IfThenZeroElse(overlap, value), to);
  }

  Index length;
  hn::Mask<Floats> overlap;
};

/// Calls `Kernel(cells, points, pass, existing cells as bits, store)` for each vector of a pass.
template <auto Kernel, typename Point>
void run_pass(const Pass<Point> pass) {
  const unsigned existing = (1U << pass.existing.end) - (1U << pass.existing.begin);
  const Index last = HWY_MAX(pass.length - lanes, 0);
  for (Index track = 0; track < pass.tracks; ++track) {
    for (Index line = 0; line < pass.lines; ++line) {
      float* cells =
          pass.cells.data + track * pass.cells.track_stride + line * pass.cells.line_stride;
      Point* points =
          pass.points.data + track * pass.points.track_stride + line * pass.points.line_stride;
      for (Index next = 0; next < pass.length; next += lanes) {
        const Index at = HWY_MIN(next, last);
        Kernel(cells + at, points + at, pass, existing,
               Store{pass.length, hn::FirstN(floats, next - at)});
      }
    }
  }
}

// Every loop here unrolls, which turns the weights into constants.
template <int Points, int Size>
struct Axis {
  static constexpr int pairs = (Points - 1) / 2;
  /// A row for each pair of points, then one for each single point.
  static constexpr int rows = Points - pairs;
  static constexpr auto weights = [] {
    std::array<std::array<float, Size>, rows> table{};
    for (int row = 0; row < rows; ++row) {
      for (int k = 0; k < Size; ++k) {
        table[row][k] = transform_weight({Points, Size}, row + HWY_MIN(row, pairs), k);
      }
    }
    return table;
  }();

  template <typename Point>
  static HWY_INLINE void expand(const float* from, Point* to, const Pass<Point>& pass,
                                unsigned existing, Store store) {
    Vector cells[Size];
#pragma GCC unroll 10
    for (int k = 0; k < Size; ++k) {
      cells[k] = splat(0);
      if (HWY_LIKELY(existing >> k & 1)) {
        cells[k] = Whole().load(std::exchange(from, from + pass.cells.step));
      }
    }
#pragma GCC unroll 10
    for (int row = 0; row < rows; ++row) {
      Sum even;
      Sum odd;
#pragma GCC unroll 10
      for (int k = 0; k < Size; ++k) {
        if (row < pairs && k % 2 == 1) {
          odd.add(cells[k], weights[row][k]);
        } else {
          even.add(cells[k], weights[row][k]);
        }
      }
      if (row < pairs) store(even.value + odd.value, std::exchange(to, to + pass.points.step));
      store(row < pairs ? even.value - odd.value : even.value,
            std::exchange(to, to + pass.points.step));
    }
  }

  static HWY_INLINE void contract(float* to, const float* from, const Pass<float>& pass,
                                  unsigned existing, Store store) {
    Sum cells[Size];
#pragma GCC unroll 10
    for (int row = 0; row < rows; ++row) {
      Vector even = Whole().load(std::exchange(from, from + pass.points.step));
      Vector odd = even;
      if (row < pairs) {
        const Vector mirrored = Whole().load(std::exchange(from, from + pass.points.step));
        even += mirrored;
        odd -= mirrored;
      }
#pragma GCC unroll 10
      for (int k = 0; k < Size; ++k) cells[k].add(k % 2 == 0 ? even : odd, weights[row][k]);
    }
#pragma GCC unroll 10
    for (int k = 0; k < Size; ++k) {
      if (HWY_UNLIKELY((existing >> k & 1) == 0)) continue;
      if (pass.write == Write::add) {
        store.add(cells[k].value, to);
      } else {
        store(cells[k].value, to);
      }
      to += pass.cells.step;
    }
  }
};

struct Kernels {
  void (*expand)(Pass<float>);
  void (*contract)(Pass<float>);
  void (*expand_and_round)(Pass<Bf16>);
};

template <int Place, int Points = Place / max_points + 1,
          int Size = HWY_MIN(HWY_MAX(Place % max_points + 1, 2), Points)>
constexpr Kernels kernels_at = [] {
  using Transform = Axis<Points, Size>;
  Kernels kernels{&run_pass<Transform::template expand<float>, float>,
                  &run_pass<Transform::contract, float>, nullptr};
  if constexpr (Points <= max_bf16_points) {
    kernels.expand_and_round = &run_pass<Transform::template expand<Bf16>, Bf16>;
  }
  return kernels;
}();

template <int... Places>
constexpr auto kernel_table(std::integer_sequence<int, Places...> /*places*/) {
  return std::array{kernels_at<Places>...};
}

Kernels kernels_for(const AxisTransform& axis) {
  static constexpr auto table =
      kernel_table(std::make_integer_sequence<int, max_points * max_points>());
  return table[(axis.points - 1) * max_points + axis.size - 1];
}

/// Both passes, a chunk of each cell at a time so that what lies between them stays in cache.
template <typename Point, typename Passes>
HWY_INLINE void for_chunks(const TileTransform& transform, const Tile& tile, StackOf<Point> stack,
                           Write write, const Passes& passes) {
  constexpr Index chunk = 256;
  constexpr Index cell = staggered(chunk);
  HWY_ALIGN_MAX float between[max_points * max_points * cell];

  const Matrix& cells = tile.first;
  const MatrixOf<Point>& points = stack.first;
  const bool dense = cells.stride == cells.line_length() && points.stride == cells.stride;
  const Index lines = dense ? 1 : cells.lines();
  const Index length = dense ? cells.rows * cells.columns : cells.line_length();
  const Index pitch = HWY_MIN(chunk, round_up(length, lanes));
  const Index lines_at_once = chunk / pitch;
  const Index track = transform.across.points * cell;

  for (Index line = 0; line < lines; line += lines_at_once) {
    const Index count = HWY_MIN(lines_at_once, lines - line);
    for (Index at = 0; at < length; at += chunk) {
      const Index run = HWY_MIN(chunk, length - at);
      // Rows of a map are often a multiple of 4 kB apart, and ten of them overflow a cache set. So
      // the pass that touches the cells goes across.
      const Pass<float> horizontal{
          {cells.data + line * cells.stride + at, tile.across, cells.stride, tile.down},
          {between, cell, pitch, track},
          tile.columns,
          tile.rows.size(),
          count,
          run,
          write};
      const Pass<Point> vertical{{between, track, pitch, cell},
                                 {points.data + line * points.stride + at,
                                  transform.across.points * stack.step, points.stride, stack.step},
                                 tile.rows,
                                 transform.across.points,
                                 count,
                                 run,
                                 Write::assign};
      passes(horizontal, vertical);
    }
  }
}

void expand_tile(const TileTransform& transform, const Tile& tile, Stack stack) {
  const Kernels down = kernels_for(transform.down);
  const Kernels across = kernels_for(transform.across);
  for_chunks(transform, tile, stack, Write::assign,
             [&](const auto& horizontal, const auto& vertical) {
               across.expand(horizontal);
               down.expand(vertical);
             });
}

void expand_and_round_tile(const TileTransform& transform, const Tile& tile, StackOf<Bf16> stack) {
  const Kernels down = kernels_for(transform.down);
  const Kernels across = kernels_for(transform.across);
  for_chunks(transform, tile, stack, Write::assign,
             [&](const auto& horizontal, const auto& vertical) {
               across.expand(horizontal);
               down.expand_and_round(vertical);
             });
}

void contract_tile(const TileTransform& transform, const Tile& tile, Stack stack, Write write) {
  const Kernels down = kernels_for(transform.down);
  const Kernels across = kernels_for(transform.across);
  for_chunks(transform, tile, stack, write, [&](const auto& horizontal, const auto& vertical) {
    down.contract(vertical);
    across.contract(horizontal);
  });
}

}  // namespace
}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace convnet::engine {

HWY_EXPORT(expand_tile);
HWY_EXPORT(expand_and_round_tile);
HWY_EXPORT(contract_tile);

void to_points(const TileTransform& transform, const Tile& from, Stack to) {
  CONVNET_DISPATCH(expand_tile)(transform, from, to);
}

void to_points(const TileTransform& transform, const Tile& from, StackOf<Bf16> to) {
  CONVNET_DISPATCH(expand_and_round_tile)(transform, from, to);
}

void from_points(const TileTransform& transform, Stack from, const Tile& to, Write write) {
  CONVNET_DISPATCH(contract_tile)(transform, to, from, write);
}

}  // namespace convnet::engine
#endif
