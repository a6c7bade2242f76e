#include "engine/problem.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "engine/network.h"
#include "model/fold.h"

namespace convnet::testing {
namespace {

Doubles normal_values(Random& random, Index count) {
  Doubles values(count);
  for (double& value : values) value = random.normal();
  return values;
}

auto source_of(const Doubles& images) {
  return [&images](Index image, std::span<float> pixels, int /*worker*/) {
    std::copy_n(&images[image * pixels.size()], pixels.size(), pixels.begin());
  };
}

}  // namespace

Problem::Problem(const std::vector<Layer>& layers, Index count, std::uint64_t seed)
    : model{Architecture(layers), Parameters(Architecture(layers))}, count(count), samples(count) {
  std::iota(samples.begin(), samples.end(), 0);
  Random random(seed, Purpose::synthetic);
  Parameters& parameters = model.parameters;
  for (Index index = 0; index < std::ssize(layers); ++index) {
    const LayerSlices& slices = parameters.layer(index);
    for (float& value : parameters[slices.weight])
      value = random.normal() / std::sqrt(layers[index].fan_in());
    for (const Slice slice : {slices.bias, slices.shift, slices.running_mean}) {
      for (float& value : parameters[slice]) value = random.uniform(-0.5, 0.5);
    }
    for (const Slice slice : {slices.scale, slices.running_variance}) {
      for (float& value : parameters[slice]) value = random.uniform(0.5, 1.5);
    }
  }
  images = normal_values(random, count * layers.front().input.size());
  output_gradient = normal_values(random, count * layers.back().output.size());
}

Problem::Result Problem::train(int threads, Index batch_size, std::uint64_t dropout_key) const {
  return train_with(engine::choose_strategy(model.architecture, std::max(batch_size, count),
                                            {.training = true, .frozen = frozen}),
                    threads, dropout_key);
}

engine::Strategy Problem::in_microbatches_of(Index size) const {
  return engine::strategy_for(model.architecture, {ceil_div(count, size), size},
                              {.training = true, .frozen = frozen});
}

Problem::Result Problem::train_with(const engine::Strategy& strategy, int threads,
                                    std::uint64_t dropout_key) const {
  Result result{output_gradient, {}, model.parameters};
  Team team(threads, threads);
  Network network(model.architecture, result.parameters, strategy, team);
  const auto criterion = [&](Index image, std::span<float> scores) {
    std::ranges::copy(scores, &result.outputs[image * scores.size()]);
    std::copy_n(&output_gradient[image * scores.size()], scores.size(), scores.begin());
  };
  // The first pass leaves its values in every buffer, where the second must not use them.
  for (int pass = 0; pass < 2; ++pass) {
    std::ranges::copy(model.parameters.all(), result.parameters.all().begin());
    network.forward_backward(samples, source_of(images), criterion, dropout_key);
    const std::span sum = network.sum_gradient({0, std::ssize(model.parameters.all())});
    result.gradient.assign(sum.begin(), sum.end());
  }
  return result;
}

Doubles Problem::infer(int threads, Index batch_size) const {
  Model folded = fold_batch_norm(model);
  Team team(threads, threads);
  Network network(folded.architecture, folded.parameters, Network::Mode::inference,
                  batch_size > 0 ? batch_size : count, team);
  Doubles outputs(output_gradient.size());
  network.forward(count, source_of(images),
                  [&](Index /*layer*/, Index image, std::span<const float> scores) {
                    std::ranges::copy(scores, &outputs[image * scores.size()]);
                  });
  return outputs;
}

double Problem::error_of(const Result& result) const {
  Reference reference(model.architecture, model.parameters, frozen);
  double worst = relative_error(result.outputs, reference.forward(images, true));
  const Doubles expected = reference.backward(output_gradient);
  for (Index index = 0; index < model.parameters.layer_count(); ++index) {
    // The small tensors go with the weights: alone, their sums can cancel to nothing but rounding.
    const LayerSlices& slices = model.parameters.layer(index);
    const auto part = [&](const Doubles& all) {
      Doubles values;
      for (const Slice slice : {slices.weight, slices.bias, slices.scale, slices.shift})
        values.insert(values.end(), all.begin() + slice.offset,
                      all.begin() + slice.offset + slice.size);
      return values;
    };
    worst = worse_of(worst, relative_error(part(result.gradient), part(expected)));
  }
  return worst;
}

std::string Problem::description() const {
  std::string text = fmt::format("{} images of {}", count, to_string(model.architecture.input()));
  for (const Layer& layer : model.architecture.layers()) {
    text += fmt::format(
        "\n  {} of map {}: kernel {} stride {} padding {} dilation {} groups {} algorithm {} "
        "batch norm {} add {} {} -> {}",
        to_string(layer.operation), layer.from, to_string(layer.kernel), to_string(layer.stride),
        to_string(layer.padding), to_string(layer.dilation), layer.groups,
        to_string(layer.algorithm), layer.batch_norm, layer.add.value_or(-1),
        to_string(layer.activation), to_string(layer.output));
  }
  return text;
}

}  // namespace convnet::testing
