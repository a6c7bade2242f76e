#include "convnet/engine/updates.h"

#include <cmath>

#include "engine/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/updates.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace convnet::engine::HWY_NAMESPACE {
namespace {

/// Moves the weights against `direction(offset, access, gradient)` at `rate`.
template <typename Direction>
HWY_INLINE void step_along(const Descent& descent, float rate, const Direction& direction) {
  float* weights = descent.weights.data();
  const float* gradient = descent.gradient.data();
  const Vector scale = splat(descent.gradient_scale);
  const Vector l2 = splat(descent.l2);
  const Vector retention = splat(descent.retention);
  for_vectors(std::ssize(descent.weights), [&](Index at, auto access) CONVNET_INLINE_LAMBDA {
    const Vector weight = access.load(weights + at);
    const Vector slope = hn::MulAdd(weight, l2, access.load(gradient + at) * scale);
    access.store(hn::NegMulAdd(splat(rate), direction(at, access, slope), weight * retention),
                 weights + at);
  });
}

void descend_with_momentum(const Descent& descent, Momentum momentum, float* direction) {
  step_along(descent, direction != nullptr ? 0 : descent.rate,
             [=](Index at, auto access, Vector slope) CONVNET_INLINE_LAMBDA {
               if (momentum.velocity != nullptr) {
                 const Vector velocity =
                     hn::MulAdd(access.load(momentum.velocity + at), splat(momentum.decay), slope);
                 access.store(velocity, momentum.velocity + at);
                 slope = momentum.nesterov ? hn::MulAdd(velocity, splat(momentum.decay), slope)
                                           : velocity;
               }
               if (direction != nullptr) access.store(slope, direction + at);
               return slope;
             });
}

void descend_with_adam(const Descent& descent, const AdamMoments& moments) {
  // Both bias corrections move into the rate and epsilon, out of the loop.
  const double deviation_bias = std::sqrt(1 - std::pow(moments.beta2, moments.step));
  const double rate = descent.rate * deviation_bias / (1 - std::pow(moments.beta1, moments.step));
  const Vector epsilon = splat(moments.epsilon * deviation_bias);
  const Vector first_gain = splat(1 - moments.beta1);
  const Vector second_gain = splat(1 - moments.beta2);
  const Vector beta2 = splat(moments.beta2);
  float* firsts = moments.first;
  float* seconds = moments.second;
  step_along(descent, rate, [&](Index at, auto access, Vector slope) CONVNET_INLINE_LAMBDA {
    const Vector before = access.load(firsts + at);
    const Vector first = hn::MulAdd(slope - before, first_gain, before);
    const Vector second = hn::MulAdd(slope * second_gain, slope, access.load(seconds + at) * beta2);
    access.store(first, firsts + at);
    access.store(second, seconds + at);
    return first / (hn::Sqrt(second) + epsilon);
  });
}

void blend(std::span<float> target, float keep, const float* source, float gain) {
  float* to = target.data();
  for_vectors(std::ssize(target), [=](Index at, auto access) HWY_ATTR {
    access.store(
        hn::MulAdd(access.load(source + at), splat(gain), access.load(to + at) * splat(keep)),
        to + at);
  });
}

double sum_of_squares(std::span<const float> values) {
  constexpr Index summed_in_f32 = 512;
  double total = 0;
  for (Index first = 0; first < std::ssize(values); first += summed_in_f32) {
    Vector sum = splat(0);
    for_vectors(HWY_MIN(summed_in_f32, std::ssize(values) - first),
                [&](Index at, auto access) HWY_ATTR {
                  const Vector value = access.load(&values[first + at]);
                  sum += value * value;
                });
    total += sum_of_lanes(sum);
  }
  return total;
}

}  // namespace
}  // namespace convnet::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace convnet::engine {

HWY_EXPORT(descend_with_momentum);
HWY_EXPORT(descend_with_adam);
HWY_EXPORT(blend);
HWY_EXPORT(sum_of_squares);

void descend(const Descent& descent, Momentum momentum, float* direction) {
  HWY_DYNAMIC_DISPATCH(descend_with_momentum)(descent, momentum, direction);
}

void descend(const Descent& descent, const AdamMoments& moments) {
  HWY_DYNAMIC_DISPATCH(descend_with_adam)(descent, moments);
}

void blend(std::span<float> target, float keep, const float* source, float gain) {
  HWY_DYNAMIC_DISPATCH(blend)(target, keep, source, gain);
}

double sum_of_squares(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(sum_of_squares)(values);
}

}  // namespace convnet::engine
#endif
