#include "engine/reference.h"

#include <cmath>
#include <numbers>

namespace convnet::testing {
namespace {

double activated(Activation activation, double x) {
  switch (activation) {
    case Activation::relu:
      return x > 0 ? x : 0;
    case Activation::tanh:
      return std::tanh(x);
    case Activation::leaky_relu:
      return x > 0 ? x : 0.01 * x;
    case Activation::sigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::elu:
      return x > 0 ? x : std::expm1(x);
    case Activation::gelu:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case Activation::silu:
      return x / (1 + std::exp(-x));
    case Activation::linear:
      break;
  }
  return x;
}

// Numerical, so that no derivative is copied from the engine. It looks away from the kink at 0.
double slope_at(Activation activation, double x) {
  const double step = x > 0 ? 1e-8 : -1e-8;
  return (activated(activation, x + step) - activated(activation, x)) / step;
}

/// Calls `body(input index, first weight index, first output index)` for every input value and
/// every place where a kernel meets it. The filters follow one another from those indices on.
template <typename Body>
void for_each_use(const Layer& layer, Index images, Body body) {
  const Shape in = layer.input;
  const Shape out = layer.output;
  for (Index pixel = 0; pixel < images * out.area(); ++pixel) {
    for (Index tap = 0; tap < layer.kernel.area(); ++tap) {
      const Index y = pixel / out.width % out.height * layer.stride.height +
                      tap / layer.kernel.width * layer.dilation.height - layer.padding.height;
      const Index x = pixel % out.width * layer.stride.width +
                      tap % layer.kernel.width * layer.dilation.width - layer.padding.width;
      if (y < 0 || y >= in.height || x < 0 || x >= in.width) continue;
      const Index source = ((pixel / out.area() * in.height + y) * in.width + x) * in.channels;
      for (Index c = 0; c < in.channels; ++c)
        body(source + c, (tap * in.channels + c) * out.channels, pixel * out.channels);
    }
  }
}

}  // namespace

Reference::Reference(const Architecture& architecture, const Parameters& parameters)
    : weights(parameters.all().begin(), parameters.all().end()),
      architecture_(architecture),
      layout_(architecture) {}

void Reference::normalize(Doubles& map, const LayerSlices& slices, bool training,
                          Trace& trace) const {
  const Index channels = slices.scale.size;
  const Index size = std::ssize(map);
  const double count = static_cast<double>(size) / static_cast<double>(channels);
  trace.normalized = map;
  for (Index c = 0; c < channels; ++c) {
    double mean = weights[slices.running_mean.offset + c];
    double variance = weights[slices.running_variance.offset + c];
    if (training) {
      mean = variance = 0;
      for (Index i = c; i < size; i += channels) mean += map[i] / count;
      for (Index i = c; i < size; i += channels)
        variance += (map[i] - mean) * (map[i] - mean) / count;
    }
    trace.inverse_deviation.push_back(1 / std::sqrt(variance + 1e-5));
    for (Index i = c; i < size; i += channels) {
      trace.normalized[i] = (map[i] - mean) * trace.inverse_deviation[c];
      map[i] =
          trace.normalized[i] * weights[slices.scale.offset + c] + weights[slices.shift.offset + c];
    }
  }
}

Doubles Reference::forward(const Doubles& images, bool training) {
  const Index count = std::ssize(images) / architecture_.input().size();
  Doubles map = images;
  traces_.clear();
  for (const Layer& layer : architecture_.layers()) {
    const LayerSlices& slices = layout_.layer(std::ssize(traces_));
    const Index filters = layer.output.channels;
    Trace& trace = traces_.emplace_back(Trace{map});
    map.assign(count * layer.output.size(), 0);
    for_each_use(layer, count,
                 [in = trace.input.data(), w = &weights[slices.weight.offset], out = map.data(),
                  filters](Index input, Index weight, Index output) {
                   for (Index f = 0; f < filters; ++f) out[output + f] += in[input] * w[weight + f];
                 });
    for (Index i = 0; layer.bias && i < std::ssize(map); ++i)
      map[i] += weights[slices.bias.offset + i % filters];
    if (layer.batch_norm) normalize(map, slices, training, trace);
    trace.before_activation = map;
    for (double& value : map) value = activated(layer.activation, value);
  }
  return map;
}

Doubles Reference::backward(Doubles gradient) const {
  Doubles result(weights.size());
  for (Index index = std::ssize(traces_) - 1; index >= 0; --index) {
    const Layer& layer = architecture_.layers()[index];
    const LayerSlices& slices = layout_.layer(index);
    const Trace& trace = traces_[index];
    const Index filters = layer.output.channels;
    const Index size = std::ssize(gradient);
    for (Index i = 0; i < size; ++i)
      gradient[i] *= slope_at(layer.activation, trace.before_activation[i]);
    for (Index c = 0; c < slices.scale.size; ++c) {
      double& of_shift = result[slices.shift.offset + c];
      double& of_scale = result[slices.scale.offset + c];
      for (Index i = c; i < size; i += filters) {
        of_shift += gradient[i];
        of_scale += gradient[i] * trace.normalized[i];
      }
      for (Index i = c; i < size; i += filters) {
        gradient[i] -= (of_shift + of_scale * trace.normalized[i]) * filters / size;
        gradient[i] *= weights[slices.scale.offset + c] * trace.inverse_deviation[c];
      }
    }
    for (Index i = 0; layer.bias && i < size; ++i)
      result[slices.bias.offset + i % filters] += gradient[i];
    Doubles below(trace.input.size());
    for_each_use(layer, size / layer.output.size(),
                 [in = trace.input.data(), w = &weights[slices.weight.offset], dy = gradient.data(),
                  dx = below.data(), dw = &result[slices.weight.offset],
                  filters](Index input, Index weight, Index output) {
                   for (Index f = 0; f < filters; ++f) {
                     dw[weight + f] += in[input] * dy[output + f];
                     dx[input] += w[weight + f] * dy[output + f];
                   }
                 });
    gradient = below;
  }
  return result;
}

}  // namespace convnet::testing
