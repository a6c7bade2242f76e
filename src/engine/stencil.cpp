#include "engine/stencil.h"

#include <map>
#include <numeric>
#include <utility>

#include "engine/matrix.h"

namespace convnet::engine {
namespace {

Stencil::Axis forward_axis(const Layer& layer, int Extent::* axis) {
  const Index dilation = layer.dilation.*axis;
  Stencil::Axis result{.step = dilation};
  for (Index output = 0; output < layer.output.extent().*axis; ++output) {
    const Index origin = output * layer.stride.*axis - layer.padding.*axis;
    const Range taps =
        inside({0, layer.kernel.*axis}, origin, dilation, layer.input.extent().*axis);
    result.links.push_back({origin + taps.begin * dilation, taps.begin, taps.size()});
  }
  return result;
}

/// The same links, listed by input. The outputs that see an input are evenly spaced, and each sees
/// it through an earlier tap than the one before.
Stencil::Axis backward_axis(const Layer& layer, int Extent::* axis) {
  const Stencil::Axis forward = forward_axis(layer, axis);
  const Index common = std::gcd(layer.stride.*axis, layer.dilation.*axis);
  Stencil::Axis result{std::vector<Stencil::Links>(layer.input.extent().*axis),
                       layer.dilation.*axis / common, -(layer.stride.*axis / common)};
  for (Index output = 0; output < std::ssize(forward.links); ++output) {
    const auto [first, first_tap, count] = forward.links[output];
    for (Index i = 0; i < count; ++i) {
      Stencil::Links& links = result.links[first + i * forward.step];
      if (links.count == 0) links = {output, first_tap + i};
      ++links.count;
    }
  }
  return result;
}

Stencil stencil_of(const Layer& layer, decltype(forward_axis) axis_of, Extent source) {
  Stencil stencil{axis_of(layer, &Extent::height), axis_of(layer, &Extent::width), source,
                  layer.kernel};
  std::map<std::pair<Index, Index>, std::vector<Index>> by_taps;
  for (Index x = 0; const Stencil::Links& links : stencil.across.links) {
    by_taps[{links.first_tap, links.count}].push_back(x++);
  }
  for (auto& [taps, columns] : by_taps) stencil.alike_columns.push_back(std::move(columns));
  return stencil;
}

}  // namespace

Stencil forward_stencil(const Layer& layer) {
  return stencil_of(layer, forward_axis, layer.input.extent());
}

Stencil backward_stencil(const Layer& layer) {
  return stencil_of(layer, backward_axis, layer.output.extent());
}

}  // namespace convnet::engine
