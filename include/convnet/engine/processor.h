#pragma once

#include <string>

namespace convnet {

/// The instructions in use, such as "AVX2". ONEDNN_MAX_CPU_ISA lowers them for the whole engine.
std::string instruction_set();

/// The version of the oneDNN library that is loaded.
std::string onednn_version();

/// Whether the processor multiplies bfloat16 natively.
bool has_native_bf16();

/// The multiply-adds a second that this thread, a Team's worker, reaches on operands in cache.
double measure_peak_multiply_adds();

}  // namespace convnet
