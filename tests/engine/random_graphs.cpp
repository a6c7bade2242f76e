#include "engine/random_graphs.h"

#include <numeric>
#include <optional>

#include "engine/doubles.h"

namespace convnet::testing {
namespace {

class Draw {
 public:
  explicit Draw(Random& random) : random_(random) {}

  bool one_in(int times) { return random_.below(times) == 0; }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(choices.size())];
  }
  Extent extent_of(std::initializer_list<int> choices) {
    return {one_of(choices), one_of(choices)};
  }
  int channels() { return one_of({1, 2, 3, 7, 8, 12, 13, 16, 22, 32}); }
  Shape shape(std::initializer_list<int> sides) {
    return {channels(), one_of(sides), one_of(sides)};
  }

  /// None if the kernel does not fit.
  std::optional<Layer> convolution(Shape input, int filters) {
    const Extent kernel = one_in(6)   ? input.extent()
                          : one_in(6) ? Extent{1, 1}
                                      : extent_of({1, 2, 3, 3, 4, 5, 7});
    const Extent padding = one_in(2) ? Extent{} : extent_of({0, 1, 2, 4});
    const Extent dilation = extent_of({1, 1, 1, 1, 1, 1, 1, 2, 3});
    if ((kernel.height - 1) * dilation.height >= input.height + 2 * padding.height ||
        (kernel.width - 1) * dilation.width >= input.width + 2 * padding.width) {
      return std::nullopt;
    }
    Layer layer =
        layer_on(input, filters, kernel, extent_of({1, 1, 1, 2, 2, 3}), padding, dilation);
    layer.bias = !one_in(4);
    layer.activation = one_of({Activation::tanh, Activation::silu, Activation::linear});
    layer.algorithm = one_of({Algorithm::automatic, Algorithm::direct, Algorithm::winograd});
    return layer;
  }

  /// A layer of any kind, or a convolution that gives `output`, if a few tries find one.
  std::optional<Layer> node(Shape input, std::optional<Shape> output) {
    constexpr auto operations = every<Operation>();
    const Operation operation =
        output || one_in(2) ? Operation::convolution : operations[random_.below(operations.size())];
    const bool convolves = operation == Operation::convolution;
    const int filters = output                    ? output->channels
                        : !convolves || one_in(3) ? input.channels
                                                  : channels();
    for (int attempt = 0; attempt < 300; ++attempt) {
      std::optional<Layer> layer = convolution(input, filters);
      if (!layer || layer->output != output.value_or(layer->output)) continue;
      if (convolves) return grouped_and_normalized(*layer);
      if (layer->dilation != Extent{1, 1} || 2 * layer->padding.height > layer->kernel.height ||
          2 * layer->padding.width > layer->kernel.width) {
        continue;
      }
      Layer plain = layer_on(input, filters, layer->kernel, layer->stride, layer->padding);
      plain.operation = operation;
      plain.bias = false;
      if (one_in(2)) plain.activation = layer->activation;
      plain.batch_norm = plain.output.area() >= 12 && one_in(3);
      return plain;
    }
    return std::nullopt;
  }

 private:
  Layer grouped_and_normalized(Layer layer) {
    const int most = std::gcd(layer.input.channels, layer.output.channels);
    layer.groups = one_of({1, 1, most, std::gcd(most, 2), std::gcd(most, 12)});
    // The variance of a few values can be so small that it magnifies rounding.
    layer.batch_norm = layer.output.area() >= 12 && one_in(3);
    return layer;
  }

  Random& random_;
};

}  // namespace

std::vector<Layer> random_layers(Random& random, int depth) {
  Draw draw(random);
  Shape input = draw.shape({1, 2, 5, 7, 8, 11, 14, 19});
  std::vector<Layer> layers;
  while (std::ssize(layers) < depth) {
    if (const auto layer = draw.convolution(input, draw.channels()))
      input = layers.emplace_back(*layer).output;
  }
  return layers;
}

std::vector<Layer> random_graph(Random& random, int depth) {
  Draw draw(random);
  std::vector shapes{draw.shape({4, 5, 7, 8, 11})};
  std::vector<Layer> layers;
  while (std::ssize(layers) < depth) {
    // The latest map is read or added, so that none is left unused.
    MapId from = std::ssize(layers);
    std::optional<MapId> add;
    if (draw.one_in(2)) add = random.below(shapes.size());
    if (add && draw.one_in(2)) std::swap(from, *add);
    auto layer = draw.node(shapes[from], add ? std::optional(shapes[*add]) : std::nullopt);
    if (!layer) continue;
    layer->from = from;
    layer->add = add;
    shapes.push_back(layers.emplace_back(*layer).output);
  }
  return layers;
}

}  // namespace convnet::testing
