#include "engine/kernels/pooling.h"

#include <algorithm>
#include <limits>
#include <type_traits>

#include "engine/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/pooling.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace convnet::engine::HWY_NAMESPACE {
namespace {

template <int Count>
using Constant = std::integral_constant<int, Count>;

/// Calls `body(offset, vectors, access)` for groups of the vectors of `length` floats. An
/// addition takes four cycles and its load one, so four separate sums keep the core busy.
template <typename Body>
HWY_INLINE void for_groups(Index length, const Body& body) {
  Index at = 0;
  for (; at + 4 * lanes <= length; at += 4 * lanes) body(at, Constant<4>(), Whole());
  for (; at + 2 * lanes <= length; at += 2 * lanes) body(at, Constant<2>(), Whole());
  for_vectors(length - at, [&](Index rest, auto access)
                               CONVNET_INLINE_LAMBDA { body(at + rest, Constant<1>(), access); });
}

/// For each vector of some rows of a target that begins at `target`: takes `start(first tap)`,
/// folds each linked vector of the source into it with `fold(result, place in the source, tap,
/// access)`, and then calls `finish(result, place in the target, access)`. A pixel has `pixel`
/// floats.
template <typename Start, typename Fold, typename Finish>
HWY_INLINE void gather(const Stencil& stencil, Range rows, Index target, Index source, Index pixel,
                       const Start start, const Fold fold, const Finish finish) {
  const Index width = stencil.target().width;
  const Index source_row = stencil.source.width * pixel;
  const Index kernel_width = stencil.kernel.width;
  const Index step_down = stencil.down.step * source_row;
  const Index step_across = stencil.across.step * pixel;
  const Index taps_down = stencil.down.tap_step * kernel_width;
  const Index taps_across = stencil.across.tap_step;
  for (Index y = rows.begin; y < rows.end; ++y) {
    const Stencil::Links down = stencil.down.links[y];
    for (Index x = 0; x < width; ++x) {
      const Stencil::Links across = stencil.across.links[x];
      const Index first_tap = down.first_tap * kernel_width + across.first_tap;
      const Index from = source + down.first * source_row + across.first * pixel;
      const Index to = target + (y * width + x) * pixel;
      for_groups(pixel, [&](Index at, auto vectors, auto access) CONVNET_INLINE_LAMBDA {
        decltype(start(0)) results[decltype(vectors)::value];
        unrolled<decltype(vectors)::value>(
            [&](int k) CONVNET_INLINE_LAMBDA { results[k] = start(first_tap); });
        for (Index i = 0; i < down.count; ++i) {
          Index place = from + i * step_down + at;
          Index tap = first_tap + i * taps_down;
          for (Index j = 0; j < across.count; ++j, place += step_across, tap += taps_across) {
            unrolled<decltype(vectors)::value>([&](int k) CONVNET_INLINE_LAMBDA {
              fold(results[k], place + k * lanes, tap, access);
            });
          }
        }
        unrolled<decltype(vectors)::value>(
            [&](int k) CONVNET_INLINE_LAMBDA { finish(results[k], to + at + k * lanes, access); });
      });
    }
  }
}

/// Pooling treats all channels alike, so a pixel of a row-major map is one run, and a planar map is
/// a list of maps of one channel.
template <typename... Steps>
HWY_INLINE void pool(const Stencil& stencil, Range rows, Matrix to, Matrix from, Steps... steps) {
  const Index images = to.rows / stencil.target().area();
  const Index planes = to.column_major ? to.columns : 1;
  for (Index plane = 0; plane < planes; ++plane) {
    gather(stencil, rows, plane * to.stride, plane * from.stride, images * to.columns / planes,
           steps...);
  }
}

HWY_INLINE auto from_zero() {
  return [](Index /*tap*/) CONVNET_INLINE_LAMBDA { return splat(0); };
}

HWY_INLINE auto into(float* to, Write write, float gain = 1) {
  return [=](Vector sum, Index place, auto access) CONVNET_INLINE_LAMBDA {
    sum *= splat(gain);
    access.store(write == Write::add ? sum + access.load(to + place) : sum, to + place);
  };
}

void average_pool(const Stencil& stencil, Range rows, Matrix to, Matrix from, Write write) {
  pool(
      stencil, rows, to, from, from_zero(),
      [values = from.data](Vector& sum, Index place, Index, auto access)
          CONVNET_INLINE_LAMBDA { sum += access.load(values + place); },
      into(to.data, write, 1 / static_cast<float>(stencil.kernel.area())));
}

/// Taps are kept among floats as their bits.
HWY_INLINE Vector tap_bits(Index tap) {
  return hn::BitCast(floats, hn::Set(Integers(), static_cast<std::int32_t>(tap)));
}

struct Maximum {
  HWY_INLINE explicit Maximum(Index first_tap = 0)
      : value(splat(-std::numeric_limits<float>::infinity())), tap(tap_bits(first_tap)) {}

  Vector value;
  Vector tap;
};

void max_pool(const Stencil& stencil, Range rows, Matrix to, Matrix from, float* winners) {
  pool(
      stencil, rows, to, from, [](Index tap) CONVNET_INLINE_LAMBDA { return Maximum(tap); },
      [values = from.data](Maximum& best, Index place, Index tap, auto access)
          CONVNET_INLINE_LAMBDA {
            const Vector value = access.load(values + place);
            const auto wins = hn::Or(value > best.value, hn::Not(hn::Eq(value, value)));
            best.value = hn::IfThenElse(wins, value, best.value);
            best.tap = hn::IfThenElse(wins, tap_bits(tap), best.tap);
          },
      [maxima = to.data, winners](const Maximum& best, Index place, auto access)
          CONVNET_INLINE_LAMBDA {
            access.store(best.value, maxima + place);
            if (winners != nullptr) access.store(best.tap, winners + place);
          });
}

void max_pool_backward(const Stencil& stencil, Range rows, Matrix to, Matrix from,
                       const float* winners, Write write) {
  pool(
      stencil, rows, to, from, from_zero(),
      [values = from.data, winners](Vector& sum, Index place, Index tap, auto access)
          CONVNET_INLINE_LAMBDA {
            const auto won = hn::Eq(hn::BitCast(Integers(), access.load(winners + place)),
                                    hn::BitCast(Integers(), tap_bits(tap)));
            sum += hn::IfThenElseZero(hn::RebindMask(floats, won), access.load(values + place));
          },
      into(to.data, write));
}

}  // namespace
}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace convnet::engine {

HWY_EXPORT(average_pool);
HWY_EXPORT(max_pool);
HWY_EXPORT(max_pool_backward);

void average_pool(const Stencil& stencil, Range rows, Matrix to, Matrix from, Write write) {
  CONVNET_DISPATCH(average_pool)(stencil, rows, to, from, write);
}

void max_pool(const Stencil& stencil, Range rows, Matrix to, Matrix from, float* winners) {
  CONVNET_DISPATCH(max_pool)(stencil, rows, to, from, winners);
}

void max_pool_backward(const Stencil& stencil, Range rows, Matrix to, Matrix from,
                       const float* winners, Write write) {
  CONVNET_DISPATCH(max_pool_backward)(stencil, rows, to, from, winners, write);
}

}  // namespace convnet::engine
#endif
