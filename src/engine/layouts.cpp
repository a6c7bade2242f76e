#include "engine/layouts.h"

#include <algorithm>
#include <numeric>

#include "engine/kernels/targets.h"
#include "engine/strategy.h"

namespace convnet::engine {
namespace {

/// Vectors run along the channels, unless those would leave lanes empty. Then they run along the
/// images, if there are enough of them and the channels do not end up far apart in memory.
bool is_planar(Shape shape, Index images) {
  const int lanes = vector_lanes();
  if (images == 1 || shape.channels % lanes == 0) return false;
  if (shape.channels < lanes) return shape.area() > 1 || images >= lanes;
  return images % 16 == 0 && shape.area() * images <= 32768;
}

/// For each map, the first of those that must be laid out like it.
std::vector<MapId> find_leaders(std::span<const Layer> layers) {
  std::vector<MapId> leaders(layers.size() + 1);
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto tie = [&](MapId one, MapId other) {
    const auto [first, second] = std::minmax({leaders[one], leaders[other]});
    std::ranges::replace(leaders, second, first);
  };
  for (MapId output = 1; const Layer& layer : layers) {
    if (is_channelwise(layer)) tie(output, layer.from);
    if (layer.add) tie(output, *layer.add);
    ++output;
  }
  return leaders;
}

}  // namespace

std::vector<Layout> choose_layouts(const Architecture& architecture, Index images) {
  const std::span layers = architecture.layers();
  const std::vector<MapId> leaders = find_leaders(layers);

  // A map is judged by the narrowest view that any layer takes of it.
  std::vector<Shape> views;
  views.reserve(leaders.size());
  for (MapId map = 0; map < std::ssize(leaders); ++map) views.push_back(architecture.shape(map));
  const auto narrow = [&](MapId map, int channels) {
    views[leaders[map]].channels = std::min(views[leaders[map]].channels, channels);
  };
  for (MapId output = 1; const Layer& layer : layers) {
    const Layer group = one_group_of(layer);
    narrow(layer.from, group.input.channels);
    narrow(output++, group.output.channels);
  }

  std::vector<Layout> layouts;
  layouts.reserve(views.size());
  for (const Shape view : views) layouts.push_back({is_planar(view, images)});
  for (const Layer& layer : layers) {
    // In a planar map, a stencil's vectors have only the images of one pixel to run along.
    if (is_depthwise(layer) || (is_channelwise(layer) && images < vector_lanes())) {
      layouts[leaders[layer.from]].planar = false;
    }
  }
  for (const Layer& layer : layers) {
    Layout& input = layouts[leaders[layer.from]];
    input.packed |= is_flat(layer, input.planar, images);
  }
  for (MapId map = 0; map < std::ssize(leaders); ++map) layouts[map] = layouts[leaders[map]];
  return layouts;
}

}  // namespace convnet::engine
