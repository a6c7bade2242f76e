#include "engine/updates.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "engine/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels/updates.cpp"
#include <hwy/foreach_target.h>

#include "engine/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace convnet::engine::HWY_NAMESPACE {
namespace {

void blend(std::span<float> target, float keep, const float* source, float gain) {
  float* to = target.data();
  for_vectors(std::ssize(target), [=](Index at, auto access) HWY_ATTR {
    access.store(
        hn::MulAdd(access.load(source + at), splat(gain), access.load(to + at) * splat(keep)),
        to + at);
  });
}

/// `formula` takes `gradient * gradient_scale + l2 * weight`, and as many moments as it likes.
template <typename Formula>
HWY_INLINE void descend(const Update& update, const Recipe& recipe, float rate,
                        const Formula formula) {
  constexpr int moments = std::is_invocable_v<Formula, Vector>            ? 0
                          : std::is_invocable_v<Formula, Vector, Vector&> ? 1
                                                                          : 2;
  float* weights = update.weights.data();
  const float* gradient = update.gradient.data();
  const std::array kept{update.first, update.second};
  float* held_back = update.direction;
  const Vector length = splat(held_back != nullptr ? 0 : rate);
  const Vector scale = splat(update.gradient_scale);
  const Vector l2 = splat(recipe.l2);
  const Vector retention = splat(1 - update.rate * recipe.weight_decay);
  for_vectors(std::ssize(update.weights), [&](Index at, auto access) CONVNET_INLINE_LAMBDA {
    const Vector weight = access.load(weights + at);
    Vector direction = hn::MulAdd(weight, l2, access.load(gradient + at) * scale);
    Vector state[2];
    for (int i = 0; i < moments; ++i) state[i] = access.load(kept[i] + at);
    if constexpr (moments == 0) direction = formula(direction);
    if constexpr (moments == 1) direction = formula(direction, state[0]);
    if constexpr (moments == 2) direction = formula(direction, state[0], state[1]);
    for (int i = 0; i < moments; ++i) access.store(state[i], kept[i] + at);
    if (held_back != nullptr) access.store(direction, held_back + at);
    access.store(hn::NegMulAdd(length, direction, weight * retention), weights + at);
  });
}

#define FORMULA(...) [=](__VA_ARGS__) CONVNET_INLINE_LAMBDA
#define CONVNET_OPTIMIZER(name, traits, ...) \
  void name(const Update& update, const Recipe& recipe) __VA_ARGS__
#include "convnet/config/optimizers.def"
#undef CONVNET_OPTIMIZER
#undef FORMULA

void apply_update(const Update& update, const Recipe& recipe) {
  switch (recipe.optimizer) {
#define CONVNET_OPTIMIZER(name, ...) \
  case OptimizerKind::name:          \
    return name(update, recipe);
#include "convnet/config/optimizers.def"
#undef CONVNET_OPTIMIZER
  }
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

HWY_EXPORT(apply_update);
HWY_EXPORT(blend);
HWY_EXPORT(sum_of_squares);

void apply_update(const Update& update, const Recipe& recipe) {
  CONVNET_DISPATCH(apply_update)(update, recipe);
}

void blend(std::span<float> target, float keep, const float* source, float gain) {
  CONVNET_DISPATCH(blend)(target, keep, source, gain);
}

double sum_of_squares(std::span<const float> values) {
  return CONVNET_DISPATCH(sum_of_squares)(values);
}

}  // namespace convnet::engine
#endif
