#pragma once

#include "convnet/core/shape.h"

namespace convnet::engine {

/// Of c = a b.
struct MatmulShape {
  Index rows;
  Index columns;
  Index depth;
  bool column_major_c;
  bool column_major_a;
  bool column_major_b;
};

/// All but the first are in kernels/products.h. `turned` takes outer products for the transposed
/// result.
enum class MatmulKernel { onednn, outer_products, turned, dots };

struct MatmulPlan {
  MatmulKernel kernel;
  /// With the operands in cache.
  double cycles;
};

/// The quickest way in f32. The cost rule counts on the same choice that matmul makes.
MatmulPlan plan_matmul(MatmulShape shape);

}  // namespace convnet::engine
