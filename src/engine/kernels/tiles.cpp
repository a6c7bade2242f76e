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
struct Side {
  float* data;
  Index step;
  Index line_stride;
  Index track_stride;
};

/// A transform along one axis of a tile, for each track (a row or column of the tile).
struct Pass {
  Side cells;
  Side points;
  Range existing;
  Index tracks;
  Index lines;
  Index length;
  Write write;
};

// The loops over `k` and `pair` unroll, and their parity tests vanish. See AxisTransform for why a
// pair of points costs no more products than one.
template <int Points, int Size>
struct Shaped {
  static constexpr int pairs = (Points - 1) / 2;
  static constexpr int infinity = Points - 1;
  static constexpr int zero = Points - 2;
  static constexpr bool uses_infinity(int k) {
    return Size == Points ? (Size - k) % 2 == 1 : k == Size - 1;
  }
  static constexpr bool uses_zero(int k) {
    return Points % 2 == 0 && (Size == Points ? k % 2 == 0 : k == 0);
  }

  template <typename Body>
  static HWY_INLINE void for_runs(const Pass& pass, const Body& body) {
    for (Index track = 0; track < pass.tracks; ++track) {
      for (Index line = 0; line < pass.lines; ++line) {
        body(pass.cells.data + track * pass.cells.track_stride + line * pass.cells.line_stride,
             pass.points.data + track * pass.points.track_stride + line * pass.points.line_stride);
      }
    }
  }

  static void expand(const AxisTransform& axis, const Pass pass) {
    const unsigned existing = (1U << pass.existing.end) - (1U << pass.existing.begin);
    const auto& weight = axis.weights;
    for_runs(pass, [&](const float* cells, float* points) CONVNET_INLINE_LAMBDA {
      for_overlapping_vectors(pass.length, [&](Index at, auto access) CONVNET_INLINE_LAMBDA {
        Vector x[Size];
        const float* from = cells + at;
#pragma GCC unroll 9
        for (int k = 0; k < Size; ++k) {
          x[k] = splat(0);
          if (HWY_LIKELY(existing >> k & 1)) {
            x[k] = access.load(from);
            from += pass.cells.step;
          }
        }
        float* to = points + at;
        const auto emit = [&](Vector value) CONVNET_INLINE_LAMBDA {
          access.store(value, to);
          to += pass.points.step;
        };
        const auto dot = [&](int point, auto uses) CONVNET_INLINE_LAMBDA {
          Vector sum = splat(0);
#pragma GCC unroll 9
          for (int k = 0; k < Size; ++k) {
            if (uses(k)) sum = hn::MulAdd(x[k], splat(weight[point][k]), sum);
          }
          return sum;
        };
#pragma GCC unroll 4
        for (int pair = 0; pair < pairs; ++pair) {
          const Vector even = dot(2 * pair, [](int k) { return k % 2 == 0; });
          const Vector odd = dot(2 * pair, [](int k) { return k % 2 == 1; });
          emit(even + odd);
          emit(even - odd);
        }
        if constexpr (Points % 2 == 0) emit(dot(zero, uses_zero));
        emit(dot(infinity, uses_infinity));
      });
    });
  }

  static void contract(const AxisTransform& axis, const Pass pass) {
    const unsigned existing = (1U << pass.existing.end) - (1U << pass.existing.begin);
    const auto& weight = axis.weights;
    for_runs(pass, [&](float* cells, const float* points) CONVNET_INLINE_LAMBDA {
      for_vectors(pass.length, [&](Index at, auto access) CONVNET_INLINE_LAMBDA {
        const float* from = points + at;
        const auto next = [&]() CONVNET_INLINE_LAMBDA {
          return access.load(std::exchange(from, from + pass.points.step));
        };
        Vector x[Size];
#pragma GCC unroll 9
        for (int k = 0; k < Size; ++k) x[k] = splat(0);
        const auto spread = [&](int point, Vector value, auto uses) CONVNET_INLINE_LAMBDA {
#pragma GCC unroll 9
          for (int k = 0; k < Size; ++k) {
            if (uses(k)) x[k] = hn::MulAdd(value, splat(weight[point][k]), x[k]);
          }
        };
#pragma GCC unroll 4
        for (int pair = 0; pair < pairs; ++pair) {
          const Vector plus = next();
          const Vector minus = next();
          spread(2 * pair, plus + minus, [](int k) { return k % 2 == 0; });
          spread(2 * pair, plus - minus, [](int k) { return k % 2 == 1; });
        }
        if constexpr (Points % 2 == 0) spread(zero, next(), uses_zero);
        spread(infinity, next(), uses_infinity);
        float* to = cells + at;
#pragma GCC unroll 9
        for (int k = 0; k < Size; ++k) {
          if (HWY_LIKELY(existing >> k & 1)) {
            access.store(pass.write == Write::add ? x[k] + access.load(to) : x[k], to);
            to += pass.cells.step;
          }
        }
      });
    });
  }
};

using Kernel = void (*)(const AxisTransform&, Pass);
struct Kernels {
  Kernel expand;
  Kernel contract;
};

template <int Place, int Points = Place / max_points + 1,
          int Size = HWY_MIN(Place % max_points + 1, Points)>
constexpr Kernels kernels_at{&Shaped<Points, Size>::expand, &Shaped<Points, Size>::contract};

template <int... Places>
constexpr auto kernel_table(std::integer_sequence<int, Places...> /*places*/) {
  return std::array{kernels_at<Places>...};
}

Kernels kernels_for(const AxisTransform& axis) {
  static constexpr auto table =
      kernel_table(std::make_integer_sequence<int, max_points * max_points>());
  return table[(axis.points - 1) * max_points + axis.size - 1];
}

/// Both passes, a chunk of each cell at a time so that what lies between them stays in the
/// first-level cache.
void transform_tile(const TileTransform& transform, const Tile& tile, Stack stack, bool expanding,
                    Write write) {
  constexpr Index chunk = 96;
  constexpr Index cell = staggered(chunk);
  HWY_ALIGN_MAX float between[max_points * max_points * cell + lanes];
  const Kernels down = kernels_for(transform.down);
  const Kernels across = kernels_for(transform.across);

  const Matrix& cells = tile.first;
  const Matrix& points = stack.first;
  const bool dense = cells.stride == cells.line_length() && points.stride == cells.stride;
  const Index lines = dense ? 1 : cells.lines();
  const Index length = dense ? cells.rows * cells.columns : cells.line_length();
  const Index pitch = HWY_MIN(chunk, round_up(length, lanes));
  const Index lines_at_once = chunk / pitch;
  const Index track = tile.columns.size() * cell;

  for (Index line = 0; line < lines; line += lines_at_once) {
    const Index count = HWY_MIN(lines_at_once, lines - line);
    for (Index at = 0; at < length; at += chunk) {
      const Index run = HWY_MIN(chunk, length - at);
      const Pass vertical{
          {cells.data + line * cells.stride + at, tile.down, cells.stride, tile.across},
          {between, track, pitch, cell},
          tile.rows,
          tile.columns.size(),
          count,
          run,
          write};
      const Pass horizontal{{between, cell, pitch, track},
                            {points.data + line * points.stride + at, stack.step, points.stride,
                             transform.across.points * stack.step},
                            tile.columns,
                            transform.down.points,
                            count,
                            run,
                            Write::assign};
      if (expanding) {
        down.expand(transform.down, vertical);
        across.expand(transform.across, horizontal);
      } else {
        across.contract(transform.across, horizontal);
        down.contract(transform.down, vertical);
      }
    }
  }
}

}  // namespace
}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace convnet::engine {

HWY_EXPORT(transform_tile);

void to_points(const TileTransform& transform, const Tile& from, Stack to) {
  HWY_DYNAMIC_DISPATCH(transform_tile)(transform, from, to, true, Write::assign);
}

void from_points(const TileTransform& transform, Stack from, const Tile& to, Write write) {
  HWY_DYNAMIC_DISPATCH(transform_tile)(transform, to, from, false, write);
}

}  // namespace convnet::engine
#endif
