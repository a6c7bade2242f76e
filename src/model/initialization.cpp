#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "convnet/model/build.h"
#include "core/random.h"

namespace convnet {
namespace {

Init resolved_init(Init init, Activation activation) {
  if (init != Init::automatic) return init;
  return traits_of(activation).rectifies ? Init::he : Init::lecun;
}

/// The deviation of a normal draw or the bound of a uniform one, before the gain.
double init_scale(Init init, const Layer& layer, bool is_dense) {
  const auto fan_in = static_cast<double>(layer.fan_in());
  // PyTorch's fan-out: that of nn.Linear for a dense layer, else that of nn.Conv2d.
  const auto fan_out =
      static_cast<double>(layer.output.channels * (is_dense ? 1 : layer.kernel.area()));
  switch (init) {
    case Init::he:
      return std::sqrt(2 / fan_in);
    case Init::lecun:
    case Init::identity:
    case Init::whiten:
      return std::sqrt(1 / fan_in);
    case Init::xavier:
      return std::sqrt(6 / (fan_in + fan_out));
    default:
      return 1;
  }
}

/// Makes the rows or the columns of a fan_in x filters matrix orthonormal, whichever are fewer.
/// On normal draws, Gram-Schmidt gives the distribution of PyTorch's sign-corrected QR.
void orthonormalize(std::span<float> matrix, Index filters, Team& team) {
  const Index fan_in = std::ssize(matrix) / filters;
  const Index count = std::min(fan_in, filters);
  const Index length = std::max(fan_in, filters);
  const auto place = [&](Index i) {
    return filters < fan_in ? i % length * filters + i / length : i;
  };
  std::vector<double> vectors(matrix.size());
  for (Index i = 0; i < std::ssize(matrix); ++i) vectors[i] = matrix[place(i)];
  for (Index done = 0; done < count; ++done) {
    double* unit = &vectors[done * length];
    const double norm = std::sqrt(std::transform_reduce(unit, unit + length, unit, 0.0));
    for (Index i = 0; i < length; ++i) unit[i] /= norm;
    team.for_each(count - done - 1, [&](Index later, int /*worker*/) {
      double* other = unit + (later + 1) * length;
      const double overlap = std::transform_reduce(unit, unit + length, other, 0.0);
      for (Index i = 0; i < length; ++i) other[i] -= overlap * unit[i];
    });
  }
  for (Index i = 0; i < std::ssize(matrix); ++i) matrix[place(i)] = static_cast<float>(vectors[i]);
}

/// As PyTorch's dirac_, but the filters that have no channel to pass on are left as they are.
void pass_channels_through(const Layer& layer, std::span<float> weights, float gain) {
  const Index filters = layer.output.channels;
  const Index channels = layer.input.channels / layer.groups;
  const Index centre = layer.kernel.height / 2 * layer.kernel.width + layer.kernel.width / 2;
  for (Index filter = 0; filter < filters; ++filter) {
    const Index channel = filter % (filters / layer.groups);
    if (channel >= channels) continue;
    for (Index row = 0; row < layer.fan_in(); ++row) {
      weights[row * filters + filter] = row == centre * channels + channel ? gain : 0;
    }
  }
}

void draw_weights(std::span<float> weights, bool uniform, std::uint64_t seed, Index layer,
                  Team& team) {
  // Each block has a stream of its own, so that any thread can draw it. Another size would change
  // the weights that every seed gives.
  constexpr Index block = 4096;
  team.for_each(ceil_div(std::ssize(weights), block), [&](Index index, int /*worker*/) {
    Random random(seed, Purpose::weights, layer, index);
    const Index end = std::min((index + 1) * block, std::ssize(weights));
    for (Index i = index * block; i < end; ++i) {
      weights[i] = uniform ? random.uniform(-1, 1) : random.normal();
    }
  });
}

}  // namespace

Parameters initial_parameters(const Config& config, const Architecture& architecture, Team& team) {
  const std::span origins = architecture.origins();
  const Index sections =
      origins.empty() ? std::ssize(architecture.layers()) : origins.back().section + 1;
  if (sections != std::ssize(config.layers)) {
    throw std::invalid_argument("the architecture was not built from this config");
  }
  Parameters parameters(architecture);
  team.hold([&] {
    // Pooling takes no stream, so adding some leaves the other layers' draws as they were.
    for (Index stream = 0; const Index i : architecture.weighted_layers()) {
      const LayerConfig& settings = config.layers[origins.empty() ? i : origins[i].section];
      const Layer& layer = architecture.layers()[i];
      const std::span<float> weights = parameters[parameters.layer(i).weight];
      const Init init = resolved_init(settings.init, layer.activation);
      const bool uniform = init == Init::xavier || init == Init::uniform || init == Init::identity;
      draw_weights(weights, uniform, config.recipe.init_seed, stream++, team);
      if (init == Init::orthogonal) orthonormalize(weights, layer.output.channels, team);
      const bool is_dense = settings.kind == LayerKind::conv && !settings.size;
      const double scale = settings.init_gain * init_scale(init, layer, is_dense);
      for (float& weight : weights) weight = static_cast<float>(weight * scale);
      if (init == Init::identity) {
        pass_channels_through(layer, weights, static_cast<float>(settings.init_gain));
      }
    }
  });
  for (Index i = 0; i < parameters.layer_count(); ++i) {
    std::ranges::fill(parameters[parameters.layer(i).scale], 1.0F);
    std::ranges::fill(parameters[parameters.layer(i).running_variance], 1.0F);
  }
  return parameters;
}

}  // namespace convnet
