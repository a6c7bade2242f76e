// Vector loops that every kernel file shares. Highway includes this once for each instruction set.

#if defined(CONVNET_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONVNET_LANES_INL
#undef CONVNET_LANES_INL
#else
#define CONVNET_LANES_INL
#endif

#include <algorithm>
#include <cstdint>
#include <tuple>

#include <hwy/highway.h>

#include "convnet/core/shape.h"

#define CONVNET_INLINE_LAMBDA __attribute__((always_inline)) HWY_ATTR

HWY_BEFORE_NAMESPACE();
namespace convnet::engine::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
using Words = hn::RebindToUnsigned<Floats>;
using Integers = hn::RebindToSigned<Floats>;
constexpr Floats floats;
constexpr Index lanes = hn::MaxLanes(floats);

constexpr bool is_avx = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;

HWY_INLINE Vector splat(float value) { return hn::Set(floats, value); }

/// Memory access to a whole vector.
struct Whole {
  HWY_INLINE Vector load(const float* from) const { return hn::LoadU(floats, from); }
  HWY_INLINE void store(Vector value, float* to) const { hn::StoreU(value, floats, to); }
  /// Rounds to nearest even. Highway's own conversion truncates before version 1.1.
  HWY_INLINE void store(Vector value, std::uint16_t* to) const {
    const Words words;
    const auto bits = hn::BitCast(words, value);
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
    const auto upper = hn::ShiftRight<16>(bits + hn::Set(words, 0x7FFF) + odd);
    const hn::Rebind<std::uint16_t, Floats> halves;
    hn::StoreU(hn::DemoteTo(halves, hn::BitCast(Integers(), upper)), halves, to);
  }
  HWY_INLINE Vector keep(Vector value) const { return value; }
};

/// Stores fewer lanes than the vector has, half of it at a time.
template <typename Tag>
HWY_INLINE void store_first(Tag /*tag*/, hn::Vec<Tag> value, float* to, Index count) {
#if HWY_TARGET != HWY_SCALAR
  constexpr Index width = hn::MaxLanes(Tag()) / 2;
  if constexpr (width > 0) {
    const hn::Half<Tag> half;
    if ((count & width) == 0) return store_first(half, hn::LowerHalf(half, value), to, count);
    hn::StoreU(hn::LowerHalf(half, value), half, to);
    store_first(half, hn::UpperHalf(half, value), to + width, count);
  }
#else
  std::ignore = std::tie(value, to, count);
#endif
}

/// Memory access to fewer lanes than a vector has. The others read as zero, and their memory, which
/// may be another worker's, is not touched. Highway's masked store would not do: before AVX-512 it
/// is slow on AMD processors, and without AVX it writes the whole vector back.
struct Part {
  HWY_INLINE explicit Part(Index count) : mask(hn::FirstN(floats, count)), count(count) {}
  HWY_INLINE Vector load(const float* from) const {
    if constexpr (is_avx) return hn::MaskedLoad(mask, floats, from);
    float values[lanes] = {};
    std::copy_n(from, HWY_MIN(count, lanes), values);
    return Whole().load(values);
  }
  HWY_INLINE void store(Vector value, float* to) const {
    if constexpr (HWY_TARGET == HWY_AVX3) return hn::BlendedStore(value, mask, floats, to);
    store_first(floats, value, to, count);
  }
  HWY_INLINE void store(Vector value, std::uint16_t* to) const {
    std::uint16_t values[lanes];
    Whole().store(value, values);
    std::copy_n(values, HWY_MIN(count, lanes), to);
  }
  HWY_INLINE Vector keep(Vector value) const { return hn::IfThenElseZero(mask, value); }

  hn::Mask<Floats> mask;
  Index count;
};

/// Calls `body(offset, access)` for each vector of `count` floats.
template <typename Body>
HWY_INLINE void for_vectors(Index count, const Body& body) {
  Index at = 0;
  for (; at + lanes <= count; at += lanes) body(at, Whole());
  if (at < count) body(at, Part(count - at));
}

/// The same, for a body that may be repeated without harm: the last vector overlaps the one before,
/// which is quicker than storing part of one.
template <typename Body>
HWY_INLINE void for_overlapping_vectors(Index count, const Body& body) {
  if (count < lanes) return body(0, Part(count));
  for (Index at = 0; at < count; at += lanes) {
    body(at < count - lanes ? at : count - lanes, Whole());
  }
}

/// Calls `body(i)` for each i below a small count, unrolled so that arrays can live in registers.
template <int Count, typename Body>
HWY_INLINE void unrolled(const Body& body) {
#pragma GCC unroll 16
  for (int i = 0; i < Count; ++i) body(i);
}

HWY_INLINE float sum_of_lanes(Vector value) { return hn::GetLane(hn::SumOfLanes(floats, value)); }

}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
