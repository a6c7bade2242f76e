#pragma once

namespace convnet {

/// As PyTorch defines them with its defaults: leaky slope 0.01, ELU alpha 1, GELU by erf.
enum class Activation { relu, tanh, leaky_relu, sigmoid, elu, gelu, silu, linear };

}  // namespace convnet
