#pragma once

#include <span>
#include <vector>

#include "convnet/core/buffer.h"
#include "convnet/core/function_ref.h"
#include "engine/matrix.h"

namespace convnet::engine {

/// Muon's own part of a step: it brings the singular values of each kernel's direction near 1, and
/// moves the weights against the result. All kernels go through each stage together, in pieces that
/// depend on their shapes alone.
class Muon {
 public:
  /// A fan_in x filters matrix among the weights.
  struct Kernel {
    Index offset = 0;
    Index fan_in = 0;
    Index filters = 0;
  };
  /// Runs numbered tasks on a Team's workers.
  using ForEach = FunctionRef<void(Index count, FunctionRef<void(Index index, int worker)> task)>;

  /// `steps` and `normalize` are a Recipe's muon_steps and muon_normalize.
  Muon(std::span<const Kernel> kernels, int steps, bool normalize);
  static Index bytes_needed(std::span<const Kernel> kernels);

  /// Where the caller puts a kernel's direction before each step, laid out like its weights.
  std::span<float> direction(Index kernel) { return layers_[kernel].direction; }
  void step(std::span<float> weights, double rate, ForEach for_each);

 private:
  struct Workspace : Kernel {
    Buffer<float> direction;
    Buffer<float> squares;
    /// Squares with the direction's shorter side.
    Matrix gram, factor, total, spare;
    double direction_squares = 0;
    double weight_squares = 0;

    Matrix matrix_at(float* data) const { return Matrix::dense(data, fan_in, filters); }
  };
  /// Some rows of a kernel.
  struct Band {
    Index layer = 0;
    Range rows;
    double direction_squares = 0;
    double weight_squares = 0;
  };
  /// A block of a square.
  struct Tile {
    Index layer = 0;
    Range rows;
    Range columns;
  };

  void measure(std::span<float> weights, ForEach for_each);
  void iterate(double rate, ForEach for_each);
  void move(std::span<float> weights, ForEach for_each);

  int steps_;
  bool normalize_;
  std::vector<Workspace> layers_;
  std::vector<Band> bands_;
  /// They cover each square's lower triangle, and all of it.
  std::vector<Tile> lower_tiles_;
  std::vector<Tile> all_tiles_;
};

}  // namespace convnet::engine
