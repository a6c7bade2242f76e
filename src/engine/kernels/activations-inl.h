// Each activation's value at x, and its slope given x and that value y.

#if defined(CONVNET_ACTIVATIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CONVNET_ACTIVATIONS_INL
#undef CONVNET_ACTIVATIONS_INL
#else
#define CONVNET_ACTIVATIONS_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include "convnet/model/activation.h"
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

// In this operand order a NaN passes through, so that divergence shows in the loss.
HWY_INLINE Vector limited(Vector x, float limit) {
  return hn::Min(splat(limit), hn::Max(splat(-limit), x));
}
HWY_INLINE Vector exponential(Vector x) {
  return hn::IfThenElse(hn::Eq(x, x), hn::Exp(floats, limited(x, 87)), x);
}
HWY_INLINE auto is_positive(Vector x) { return hn::Gt(x, splat(0)); }

struct Linear {
  static constexpr bool slope_needs_x = false;
  static HWY_INLINE Vector value(Vector x) { return x; }
  static HWY_INLINE Vector slope(Vector /*x*/, Vector /*y*/) { return splat(1); }
};

struct Relu {
  static constexpr bool slope_needs_x = false;
  static HWY_INLINE Vector value(Vector x) { return hn::IfThenZeroElse(hn::Lt(x, splat(0)), x); }
  static HWY_INLINE Vector slope(Vector /*x*/, Vector y) {
    return hn::IfThenElseZero(is_positive(y), splat(1));
  }
};

struct LeakyRelu {
  static constexpr bool slope_needs_x = false;
  static HWY_INLINE Vector value(Vector x) { return x * slope(x, x); }
  static HWY_INLINE Vector slope(Vector /*x*/, Vector y) {
    return hn::IfThenElse(is_positive(y), splat(1), splat(0.01F));
  }
};

struct Tanh {
  static constexpr bool slope_needs_x = false;
  // A minimax rational fit on [-8, 8], within 4e-7 relative, in a third of the time of Highway's.
  static HWY_INLINE Vector value(Vector x) {
    x = limited(x, 8);
    const Vector square = x * x;
    return x *
           polynomial(square, 1, 1.344679493e-1F, 3.574312858e-3F, 2.193911652e-5F,
                      1.529245003e-8F) /
           polynomial(square, 1, 4.678012424e-1F, 2.617480204e-2F, 3.415717843e-4F,
                      8.547689965e-7F);
  }
  static HWY_INLINE Vector slope(Vector /*x*/, Vector y) { return hn::NegMulAdd(y, y, splat(1)); }
};

struct Sigmoid {
  static constexpr bool slope_needs_x = false;
  static HWY_INLINE Vector value(Vector x) {
    return splat(1) / (splat(1) + exponential(hn::Neg(x)));
  }
  static HWY_INLINE Vector slope(Vector /*x*/, Vector y) { return hn::NegMulAdd(y, y, y); }
};

struct Elu {
  static constexpr bool slope_needs_x = false;
  static HWY_INLINE Vector value(Vector x) {
    return hn::IfThenElse(hn::Lt(x, splat(0)), hn::Expm1(floats, limited(x, 87)), x);
  }
  static HWY_INLINE Vector slope(Vector /*x*/, Vector y) {
    return hn::IfThenElse(is_positive(y), splat(1), y + splat(1));
  }
};

struct Gelu {
  static constexpr bool slope_needs_x = true;
  static HWY_INLINE Vector bell(Vector x) { return exponential(splat(-0.5F) * x * x); }
  // The normal distribution function: Abramowitz and Stegun 26.2.17, within 7.5e-8.
  static HWY_INLINE Vector below(Vector x, Vector bell_at_x) {
    const Vector t = splat(1) / hn::MulAdd(hn::Abs(x), splat(0.2316419F), splat(1));
    const Vector tail =
        bell_at_x * splat(peak) * t *
        polynomial(t, 0.319381530F, -0.356563782F, 1.781477937F, -1.821255978F, 1.330274429F);
    return hn::IfThenElse(is_positive(x), splat(1) - tail, tail);
  }
  static HWY_INLINE Vector value(Vector x) { return x * below(x, bell(x)); }
  static HWY_INLINE Vector slope(Vector x, Vector /*y*/) {
    const Vector bell_at_x = bell(x);
    return hn::MulAdd(x * splat(peak), bell_at_x, below(x, bell_at_x));
  }
  static constexpr float peak = 0.3989422804F;
};

struct Silu {
  static constexpr bool slope_needs_x = true;
  static HWY_INLINE Vector value(Vector x) { return x * Sigmoid::value(x); }
  static HWY_INLINE Vector slope(Vector x, Vector y) {
    return hn::MulAdd(Sigmoid::value(x), splat(1) - y, y);
  }
};

/// Calls `body` with the formulas of `activation`. The compiler objects if one is missing here.
template <typename Body>
HWY_INLINE void with_formulas(Activation activation, const Body& body) {
  // clang-format off
  switch (activation) {
    case Activation::relu: return body(Relu());
    case Activation::tanh: return body(Tanh());
    case Activation::leaky_relu: return body(LeakyRelu());
    case Activation::sigmoid: return body(Sigmoid());
    case Activation::elu: return body(Elu());
    case Activation::gelu: return body(Gelu());
    case Activation::silu: return body(Silu());
    case Activation::linear: return body(Linear());
  }
  // clang-format on
}

}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
