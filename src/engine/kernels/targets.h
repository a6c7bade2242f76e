#pragma once

// Include this before any Highway header. Kernels are compiled for the instruction sets that oneDNN
// has fast products for, and in portable form for the rest.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))

namespace convnet::engine {

/// Floats in a vector register. The first call holds the kernels to oneDNN's instruction set.
int vector_lanes();

/// With AVX-512, oneDNN has other kernels for products, which suit other shapes.
inline bool has_avx512() { return vector_lanes() == 16; }

}  // namespace convnet::engine
