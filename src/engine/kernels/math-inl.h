// The functions that activations are made of.

#if defined(CONVNET_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONVNET_MATH_INL
#undef CONVNET_MATH_INL
#else
#define CONVNET_MATH_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include "engine/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace convnet::engine::HWY_NAMESPACE {

/// Coefficients from the constant term up.
template <typename... Rest>
HWY_INLINE Vector polynomial(Vector x, float constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(constant);
  } else {
    return hn::MulAdd(polynomial(x, rest...), x, splat(constant));
  }
}

/// A NaN passes through, so that divergence shows in the loss. AVX's Min and Max return their
/// second operand then; other targets' may return either.
HWY_INLINE Vector limited(Vector x, float limit) {
  const Vector within = hn::Min(splat(limit), hn::Max(splat(-limit), x));
  return is_avx ? within : hn::IfThenElse(hn::Eq(x, x), within, x);
}

/// Within 2e-7 relative, up to +-87. It is 2^n e^r, with a minimax polynomial for e^r.
HWY_INLINE Vector exponential(Vector x) {
  x = limited(x, 87);
  // Adding this leaves n + 127, a float's exponent, in the last bits.
  const Vector rounder = splat(0x1.8p23F + 127);
  const Vector rounded = hn::MulAdd(x, splat(1.44269504F), rounder);
  const Vector n = rounded - rounder;
  const Vector r = hn::MulAdd(n, splat(2.12194440e-4F), hn::MulAdd(n, splat(-0.693359375F), x));
  return hn::BitCast(floats, hn::ShiftLeft<23>(hn::BitCast(Words(), rounded))) *
         polynomial(r, 1, 0.999999707F, 0.499991491F, 0.166676365F, 0.0418979877F, 0.00829031783F);
}

HWY_INLINE Vector logistic(Vector x) { return splat(1) / (splat(1) + exponential(hn::Neg(x))); }

/// A minimax rational fit on [-8, 8], within 4e-7 relative, in a third of the time of Highway's.
HWY_INLINE Vector hyperbolic_tangent(Vector x) {
  x = limited(x, 8);
  const Vector square = x * x;
  return x *
         polynomial(square, 1, 1.344679493e-1F, 3.574312858e-3F, 2.193911652e-5F, 1.529245003e-8F) /
         polynomial(square, 1, 4.678012424e-1F, 2.617480204e-2F, 3.415717843e-4F, 8.547689965e-7F);
}

/// The standard normal density is `normal_peak * bell(x)`.
constexpr float normal_peak = 0.3989422804F;
HWY_INLINE Vector bell(Vector x) { return exponential(splat(-0.5F) * x * x); }

/// Its integral: a minimax rational fit on [-5.5, 5.5], within 2e-7. Below that it is exactly 0.
HWY_INLINE Vector normal_distribution(Vector x) {
  const Vector within = limited(x, 5.5);
  const Vector square = within * within;
  const Vector ratio = polynomial(square, 3.989422321e-1F, 3.385198489e-2F, 4.677217454e-3F,
                                  1.688187476e-4F, 6.352052878e-6F, 2.274978428e-8F) /
                       polynomial(square, 1, 2.515202463e-1F, 2.864548564e-2F, 1.884405152e-3F,
                                  7.364520570e-5F, 1.197511551e-6F);
  return hn::IfThenZeroElse(x < splat(-5.5), hn::MulAdd(within, ratio, splat(0.5)));
}

/// The g of y = x g(x), for a g that is a half at 0. Dividing is quicker than working it out again.
HWY_INLINE Vector gate(Vector x, Vector y) {
  return hn::IfThenElse(hn::Abs(x) < splat(1e-20F), splat(0.5), y / x);
}

}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
