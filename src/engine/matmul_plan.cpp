#include "engine/matmul_plan.h"

#include <algorithm>

#include "engine/cycles.h"
#include "engine/kernels/targets.h"

namespace convnet::engine {
namespace {

double vectors_for(Index floats) {
  static const Index lanes = vector_lanes();
  return static_cast<double>(ceil_div(floats, lanes));
}

double outer_product_cycles(Index rows, Index columns, Index depth, bool transposes) {
  const double vectors = vectors_for(columns);
  // A tile of one vector or one row loads a number for each multiply-add, and part of a vector is
  // slow to store.
  const double storing = columns < vector_lanes() ? 12 : 3;
  return 120 +
         multiply_add_cycles * std::max(vectors, 1.2) * std::max<double>(rows, 1.7) *
             (depth + storing) +
         (transposes ? transpose_cycles * columns * depth : 0);
}

}  // namespace

MatmulPlan plan_matmul(MatmulShape shape) {
  const auto [rows, columns, depth, turn_c, turn_a, turn_b] = shape;
  if (turn_c) return plan_matmul({columns, rows, depth, false, !turn_b, !turn_a});
  MatmulPlan best{MatmulKernel::outer_products, outer_product_cycles(rows, columns, depth, turn_b)};
  // Measured with AVX2: oneDNN is ahead on these, and on others its start and its packing tell.
  const bool large =
      depth * columns >= 32768 || (std::min(rows, depth) >= 16 && rows * columns * depth >= 400000);
  if (columns >= 32 && large) return {MatmulKernel::onednn, 0.92 * best.cycles};
  const auto consider = [&](MatmulKernel kernel, double cycles) {
    if (cycles < best.cycles) best = {kernel, cycles};
  };
  consider(MatmulKernel::turned, outer_product_cycles(columns, rows, depth, !turn_a) + 60 +
                                     1.5 * transpose_cycles * rows * columns);
  if (!turn_a && turn_b) {
    consider(MatmulKernel::dots, 1.05 * multiply_add_cycles * std::max<double>(rows, 1.7) *
                                     round_up(columns, 4) * (vectors_for(depth) + 9));
  }
  return best;
}

}  // namespace convnet::engine
