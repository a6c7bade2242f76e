#include "model/graph_builder.h"

#include <utility>

#include "config/limits.h"
#include "convnet/model/build.h"
#include "model/operations/operation.h"

namespace convnet {
namespace {

using Axis = int Extent::*;

int padded_side(const Layer& layer, Axis axis) {
  return layer.input.extent().*axis + 2 * layer.padding.*axis + layer.extra_padding.*axis;
}

int output_side(const Layer& layer, Axis axis) {
  const int reach = (layer.kernel.*axis - 1) * layer.dilation.*axis + 1;
  return (padded_side(layer, axis) - reach) / layer.stride.*axis + 1;
}

void check_map(Shape map, std::string_view place) {
  if (map.height <= max_side && map.width <= max_side && map.size() <= max_map_size) return;
  throw InputError("{}: a map of {} is past the limits of {} a side and {} numbers", place,
                   to_string(map), max_side, max_map_size);
}

void check_kernel(const Layer& layer, std::string_view place) {
  const Extent largest = largest_kernel(layer);
  if (layer.kernel.height <= largest.height && layer.kernel.width <= largest.width) return;
  throw ShapeMisfit("{}: a {} kernel{} does not fit its input of {}; the largest that does is {}",
                    place, to_string(layer.kernel),
                    layer.dilation == Extent{1, 1} ? "" : ", dilated,", to_string(layer.input),
                    to_string(largest));
}

}  // namespace

Extent largest_kernel(const Layer& layer) {
  const auto side = [&](Axis axis) {
    return (padded_side(layer, axis) - 1) / layer.dilation.*axis + 1;
  };
  return {side(&Extent::height), side(&Extent::width)};
}

MapId GraphBuilder::append(Layer layer, std::string_view place, std::string_view added) {
  if (last() == max_layers) {
    throw InputError("{}: more than the limit of {} layers, with repeats spelled out", place,
                     max_layers);
  }
  if (layer.from == Layer::previous) layer.from = last();
  layer.input = shape(layer.from);
  check_map(layer.input, place);
  check_kernel(layer, place);
  const OperationRules& rules = rules_of(layer.operation);
  layer.output = {rules.output_channels(layer), output_side(layer, &Extent::height),
                  output_side(layer, &Extent::width)};
  check_map(layer.output, place);
  if (const auto fault = rules.fault(layer)) throw InputError("{}: {}", place, *fault);
  if (layer.add && shape(*layer.add) != layer.output) {
    throw ShapeMisfit(
        "{} gives {}, but {} is {}, and only equal shapes can be added; match the filters, stride "
        "and padding, or add a 1x1 [conv] of that map",
        place, to_string(layer.output), added, to_string(shape(*layer.add)));
  }
  // In floating point first, because the product of four sizes within their limits can overflow.
  const double weights = static_cast<double>(layer.fan_in()) * layer.output.channels;
  if (weights <= max_parameters) parameters_ += parameter_count(layer);
  if (weights > max_parameters || parameters_ > max_parameters) {
    throw InputError("{}: its {:.0f} weights take the network past the limit of {} parameters",
                     place, weights, max_parameters);
  }
  shapes_.push_back(layer.output);
  layers_.push_back(layer);
  return last();
}

Architecture GraphBuilder::finish(std::vector<Origin> origins) && {
  return Architecture(std::move(layers_), std::move(origins));
}

}  // namespace convnet
