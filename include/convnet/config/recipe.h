#pragma once

#include <cstdint>
#include <vector>

#include "convnet/config/arithmetic.h"
#include "convnet/config/optimizer.h"
#include "convnet/config/schedule.h"
#include "convnet/core/names.h"
#include "convnet/core/shape.h"

namespace convnet {

enum class Loss { cross_entropy, mse };
template <>
inline constexpr auto names_of<Loss> = name_list("cross_entropy", "mse");

/// What a warp finds past a picture's edge.
enum class Edges { repeat, reflect };
template <>
inline constexpr auto names_of<Edges> = name_list("repeat", "reflect");

/// What trains the parameters that Muon leaves.
enum class AuxOptimizer { adam, sgd };
template <>
inline constexpr auto names_of<AuxOptimizer> = name_list("adam", "sgd");

constexpr int max_muon_steps = 5;

/// The [augment] section. Each amount is the largest one; a sample draws uniformly up to it, in
/// either direction.
struct Augmentation {
  float translate = 0;  ///< Pixels.
  float rotate = 0;     ///< Degrees.
  float scale = 0;      ///< A fraction: 0.1 is 90% to 110%.
  float shear = 0;      ///< Degrees.
  bool flip = false;    ///< Left to right, half of the time.
  int cutout = 0;       ///< The side of one erased square, in pixels.
  /// With `flip`: a picture is mirrored in every other epoch.
  bool alternate_flips = false;
  /// `translate` draws whole numbers, so that a shift does not blur.
  bool whole_pixels = false;
  Edges edges = Edges::repeat;
  /// Fractions, as in torchvision's ColorJitter.
  float brightness = 0;
  float contrast = 0;
  float saturation = 0;

  bool operator==(const Augmentation&) const = default;
};

/// How the weights are learned, with every default resolved.
struct Recipe {
  Loss loss = Loss::cross_entropy;
  double label_smoothing = 0;

  OptimizerKind optimizer = OptimizerKind::sgd;
  double learning_rate = 0.1;
  /// For SGD and Muon.
  double momentum = 0;
  bool nesterov = false;
  /// Adam's.
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  /// Under Muon, the rate of what Adam trains: biases, batch norm and the last layer.
  double adam_learning_rate = 0.003;
  /// Adds l2 * w to every gradient, like weight_decay in PyTorch's SGD and Adam.
  double l2 = 0;
  /// Multiplies every parameter by 1 - rate * weight_decay each step, like PyTorch's AdamW.
  double weight_decay = 0;
  /// The largest norm of the whole gradient; 0 is no limit.
  double clip = 0;

  Schedule schedule = Schedule::constant;
  /// The share of all steps over which the rate first rises from zero.
  double warmup = 0;
  /// `step` multiplies the rate by `gamma` every `step_epochs` epochs, `exponential` every epoch.
  double gamma = 0.5;
  int step_epochs = 10;
  /// The decay of the weights' moving average, which is then the model; 0 is no average.
  double ema = 0;

  int batch_size = 64;
  int epochs = 5;
  bool shuffle = true;
  std::uint64_t init_seed = 1;
  std::uint64_t order_seed = 1;
  /// Also seeds dropout.
  std::uint64_t augment_seed = 1;

  Augmentation augmentation;
  Precision precision = Precision::f32;

  /// Newton-Schulz steps, 1 to max_muon_steps.
  int muon_steps = max_muon_steps;
  /// Before each step, scales each of Muon's kernels so that its filters' mean squared norm is 1.
  bool muon_normalize = false;
  AuxOptimizer aux_optimizer = AuxOptimizer::adam;
  /// For SGD as `aux_optimizer`.
  double sgd_learning_rate = 0.01;
  double sgd_momentum = 0.9;
  /// Multiplies the rate of biases and batch norm's shifts, and divides their `l2` and
  /// `weight_decay`.
  double bias_rate_factor = 1;
  bool learn_batch_norm_scale = true;

  // These two depend on the data, so a Config's recipe has neither until recipe_for adds them.
  /// One for each class, like `weight` in PyTorch's CrossEntropyLoss; empty is all 1.
  std::vector<double> class_weights;
  /// One for each layer; empty is none. A frozen layer's tensors never change, and it normalises by
  /// its running statistics.
  std::vector<bool> frozen;

  bool operator==(const Recipe&) const = default;
};

}  // namespace convnet
