#pragma once

#include "convnet/core/names.h"

namespace convnet {

struct OptimizerTraits {
  /// The defaults of the config keys with these names.
  double learning_rate = 0;
  double weight_decay = 0;
  double momentum = 0;
  bool nesterov = false;
  /// How many numbers it keeps for each weight, up to 2.
  int moments = 0;
  /// It keeps none if `momentum` is 0.
  bool only_with_momentum = false;
  /// Its direction for each hidden kernel is orthogonalised, and all else is `aux_optimizer`'s.
  bool hidden_kernels = false;
};

enum class OptimizerKind {
#define CONVNET_OPTIMIZER(name, ...) name,
#include "convnet/config/optimizers.def"
#undef CONVNET_OPTIMIZER
};

template <>
inline constexpr auto names_of<OptimizerKind> = std::to_array<std::string_view>({
#define CONVNET_OPTIMIZER(name, ...) #name,
#include "convnet/config/optimizers.def"
#undef CONVNET_OPTIMIZER
});

constexpr OptimizerTraits traits_of(OptimizerKind kind) {
  constexpr auto all = std::to_array<OptimizerTraits>({
#define CONVNET_OPTIMIZER(name, traits, ...) CONVNET_BRACED traits,
#include "convnet/config/optimizers.def"
#undef CONVNET_OPTIMIZER
  });
  return all.at(static_cast<std::size_t>(kind));
}

}  // namespace convnet
