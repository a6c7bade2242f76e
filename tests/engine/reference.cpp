#include "engine/reference.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace convnet::testing {
namespace {

// Numerical, so that no derivative is copied from the engine. It looks away from the kink at 0.
double slope_at(Activation activation, double x) {
  const double step = x > 0 ? 1e-8 : -1e-8;
  return (activated(activation, x + step) - activated(activation, x)) / step;
}

/// Calls `body(input, weight, output)` with the indices of every product of a convolution.
template <typename Body>
void for_each_product(const Layer& layer, Index images, Body body) {
  const Index channels = layer.input.channels / layer.groups;
  const Index filters = layer.output.channels / layer.groups;
  for_each_link(layer, images, [&](Index source, Index tap, Index pixel) {
    for (Index c = 0; c < layer.input.channels; ++c) {
      const Index weights = (tap * channels + c % channels) * layer.output.channels;
      const Index first = c / channels * filters;
      for (Index f = first; f < first + filters; ++f)
        body(source * layer.input.channels + c, weights + f, pixel * layer.output.channels + f);
    }
  });
}

/// Calls `body(input, output)` with the indices of every value in a pooling window.
template <typename Body>
void for_each_pooled(const Layer& layer, Index images, Body body) {
  const Index channels = layer.input.channels;
  for_each_link(layer, images, [&](Index source, Index /*tap*/, Index pixel) {
    for (Index c = 0; c < channels; ++c) body(source * channels + c, pixel * channels + c);
  });
}

}  // namespace

Reference::Reference(const Architecture& architecture, const Parameters& parameters,
                     std::vector<bool> frozen)
    : weights(parameters.all().begin(), parameters.all().end()),
      architecture_(architecture),
      layout_(architecture),
      frozen_(std::move(frozen)) {
  frozen_.resize(architecture.layers().size());
}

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

Doubles Reference::operate(Index index, Index images, Trace& trace) {
  const Layer& layer = architecture_.layers()[index];
  const double* in = maps_[layer.from].data();
  const double* w = weights.data() + layout_.layer(index).weight.offset;
  Doubles out(images * layer.output.size());
  switch (layer.operation) {
    case Operation::convolution:
      for_each_product(layer, images, [&](Index i, Index k, Index o) { out[o] += in[i] * w[k]; });
      break;
    case Operation::average_pooling:
      for_each_pooled(layer, images,
                      [&](Index i, Index o) { out[o] += in[i] / layer.kernel.area(); });
      break;
    case Operation::max_pooling:
      trace.winners.assign(out.size(), -1);
      for_each_pooled(layer, images, [&](Index i, Index o) {
        if (trace.winners[o] < 0 || in[i] > out[o]) out[o] = in[trace.winners[o] = i];
      });
      for_each_pooled(layer, images, [&](Index i, Index o) {
        if (i != trace.winners[o]) closest_call = std::min(closest_call, out[o] - in[i]);
      });
  }
  return out;
}

void Reference::operate_backward(Index index, const Doubles& gradient, Doubles& below,
                                 Doubles& result) const {
  const Layer& layer = architecture_.layers()[index];
  const Index images = std::ssize(gradient) / layer.output.size();
  const Index first = layout_.layer(index).weight.offset;
  switch (layer.operation) {
    case Operation::convolution:
      return for_each_product(layer, images,
                              [&, in = maps_[layer.from].data()](Index i, Index k, Index o) {
                                result[first + k] += in[i] * gradient[o];
                                below[i] += weights[first + k] * gradient[o];
                              });
    case Operation::average_pooling:
      return for_each_pooled(
          layer, images, [&](Index i, Index o) { below[i] += gradient[o] / layer.kernel.area(); });
    case Operation::max_pooling:
      for (Index o = 0; o < std::ssize(gradient); ++o)
        below[traces_[index].winners[o]] += gradient[o];
  }
}

Doubles Reference::forward(const Doubles& images, bool training) {
  const Index count = std::ssize(images) / architecture_.input().size();
  maps_ = {images};
  traces_.clear();
  closest_call = std::numeric_limits<double>::infinity();
  for (const Layer& layer : architecture_.layers()) {
    const Index index = std::ssize(traces_);
    const LayerSlices& slices = layout_.layer(index);
    Trace& trace = traces_.emplace_back();
    Doubles map = operate(index, count, trace);
    for (Index i = 0; layer.bias && i < std::ssize(map); ++i)
      map[i] += weights[slices.bias.offset + i % layer.output.channels];
    if (layer.batch_norm) normalize(map, slices, training && !frozen_[index], trace);
    for (Index i = 0; layer.add && i < std::ssize(map); ++i) map[i] += maps_[*layer.add][i];
    trace.before_activation = map;
    for (double& value : map) value = activated(layer.activation, value);
    maps_.push_back(map);
  }
  return maps_.back();
}

Doubles Reference::backward(const Doubles& of_output) const {
  Doubles result(weights.size());
  std::vector<Doubles> gradients(maps_.size());
  for (std::size_t map = 0; map < maps_.size(); ++map) gradients[map].resize(maps_[map].size());
  gradients.back() = of_output;
  for (Index index = std::ssize(traces_) - 1; index >= 0; --index) {
    const Layer& layer = architecture_.layers()[index];
    const LayerSlices& slices = layout_.layer(index);
    const Trace& trace = traces_[index];
    Doubles& gradient = gradients[index + 1];
    const Index filters = layer.output.channels;
    const Index size = std::ssize(gradient);
    for (Index i = 0; i < size; ++i)
      gradient[i] *= slope_at(layer.activation, trace.before_activation[i]);
    for (Index i = 0; layer.add && i < size; ++i) gradients[*layer.add][i] += gradient[i];
    for (Index c = 0; c < slices.scale.size; ++c) {
      double& of_shift = result[slices.shift.offset + c];
      double& of_scale = result[slices.scale.offset + c];
      for (Index i = c; i < size; i += filters) {
        of_shift += gradient[i];
        of_scale += gradient[i] * trace.normalized[i];
      }
      for (Index i = c; i < size; i += filters) {
        if (!frozen_[index])
          gradient[i] -= (of_shift + of_scale * trace.normalized[i]) * filters / size;
        gradient[i] *= weights[slices.scale.offset + c] * trace.inverse_deviation[c];
      }
    }
    for (Index i = 0; layer.bias && i < size; ++i)
      result[slices.bias.offset + i % filters] += gradient[i];
    operate_backward(index, gradient, gradients[layer.from], result);
    if (!frozen_[index]) continue;
    for (const Slice slice : {slices.weight, slices.bias, slices.scale, slices.shift})
      std::fill_n(result.begin() + slice.offset, slice.size, 0.0);
  }
  return result;
}

}  // namespace convnet::testing
