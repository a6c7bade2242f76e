#include "predict/heat_map.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "config/limits.h"
#include "convnet/core/error.h"
#include "convnet/model/build.h"
#include "convnet/train/evaluation.h"
#include "convnet/train/scorer.h"
#include "data/plane.h"
#include "eval/probabilities.h"

namespace convnet {

namespace {

/// Heat below this does not show, so its window need not be scored.
constexpr float least_weight = 1.0F / 512;

/// How far apart windows lie if they can share one convolutional pass. With padding they cannot:
/// each would see its surroundings where training saw zeros.
std::optional<Extent> shared_stride(const Architecture& architecture) {
  return has_padding(architecture) ? std::nullopt : sliding_stride(architecture);
}

/// The cells that go through the network as one picture. Tiles bound the memory, and give every
/// thread work.
Extent tile_cells(const Architecture& architecture, const WindowGrid& grid) {
  if (!shared_stride(architecture)) return {1, 1};
  const auto along = [](int cells, int stride) {
    return static_cast<int>(ceil_div(cells, ceil_div(cells, std::max(1, 48 / stride))));
  };
  return {along(grid.cells.height, grid.stride.height), along(grid.cells.width, grid.stride.width)};
}

/// The first cell of each tile that has a cell with some weight.
std::vector<Corner> weighty_tiles(std::span<const float> weights, Extent cells, Extent tile) {
  std::set<std::pair<int, int>> tiles;
  for (Index cell = 0; cell < cells.area(); ++cell) {
    if (weights[cell] < least_weight) continue;
    tiles.emplace(cell / cells.width / tile.height, cell % cells.width / tile.width);
  }
  std::vector<Corner> corners;
  corners.reserve(tiles.size());
  for (const auto& [row, column] : tiles) {
    corners.push_back({row * tile.height, column * tile.width});
  }
  return corners;
}

/// By row, column, class: the probabilities of each cell's window, times the cell's weight.
std::vector<float> grid_heat(const Model& model, const Image& picture, const WindowGrid& grid,
                             std::span<const float> weights, std::uint8_t background, Team& team) {
  const Extent tile = tile_cells(model.architecture, grid);
  const Extent size{grid.window.height + (tile.height - 1) * grid.stride.height,
                    grid.window.width + (tile.width - 1) * grid.stride.width};
  Model wide = model;
  wide.views = {};
  wide.architecture = with_input(model.architecture, size);
  const Shape map = wide.architecture.output();
  const Index classes = map.channels;
  std::vector<float> heat(grid.cells.area() * classes);

  const std::vector<Corner> corners = weighty_tiles(weights, grid.cells, tile);
  const Index batch = std::clamp<Index>(std::ssize(corners), 1, 64);
  Scorer scorer(wide, team, batch);
  for (Index first = 0; first < std::ssize(corners); first += batch) {
    const auto some =
        std::span(corners).subspan(first, std::min(batch, std::ssize(corners) - first));
    std::vector<std::uint8_t> pixels;
    for (const auto [row, column] : some) {
      const Image part = cut_out(picture, {row * grid.stride.height, column * grid.stride.width},
                                 size, background);
      pixels.insert(pixels.end(), part.pixels.begin(), part.pixels.end());
    }
    const std::vector<float> scores = scorer.scores(pixels);
    team.for_each(std::ssize(some), [&](Index index, int /*worker*/) {
      const auto [top, left] = some[index];
      for (Index row = 0; row < std::min(tile.height, grid.cells.height - top); ++row) {
        for (Index column = 0; column < std::min(tile.width, grid.cells.width - left); ++column) {
          const Index cell = (top + row) * grid.cells.width + left + column;
          const Index at = index * map.size() + (row * map.width + column) * classes;
          std::ranges::transform(softmax(std::span(scores).subspan(at, classes)),
                                 &heat[cell * classes],
                                 [&](double it) { return weights[cell] * it; });
        }
      }
    });
  }
  return heat;
}

}  // namespace

HeatMap make_heat_map(const Model& model, const Image& picture, Fitting fitting, Team& team) {
  const Shape input = model.architecture.input();
  const Framing& framing = model.framing;
  HeatMap map{scene_input(picture, model, fitting)};
  const Extent seen = map.seen.picture.shape.extent();
  const Extent stride = shared_stride(model.architecture).value_or(scaled(input.extent(), 0.25));
  map.grid = {
      input.extent(), stride, {seen.height / stride.height + 1, seen.width / stride.width + 1}};
  const Index classes = std::ssize(model.classes);
  if (map.grid.cells.area() * classes > max_map_size) {
    throw InputError(
        "the heat maps of a picture of {} would pass the limit of {} numbers; make it smaller",
        to_string(seen), max_map_size);
  }

  // A margin of half a window lets a figure at the very edge be framed too.
  const std::uint8_t background = framing.has_figures() ? std::lround(framing.background) : 128;
  const Image padded = cut_out(map.seen.picture, {-input.height / 2, -input.width / 2},
                               {seen.height + input.height, seen.width + input.width}, background);
  std::vector<float> hottest = framing_weights(padded, map.grid, framing);
  map.heat = grid_heat(model, padded, map.grid, hottest, background, team);
  for (Index cell = 0; cell < std::ssize(hottest); ++cell) {
    // Among photographs, which have no framing to go by, only a clear winner makes a peak.
    const float weight = hottest[cell];
    const float best = std::ranges::max(std::span(map.heat).subspan(cell * classes, classes));
    hottest[cell] = framing.has_figures() ? weight * (0.8F + 0.2F * best) : best >= 0.9F ? best : 0;
  }

  // The grid rarely falls exactly on a figure, so each peak's window is centred and read again.
  Scorer scorer(model, team, 1);
  for (const Corner peak : find_peaks(hottest, map.grid)) {
    const Corner corner = centre_window(padded, peak, map.grid, framing);
    map.peaks.push_back(
        {corner.column / map.seen.scale, corner.row / map.seen.scale,
         scorer.scores(cut_out(padded, corner, input.extent(), background).pixels)});
  }
  return map;
}

}  // namespace convnet
