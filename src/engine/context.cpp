#include "engine/context.h"

#include <utility>

namespace convnet::engine {
namespace {

std::vector<LayerSlices> slices_of(const Architecture& architecture) {
  std::vector<LayerSlices> slices(architecture.layers().size());
  for (const NamedTensor& tensor : named_tensors(architecture)) {
    slices[tensor.layer].*tensor.role = tensor.slice;
  }
  return slices;
}

}  // namespace

Context::Context(Architecture architecture, Strategy strategy)
    : architecture(std::move(architecture)),
      strategy(std::move(strategy)),
      slices(slices_of(this->architecture)),
      pass(this->strategy.batching.images),
      gradient(this->strategy.batching),
      outputs_(this->strategy.layouts.size()),
      gradient_maps_(outputs_.size()) {}

FeatureMap Context::reserve(MapId map) {
  const Shape shape = architecture.shape(map);
  const Layout layout = strategy.layouts[map];
  const Index floats =
      Matrix::capacity(shape.area() * strategy.batching.images, shape.channels, layout.planar);
  return {layout, pass.reserve(floats), shape, {0, shape.channels}};
}

FeatureMap Context::read(MapId map) {
  Output& output = outputs_[map];
  if (output.make && std::exchange(output.made_in_segment, pass.segment()) != pass.segment()) {
    output.values = output.make();
  }
  return output.values;
}

std::optional<GradientTarget> Context::gradient_target(MapId map) {
  if (!strategy.has_gradient[map]) return std::nullopt;
  std::optional<FeatureMap>& values = gradient_maps_[map];
  if (values) return GradientTarget{*values, Write::add};
  return GradientTarget{values.emplace(reserve(map)), Write::assign};
}

void Context::add_whole_batch(Routine routine) {
  pass.add_whole_batch(std::move(routine));
  gradient.add_sums(pass);
}

void Context::bind(Parameters& parameters) {
  parameters_ = &parameters;
  if (strategy.training) gradient.allocate(architecture);
}

}  // namespace convnet::engine
