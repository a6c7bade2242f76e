#pragma once

#include <omp.h>

#include <cstdint>
#include <thread>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace convnet {

#if defined(__x86_64__)
constexpr std::uint64_t flush_denormals = 0x8040;  // FTZ and DAZ
inline std::uint64_t float_mode() { return _mm_getcsr(); }
inline void set_float_mode(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
inline void relax_processor() { _mm_pause(); }
#elif defined(__aarch64__)
constexpr std::uint64_t flush_denormals = 1U << 24;  // FZ
inline std::uint64_t float_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
inline void set_float_mode(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
inline void relax_processor() { asm volatile("yield"); }
#else
constexpr std::uint64_t flush_denormals = 0;
inline std::uint64_t float_mode() { return 0; }
inline void set_float_mode(std::uint64_t /*mode*/) {}
inline void relax_processor() {}
#endif

/// Makes this thread a worker until the end of the scope.
class WorkerSettings {
 public:
  WorkerSettings() {
    set_float_mode(float_mode_ | flush_denormals);
    // oneDNN plans for omp_get_max_threads(), even where it will then run on one.
    omp_set_num_threads(1);
  }
  ~WorkerSettings() {
    omp_set_num_threads(threads_);
    set_float_mode(float_mode_);
  }
  WorkerSettings(const WorkerSettings&) = delete;
  WorkerSettings& operator=(const WorkerSettings&) = delete;

 private:
  std::uint64_t float_mode_ = float_mode();
  int threads_ = omp_get_max_threads();
};

}  // namespace convnet
