#pragma once

#include <array>
#include <string_view>

// How configs and model files spell each enumeration, in the order of its values.
namespace convnet {

inline constexpr auto activation_names = std::to_array<std::string_view>(
    {"relu", "tanh", "leaky_relu", "sigmoid", "elu", "gelu", "silu", "linear"});
inline constexpr auto algorithm_names =
    std::to_array<std::string_view>({"auto", "direct", "winograd"});
inline constexpr auto init_names = std::to_array<std::string_view>(
    {"auto", "he", "xavier", "lecun", "orthogonal", "uniform", "normal"});
inline constexpr auto loss_names = std::to_array<std::string_view>({"cross_entropy", "mse"});
inline constexpr auto monitor_names = std::to_array<std::string_view>({"accuracy", "loss"});
inline constexpr auto normalize_names =
    std::to_array<std::string_view>({"unit", "standard", "symmetric"});
inline constexpr auto optimizer_names =
    std::to_array<std::string_view>({"sgd", "adam", "adamw", "muon"});
inline constexpr auto precision_names = std::to_array<std::string_view>({"f32", "bf16"});
inline constexpr auto schedule_names =
    std::to_array<std::string_view>({"constant", "linear", "cosine", "step", "exponential"});

}  // namespace convnet
