#include "engine/muon.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "engine/kernels/copy.h"
#include "engine/matmul.h"
#include "engine/updates.h"

namespace convnet::engine {
namespace {

/// A Newton-Schulz step is X <- X p(X'X). These are Muon's coefficients of p, from the constant up.
constexpr std::array newton_schulz{3.4445, -4.775, 2.0315};

/// Thinner tiles skip more of the upper triangle, but GEMM packs its right operand for each.
constexpr Index muon_tile_rows = 64;
constexpr Index muon_tile_columns = 256;
constexpr Index muon_band_rows = 256;

Index square_floats(const Muon::Kernel& kernel) {
  const Index side = std::min(kernel.fan_in, kernel.filters);
  return staggered(side * side);
}

std::vector<Range> ranges_of_at_most(Index longest, Index total) {
  const Partition partition(total, ceil_div(total, longest), 16);
  std::vector<Range> ranges(partition.parts());
  for (Index part = 0; part < partition.parts(); ++part) ranges[part] = partition[part];
  return ranges;
}

/// Of a matrix with no gaps between its rows.
std::span<float> entries_in(Matrix matrix) {
  return {matrix.data, matrix.data + matrix.rows * matrix.columns};
}

void blend_rows(Matrix target, double keep, Matrix source, double gain) {
  for (Index row = 0; row < target.rows; ++row) {
    blend(std::span(&target.at(row, 0), target.columns), static_cast<float>(keep),
          &source.at(row, 0), static_cast<float>(gain));
  }
}

}  // namespace

Muon::Muon(std::span<const Kernel> kernels, int steps, bool normalize)
    : steps_(steps), normalize_(normalize), layers_(kernels.size()) {
  if (steps < 1 || steps > max_muon_steps) {
    throw std::invalid_argument("muon_steps is out of range");
  }
  for (Index index = 0; index < std::ssize(kernels); ++index) {
    Workspace& layer = layers_[index];
    static_cast<Kernel&>(layer) = kernels[index];
    const Index side = std::min(layer.fan_in, layer.filters);
    layer.direction.resize(layer.fan_in * layer.filters);
    layer.squares.resize(4 * square_floats(layer));
    for (Index i = 0; Matrix* square : {&layer.gram, &layer.factor, &layer.total, &layer.spare}) {
      *square = Matrix::dense(&layer.squares[i++ * square_floats(layer)], side, side);
    }
    for (const Range rows : ranges_of_at_most(muon_band_rows, layer.fan_in)) {
      bands_.push_back({index, rows});
    }
    for (const Range rows : ranges_of_at_most(muon_tile_rows, side)) {
      for (const Range columns : ranges_of_at_most(muon_tile_columns, rows.end)) {
        lower_tiles_.push_back({index, rows, columns});
      }
      for (const Range columns : ranges_of_at_most(muon_tile_columns, side)) {
        all_tiles_.push_back({index, rows, columns});
      }
    }
  }
}

Index Muon::bytes_needed(std::span<const Kernel> kernels) {
  Index floats = 0;
  for (const Kernel& kernel : kernels) {
    floats += kernel.fan_in * kernel.filters + 4 * square_floats(kernel);
  }
  return Index{sizeof(float)} * floats;
}

void Muon::step(std::span<float> weights, double rate, ForEach for_each) {
  if (layers_.empty()) return;
  measure(weights, for_each);
  iterate(rate, for_each);
  move(weights, for_each);
}

void Muon::measure(std::span<float> weights, ForEach for_each) {
  for_each(std::ssize(bands_), [&](Index index, int /*worker*/) {
    Band& band = bands_[index];
    Workspace& layer = layers_[band.layer];
    const auto squares_in = [&](float* data) {
      return sum_of_squares(entries_in(layer.matrix_at(data).take_rows(band.rows)));
    };
    band.direction_squares = squares_in(layer.direction.data());
    if (normalize_) band.weight_squares = squares_in(&weights[layer.offset]);
  });
  for (Workspace& layer : layers_) layer.direction_squares = layer.weight_squares = 0;
  for (const Band& band : bands_) {
    layers_[band.layer].direction_squares += band.direction_squares;
    layers_[band.layer].weight_squares += band.weight_squares;
  }
}

// A step turns X'X into p X'X p. So all the steps are taken on that small square, and `total`, the
// product of their p, meets the long X once. Five steps magnify the square's rounding errors to
// about 0.05% of the result; more would need it computed afresh.
void Muon::iterate(double rate, ForEach for_each) {
  // Polynomials in X'X are symmetric, and so are their products: half of each is copied.
  const auto fill = [&](Matrix Workspace::* result, const auto& compute) {
    for_each(std::ssize(lower_tiles_), [&](Index index, int /*worker*/) {
      const Tile& tile = lower_tiles_[index];
      Workspace& layer = layers_[tile.layer];
      const Matrix square = layer.*result;
      compute(layer, tile, square.block(tile.rows, tile.columns));
      const Range below = tile.columns.within({0, tile.rows.begin});
      if (!below.empty()) {
        copy(square.block(below, tile.rows), square.block(tile.rows, below).transposed());
      }
    });
  };
  const auto multiply = [&](Matrix Workspace::* result, Matrix Workspace::* a,
                            Matrix Workspace::* b) {
    fill(result, [=](Workspace& layer, const Tile& tile, Matrix block) {
      matmul(block, (layer.*a).take_rows(tile.rows), (layer.*b).take_columns(tile.columns));
    });
  };
  // With its Frobenius norm at 1, no singular value of X is above 1.
  const auto shrinkage = [](const Workspace& layer) {
    return 1 / (std::sqrt(layer.direction_squares) + 1e-7);
  };

  fill(&Workspace::gram, [&](Workspace& layer, const Tile& tile, Matrix block) {
    Matrix tall = layer.matrix_at(layer.direction.data());
    if (tall.rows < tall.columns) tall = tall.transposed();
    matmul(block, tall.take_columns(tile.rows).transposed(), tall.take_columns(tile.columns));
    blend_rows(block, shrinkage(layer) * shrinkage(layer), block, 0);
  });
  for (int step = 1; step <= steps_; ++step) {
    const bool is_last = step == steps_;
    fill(&Workspace::factor, [&](Workspace& layer, const Tile& tile, Matrix block) {
      // The last factor also carries the step's length.
      const double aspect = static_cast<double>(layer.filters) / layer.fan_in;
      const double gain = is_last ? -rate * std::sqrt(std::max(1.0, aspect)) * shrinkage(layer) : 1;
      matmul(block, layer.gram.take_rows(tile.rows), layer.gram.take_columns(tile.columns));
      blend_rows(block, gain * newton_schulz[2], layer.gram.block(tile.rows, tile.columns),
                 gain * newton_schulz[1]);
      const Range diagonal = tile.rows.within(tile.columns);
      for (Index i = diagonal.begin; i < diagonal.end; ++i) {
        layer.factor.at(i, i) += static_cast<float>(gain * newton_schulz[0]);
      }
    });
    if (!is_last) {
      multiply(&Workspace::spare, &Workspace::gram, &Workspace::factor);
      multiply(&Workspace::gram, &Workspace::factor, &Workspace::spare);
    }
    // Rounding leaves `total` a little unsymmetric, and mirroring it would cost a digit.
    for_each(step > 1 ? std::ssize(all_tiles_) : 0, [&](Index index, int /*worker*/) {
      const auto [which, rows, columns] = all_tiles_[index];
      const Workspace& layer = layers_[which];
      matmul(layer.spare.block(rows, columns), layer.total.take_rows(rows),
             layer.factor.take_columns(columns));
    });
    for (Workspace& layer : layers_) std::swap(layer.total, step > 1 ? layer.spare : layer.factor);
  }
}

void Muon::move(std::span<float> weights, ForEach for_each) {
  for_each(std::ssize(bands_), [&](Index index, int /*worker*/) {
    const Band& band = bands_[index];
    Workspace& layer = layers_[band.layer];
    const Matrix rows = layer.matrix_at(&weights[layer.offset]).take_rows(band.rows);
    if (normalize_ && layer.weight_squares > 0) {
      const double scale = std::sqrt(static_cast<double>(layer.filters) / layer.weight_squares);
      blend(entries_in(rows), static_cast<float>(scale), rows.data, 0);
    }
    const Matrix direction = layer.matrix_at(layer.direction.data());
    if (layer.fan_in < layer.filters) {
      matmul(rows, layer.total.transposed().take_rows(band.rows), direction, Write::add);
    } else {
      matmul(rows, direction.take_rows(band.rows), layer.total, Write::add);
    }
  });
}

}  // namespace convnet::engine
