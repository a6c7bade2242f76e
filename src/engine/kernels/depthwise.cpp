#include "engine/kernels/depthwise.h"

#include <algorithm>
#include <array>

#include "engine/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace convnet::engine::HWY_NAMESPACE {
namespace {

/// Each weight is loaded once for this many places. With two vectors of each, which are a cache
/// line or more, there are the eight separate sums that keep a core busy.
constexpr int block_size = 4;

/// Some pixels of some images in one row of the target, which all use the same taps.
struct Block {
  /// Calls `body(offset in the source, tap)`.
  template <typename Body>
  HWY_INLINE void for_links(const Body& body) const {
    for (Index i = 0; i < rows; ++i) {
      Index offset = i * step_down;
      Index tap = first_tap + i * taps_down;
      for (Index j = 0; j < columns; ++j, offset += step_across, tap += taps_across) {
        body(offset, tap);
      }
    }
  }

  Index step_down, step_across, taps_down, taps_across;
  Index rows = 0, columns = 0, first_tap = 0;
  /// The offsets of their first channel in the target, and of what its first link reaches.
  std::array<Index, block_size> to{}, from{};
};

/// Calls `Kernel<count>::run(block, first, arguments...)` for runs of a block's first places.
template <template <int> typename Kernel, int Count = block_size, typename... Arguments>
HWY_INLINE void run_block(const Block& block, int first, int count, const Arguments&... arguments) {
  if ((count & Count) != 0) Kernel<Count>::run(block, first, arguments...);
  if constexpr (Count > 1) {
    run_block<Kernel, Count / 2>(block, first + (count & Count), count, arguments...);
  }
}

/// Runs a kernel on all blocks of one row of the target, which is linked to the rows `down`.
template <template <int> typename Kernel, typename... Arguments>
HWY_INLINE void run_row(const Stencil& stencil, Index y, Stencil::Links down, Matrix target,
                        const Arguments&... arguments) {
  const Index width = stencil.target().width;
  const Index images = target.rows / stencil.target().area();
  const Index pixel = images * target.columns;
  Block block{stencil.down.step * stencil.source.width * pixel, stencil.across.step * pixel,
              stencil.down.tap_step * stencil.kernel.width, stencil.across.tap_step, down.count};
  for (const std::vector<Index>& alike : stencil.alike_columns) {
    const Stencil::Links across = stencil.across.links[alike.front()];
    block.columns = across.count;
    block.first_tap = down.first_tap * stencil.kernel.width + across.first_tap;
    int count = 0;
    for (const Index x : alike) {
      const Index source = down.first * stencil.source.width + stencil.across.links[x].first;
      for (Index image = 0; image < pixel; image += target.columns) {
        block.to[count] = (y * width + x) * pixel + image;
        block.from[count] = source * pixel + image;
        if (++count < block_size) continue;
        Kernel<block_size>::run(block, 0, arguments...);
        count = 0;
      }
    }
    run_block<Kernel, block_size / 2>(block, 0, count, arguments...);
  }
}

/// One or two vectors of channels. The last of a pixel overlaps the one before it.
template <int Count, typename Access>
struct Channels {
  static constexpr int count = Count;

  /// Without the lanes that an earlier vector has had.
  HWY_INLINE Vector fresh(int v, Vector value) const {
    return v + 1 < Count ? value : hn::IfThenZeroElse(hn::FirstN(floats, overlap), value);
  }
  HWY_INLINE Index at(int v) const { return first + v * lanes - (v + 1 < Count ? 0 : overlap); }

  Access access;
  Index first;
  Index overlap;
};

template <typename Body>
HWY_INLINE void for_channels(Index channels, const Body& body) {
  if (channels < lanes) return body(Channels<1, Part>{Part(channels), 0, 0});
  Index first = 0;
  for (; first + lanes < channels; first += 2 * lanes) {
    body(Channels<2, Whole>{{}, first, HWY_MAX(first + 2 * lanes - channels, 0)});
  }
  if (first < channels) body(Channels<1, Whole>{{}, first, first + lanes - channels});
}

template <int Count>
struct Filter {
  static void run(const Block& block, int first, const Matrix& to, const float* from,
                  const Matrix& weights, Write write) {
    for_channels(to.columns, [&](auto some) CONVNET_INLINE_LAMBDA {
      constexpr int vectors = decltype(some)::count;
      Vector sums[vectors][Count];
      unrolled<vectors * Count>(
          [&](int k) CONVNET_INLINE_LAMBDA { sums[k / Count][k % Count] = splat(0); });
      block.for_links([&](Index offset, Index tap) CONVNET_INLINE_LAMBDA {
        unrolled<vectors>([&](int v) CONVNET_INLINE_LAMBDA {
          const Vector weight = some.access.load(weights.data + tap * weights.stride + some.at(v));
          const float* values = from + offset + some.at(v);
          unrolled<Count>([&](int i) CONVNET_INLINE_LAMBDA {
            sums[v][i] =
                hn::MulAdd(some.access.load(values + block.from[first + i]), weight, sums[v][i]);
          });
        });
      });
      unrolled<Count>([&](int i) CONVNET_INLINE_LAMBDA {
        float* results = to.data + block.to[first + i];
        unrolled<vectors>([&](int v) CONVNET_INLINE_LAMBDA {
          float* place = results + some.at(v);
          some.access.store(write == Write::add
                                ? some.access.load(place) + some.fresh(v, sums[v][i])
                                : sums[v][i],
                            place);
        });
      });
    });
  }
};

template <int Count>
struct Correlate {
  static void run(const Block& given, int first, const Matrix& result, const float* input,
                  const float* gradient) {
    // The stores below could otherwise change these, as far as the compiler knows.
    const Block block = given;
    const Matrix totals = result;
    for_channels(totals.columns, [&](auto some) CONVNET_INLINE_LAMBDA {
      constexpr int vectors = decltype(some)::count;
      Vector errors[vectors][Count];
      unrolled<vectors * Count>([&](int k) CONVNET_INLINE_LAMBDA {
        const int v = k / Count;
        errors[v][k % Count] =
            some.fresh(v, some.access.load(gradient + block.to[first + k % Count] + some.at(v)));
      });
      block.for_links([&](Index offset, Index tap) CONVNET_INLINE_LAMBDA {
        float* total = totals.data + tap * totals.stride;
        Vector sums[vectors];
        unrolled<vectors>([&](int v) CONVNET_INLINE_LAMBDA {
          const float* values = input + offset + some.at(v);
          sums[v] = some.access.load(total + some.at(v));
          unrolled<Count>([&](int i) CONVNET_INLINE_LAMBDA {
            sums[v] =
                hn::MulAdd(some.access.load(values + block.from[first + i]), errors[v][i], sums[v]);
          });
        });
        // Where two overlap, the first has the new sums.
        unrolled<vectors>([&](int k) CONVNET_INLINE_LAMBDA {
          some.access.store(sums[vectors - 1 - k], total + some.at(vectors - 1 - k));
        });
      });
    });
  }
};

void depthwise(const Stencil& stencil, Range rows, Matrix to, Matrix from, Matrix weights,
               Write write) {
  for (Index y = rows.begin; y < rows.end; ++y) {
    run_row<Filter>(stencil, y, stencil.down.links[y], to, to, from.data, weights, write);
  }
}

void depthwise_backward_weights(const Stencil& stencil, Range kernel_rows, Matrix result,
                                Matrix input, Matrix gradient) {
  const Range taps = kernel_rows.times(stencil.kernel.width);
  std::fill_n(&result.at(taps.begin, 0), taps.size() * result.columns, 0.0F);
  for (Index y = 0; y < stencil.target().height; ++y) {
    const Stencil::Links all = stencil.down.links[y];
    const Range some = kernel_rows.within(Range{0, all.count}.plus(all.first_tap));
    const Index first = all.first + (some.begin - all.first_tap) * stencil.down.step;
    if (some.empty()) continue;
    run_row<Correlate>(stencil, y, {first, some.begin, some.size()}, gradient, result, input.data,
                       gradient.data);
  }
}

}  // namespace
}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace convnet::engine {

HWY_EXPORT(depthwise);
HWY_EXPORT(depthwise_backward_weights);

void depthwise(const Stencil& stencil, Range rows, Matrix to, Matrix from, Matrix weights,
               Write write) {
  CONVNET_DISPATCH(depthwise)(stencil, rows, to, from, weights, write);
}

void depthwise_backward_weights(const Stencil& stencil, Range kernel_rows, Matrix result,
                                Matrix input, Matrix gradient) {
  CONVNET_DISPATCH(depthwise_backward_weights)(stencil, kernel_rows, result, input, gradient);
}

}  // namespace convnet::engine
#endif
