#include "engine/processor.h"

#include "engine/kernels/targets.h"

#include <mutex>

#include <fmt/format.h>
#include <hwy/targets.h>
#include <oneapi/dnnl/dnnl.hpp>

#include "convnet/core/buffer.h"
#include "convnet/core/team.h"
#include "core/stopwatch.h"
#include "engine/matmul.h"
#include "engine/onednn.h"

namespace convnet {
namespace {

// oneDNN's value for an instruction set has the bits of every set that it includes.
bool onednn_uses(dnnl::cpu_isa wanted) {
  const auto bits = static_cast<unsigned>(wanted);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
}

}  // namespace

void engine::limit_targets() {
  static std::once_flag once;
  std::call_once(once, [] {
    std::int64_t disabled = 0;
    if (!onednn_uses(dnnl::cpu_isa::avx512_core)) disabled |= HWY_AVX3;
    if (!onednn_uses(dnnl::cpu_isa::avx2)) disabled |= HWY_AVX2;
    // What the compiler's flags already assume cannot be turned off.
    hwy::DisableTargets(disabled & ~HWY_STATIC_TARGET);
    // SupportedTargets also resets the choice to all that the processor has, so it must come first.
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  });
}

std::string instruction_set() { return std::string(engine::kernel_target()); }

std::string onednn_version() {
  const dnnl::version_t* loaded = dnnl::version();
  return fmt::format("{}.{}.{}", loaded->major, loaded->minor, loaded->patch);
}

bool has_native_bf16() { return onednn_uses(dnnl::cpu_isa::avx512_core_bf16); }

void warm_up_engine() {
  Buffer<float> values(512);
  const engine::Stack factor{engine::Matrix::dense(values.data(), 16, 16)};
  const engine::Stack result{factor.first.shifted(256)};
  Team(1).hold([&] {
    for (const engine::Write write : {engine::Write::assign, engine::Write::add}) {
      engine::onednn_matmul(result, factor, factor, write);
      engine::onednn_matmul(result, factor.transposed(), factor, write);
      engine::onednn_matmul(result, factor, factor.transposed(), write);
    }
  });
}

double measure_peak_multiply_adds() {
  constexpr Index side = 144;
  Buffer<float> values(2 * side * side);
  const auto factor = engine::Matrix::dense(values.data(), side, side);
  double fastest = 1;
  for (int trial = 0; trial < 200; ++trial) {
    const Stopwatch clock;
    engine::matmul(factor.shifted(side * side), factor, factor);
    fastest = std::min(fastest, clock.seconds());
  }
  return side * side * side / fastest;
}

}  // namespace convnet
