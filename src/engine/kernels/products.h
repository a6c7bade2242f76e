#pragma once

#include "engine/matrix.h"

// Matrix products that keep a tile of the result in registers and read their operands where they
// lie. They are for sizes at which oneDNN spends longer on packing than on arithmetic. `c` is
// row-major.

namespace convnet::engine {

/// Sums the outer products of a's columns and b's rows. Vectors run along the rows of b, which is
/// transposed first if need be.
void multiply_by_outer_products(Matrix c, Matrix a, Matrix b, Write write);

/// For a row-major `a` and a column-major `b`. Vectors run along the sums.
void multiply_by_dots(Matrix c, Matrix a, Matrix b, Write write);

}  // namespace convnet::engine
