#include "engine/kernels/channels.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/channels.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace convnet::engine::HWY_NAMESPACE {
namespace {

// A strip is a run of vectors whose lanes keep their channels, so per-channel numbers stay in
// registers. It is short enough to stay in cache and to be summed in f32.

constexpr int group = 3;

/// Calls `finish(place, access, work(place, access))` at `count` places. An activation is a long
/// chain of dependent steps, so a few are worked out together, before any result is stored.
template <typename Access, typename Work, typename Finish>
HWY_INLINE void in_groups(Index place, Index step, Index count, Access access, const Work& work,
                          const Finish& finish) {
  for (; count >= group; count -= group, place += group * step) {
    Vector values[group];
    unrolled<group>([&](int i)
                        CONVNET_INLINE_LAMBDA { values[i] = work(place + i * step, access); });
    unrolled<group>([&](int i)
                        CONVNET_INLINE_LAMBDA { finish(place + i * step, access, values[i]); });
  }
  for (; count > 0; --count, place += step) finish(place, access, work(place, access));
}

/// Part of one column of a column-major matrix.
struct ColumnStrip {
  HWY_INLINE Vector parameter(const float* values, float absent) const {
    return splat(values != nullptr ? values[channel] : absent);
  }
  template <typename Work, typename Finish>
  HWY_INLINE void for_each(const Work& work, const Finish& finish) const {
    in_groups(start, lanes, length / lanes, Whole(), work, finish);
    if (length % lanes == 0) return;
    const Index last = start + length / lanes * lanes;
    finish(last, Part(length % lanes), work(last, Part(length % lanes)));
  }
  HWY_INLINE void add_to(double* totals, Vector sum) const { totals[channel] += sum_of_lanes(sum); }

  Index channel, start, length;
};

/// A vector's worth of each line of a row-major matrix, in some lines. A line is one or more rows.
template <typename Access>
struct RowStrip {
  template <typename Body>
  HWY_INLINE void for_lanes(const Body& body) const {
    for (Index lane = 0, channel = offset % channels; lane < width; ++lane) {
      body(lane, channel);
      if (++channel == channels) channel = 0;
    }
  }
  HWY_INLINE Vector parameter(const float* values, float absent) const {
    if (values == nullptr) return splat(absent);
    if (offset + width <= channels) return access.load(values + offset);
    std::array<float, lanes> wrapped{};
    for_lanes([&](Index lane, Index channel) { wrapped[lane] = values[channel]; });
    return Whole().load(wrapped.data());
  }
  template <typename Work, typename Finish>
  HWY_INLINE void for_each(const Work& work, const Finish& finish) const {
    in_groups(lines.begin * stride + start + offset, stride, lines.size(), access, work, finish);
  }
  HWY_INLINE void add_to(double* totals, Vector sum) const {
    std::array<float, lanes> parts;
    Whole().store(sum, parts.data());
    if (width == lanes && offset + lanes <= channels) {
      for (Index lane = 0; lane < lanes; ++lane) totals[offset + lane] += parts[lane];
      return;
    }
    for_lanes([&](Index lane, Index channel) { totals[channel] += parts[lane]; });
  }

  Access access;
  Index channels, start, offset, width, stride;
  Range lines;
};

template <typename Body>
HWY_INLINE void for_strips(Matrix matrix, const Body& body) {
  if (matrix.column_major) {
    constexpr Index longest = 4096;
    for (Index channel = 0; channel < matrix.columns; ++channel) {
      for (Index row = 0; row < matrix.rows; row += longest) {
        body(ColumnStrip{channel, channel * matrix.stride + row,
                         HWY_MIN(longest, matrix.rows - row)});
      }
    }
    return;
  }
  // Dense rows are taken several to a line, so that they fill whole vectors. The rest go singly.
  const Index together =
      matrix.stride == matrix.columns ? lanes / std::gcd(matrix.columns, lanes) : 1;
  Index row = 0;
  for (Index rows = together; row < matrix.rows; rows = 1) {
    const Index stride = rows * matrix.stride;
    const Index length = rows * matrix.columns;
    const Index lines = (matrix.rows - row) / rows;
    const Index longest = group * std::clamp<Index>(4096 / group / stride, 6, 20);
    for (Index line = 0; line < lines; line += longest) {
      for_vectors(length, [&](Index offset, auto access) CONVNET_INLINE_LAMBDA {
        body(RowStrip<decltype(access)>{access,
                                        matrix.columns,
                                        row * matrix.stride,
                                        offset,
                                        HWY_MIN(lanes, length - offset),
                                        stride,
                                        {line, HWY_MIN(line + longest, lines)}});
      });
    }
    row += lines * rows;
  }
}

template <Activation>
struct Formulas;

#define CONVNET_ACTIVATION(name, traits, value_at_x, slope_at_x)                           \
  template <>                                                                              \
  struct Formulas<Activation::name> {                                                      \
    static HWY_INLINE Vector value(Vector x) { return value_at_x; }                        \
    static HWY_INLINE Vector slope([[maybe_unused]] Vector x, [[maybe_unused]] Vector y) { \
      return slope_at_x;                                                                   \
    }                                                                                      \
  };
#include "convnet/config/activations.def"
#undef CONVNET_ACTIVATION

template <typename Body>
HWY_INLINE void with_formulas(Activation activation, const Body& body) {
  switch (activation) {
#define CONVNET_ACTIVATION(name, ...) \
  case Activation::name:              \
    return body(Formulas<Activation::name>());
#include "convnet/config/activations.def"
#undef CONVNET_ACTIVATION
  }
}

template <typename Access>
HWY_INLINE Vector plus_any(Vector x, const float* added, Index at, Access access) {
  return added != nullptr ? x + access.load(added + at) : x;
}

HWY_INLINE auto storing(float* to) {
  return [to](Index at, auto access, Vector value)
             CONVNET_INLINE_LAMBDA { access.store(value, to + at); };
}

void activate(Activation activation, Affine affine, Matrix z, float* y) {
  const float* from = z.data;
  with_formulas(activation, [=](auto formulas) HWY_ATTR {
    for_strips(z, [=](auto strip) CONVNET_INLINE_LAMBDA {
      const Vector scale = strip.parameter(affine.scale, 1);
      const Vector shift = strip.parameter(affine.shift, 0);
      strip.for_each(
          [&](Index at, auto access) CONVNET_INLINE_LAMBDA {
            const Vector x = hn::MulAdd(access.load(from + at), scale, shift);
            return formulas.value(plus_any(x, affine.added, at, access));
          },
          storing(y));
    });
  });
}

void activate_backward(Activation activation, Affine affine, const float* z, const float* y,
                       Matrix gradient, GradientSums results) {
  float* values = gradient.data;
  // What stands in for a missing input is read, but has no effect.
  const float* input = z != nullptr ? z : values;
  const bool with_moments = results.centre != nullptr;
  std::fill_n(results.sums, gradient.columns, 0);
  if (with_moments) std::fill_n(results.moments, gradient.columns, 0);
  with_formulas(activation, [=](auto formulas) HWY_ATTR {
    for_strips(gradient, [=](auto strip) CONVNET_INLINE_LAMBDA {
      const Vector scale = strip.parameter(affine.scale, 1);
      const Vector shift = strip.parameter(affine.shift, 0);
      const Vector centre = strip.parameter(results.centre, 0);
      Vector sum = splat(0);
      Vector moment = splat(0);
      strip.for_each(
          [&](Index at, auto access) CONVNET_INLINE_LAMBDA {
            const Vector x = plus_any(hn::MulAdd(access.load(input + at), scale, shift),
                                      affine.added, at, access);
            const Vector after = y != nullptr ? access.load(y + at) : x;
            return access.load(values + at) * formulas.slope(x, after);
          },
          [&](Index at, auto access, Vector value) CONVNET_INLINE_LAMBDA {
            sum += value;
            moment += value * (access.load(input + at) - centre);
            access.store(value, values + at);
          });
      strip.add_to(results.sums, sum);
      if (with_moments) strip.add_to(results.moments, moment);
    });
  });
}

void centred_sums(Matrix z, const float* centre, double* sums, double* squares) {
  std::fill_n(sums, z.columns, 0);
  std::fill_n(squares, z.columns, 0);
  for_strips(z, [=](auto strip) CONVNET_INLINE_LAMBDA {
    const Vector middle = strip.parameter(centre, 0);
    Vector sum = splat(0);
    Vector square = splat(0);
    strip.for_each(
        [&](Index at, auto access)
            CONVNET_INLINE_LAMBDA { return access.keep(access.load(z.data + at) - middle); },
        [&](Index, auto, Vector value) CONVNET_INLINE_LAMBDA {
          sum += value;
          square += value * value;
        });
    strip.add_to(sums, sum);
    strip.add_to(squares, square);
  });
}

void batch_norm_backward(Matrix gradient, const float* gain, const float* z, const float* centre,
                         Affine affine) {
  float* values = gradient.data;
  for_strips(gradient, [=](auto strip) CONVNET_INLINE_LAMBDA {
    const Vector factor = strip.parameter(gain, 1);
    const Vector middle = strip.parameter(centre, 0);
    const Vector scale = strip.parameter(affine.scale, 1);
    const Vector shift = strip.parameter(affine.shift, 0);
    strip.for_each(
        [&](Index at, auto access) CONVNET_INLINE_LAMBDA {
          const Vector correction = hn::MulAdd(access.load(z + at) - middle, scale, shift);
          return hn::MulAdd(access.load(values + at), factor, correction);
        },
        storing(values));
  });
}

// Philox gives the keys. For each element it would cost more than a small convolution, so two keyed
// rounds of MurmurHash3's finaliser spread them over the units.
void drop_out(const DropoutMask& mask, Matrix from, float* to) {
  const Words words;
  const auto threshold = hn::Set(words, static_cast<std::uint32_t>(double{mask.share} * 0x1p32));
  const Vector gain = splat(1 / (1 - mask.share));
  const auto mixed = [](auto bits, auto key) CONVNET_INLINE_LAMBDA {
    bits = hn::Xor(bits, key);
    bits = hn::Xor(bits, hn::ShiftRight<16>(bits)) * hn::Set(Words(), 0x85EBCA6BU);
    return hn::Xor(bits, hn::ShiftRight<13>(bits)) * hn::Set(Words(), 0xC2B2AE35U);
  };
  const auto apply = [&](Index place, auto units, auto low, auto high,
                         auto access) CONVNET_INLINE_LAMBDA {
    const auto dropped = hn::RebindMask(floats, hn::Lt(mixed(mixed(units, low), high), threshold));
    access.store(hn::IfThenZeroElse(dropped, access.load(from.data + place) * gain), to + place);
  };
  const auto unit = [&](Index row, Index channel) {
    return static_cast<std::uint32_t>(mask.first_unit + row / mask.images * from.columns + channel);
  };
  const std::uint32_t* low = mask.keys[0];
  const std::uint32_t* high = mask.keys[1];
  for (Index line = 0; line < from.lines(); ++line) {
    const Index start = line * from.stride;
    if (!from.column_major) {
      const Index image = line % mask.images;
      for_vectors(from.columns, [&](Index channel, auto access) CONVNET_INLINE_LAMBDA {
        apply(start + channel, hn::Iota(words, unit(line, channel)), hn::Set(words, low[image]),
              hn::Set(words, high[image]), access);
      });
      continue;
    }
    for (Index row = 0; row < from.rows; row += mask.images) {
      for_vectors(mask.images, [&](Index image, auto access) CONVNET_INLINE_LAMBDA {
        apply(start + row + image, hn::Set(words, unit(row, line)), hn::LoadU(words, low + image),
              hn::LoadU(words, high + image), access);
      });
    }
  }
}

}  // namespace
}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace convnet::engine {

HWY_EXPORT(activate);
HWY_EXPORT(activate_backward);
HWY_EXPORT(centred_sums);
HWY_EXPORT(batch_norm_backward);
HWY_EXPORT(drop_out);

void activate(Activation activation, Affine affine, Matrix z, float* y) {
  CONVNET_DISPATCH(activate)(activation, affine, z, y);
}

void activate_backward(Activation activation, Affine affine, const float* z, const float* y,
                       Matrix gradient, GradientSums results) {
  CONVNET_DISPATCH(activate_backward)(activation, affine, z, y, gradient, results);
}

void centred_sums(Matrix z, const float* centre, double* sums, double* squares) {
  CONVNET_DISPATCH(centred_sums)(z, centre, sums, squares);
}

void batch_norm_backward(Matrix gradient, const float* gain, const float* z, const float* centre,
                         Affine affine) {
  CONVNET_DISPATCH(batch_norm_backward)(gradient, gain, z, centre, affine);
}

void drop_out(const DropoutMask& mask, Matrix from, float* to) {
  CONVNET_DISPATCH(drop_out)(mask, from, to);
}

}  // namespace convnet::engine
#endif
