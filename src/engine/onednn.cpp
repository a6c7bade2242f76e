#include "engine/onednn.h"

#include <array>
#include <cstdint>
#include <map>
#include <type_traits>

#include <oneapi/dnnl/dnnl.hpp>

#include "convnet/core/buffer.h"

namespace convnet::engine {
namespace {

template <typename T>
dnnl::memory::desc describe(const StackOf<T>& stack) {
  using Type = dnnl::memory::data_type;
  const MatrixOf<T>& matrix = stack.first;
  const Index step = stack.count > 1 ? stack.step : matrix.lines() * matrix.stride;
  return {{stack.count, matrix.rows, matrix.columns},
          std::is_same_v<T, Bf16> ? Type::bf16 : Type::f32,
          {step, matrix.row_step(), matrix.column_step()}};
}

/// One thread's matmul primitives. oneDNN is safe in every build only if each thread has its own
/// stream, memory objects and scratchpad.
template <typename T>
class Matmuls {
 public:
  void run(Stack c, StackOf<T> a, StackOf<T> b, Write write) {
    const Key key{
        c.count, c.step, c.first.rows,    c.first.columns,      c.first.stride,
        a.count, a.step, a.first.columns, a.first.stride,       a.first.column_major,
        b.count, b.step, b.first.stride,  b.first.column_major, static_cast<Index>(write)};
    auto found = known_.find(key);
    if (found == known_.end()) {
      // A long sweep over architectures would otherwise keep every shape it has met.
      if (known_.size() >= most_kept) known_.clear();
      found = known_.emplace(key, create(c, a, b, write)).first;
    }

    const auto& [primitive, memory] = found->second;
    const std::array<void*, 4> places{a.first.data, b.first.data, c.first.data, scratchpad_.data()};
    std::array<dnnl_exec_arg_t, 4> arguments{};
    for (std::size_t i = 0; i < roles.size(); ++i) {
      memory[i].set_data_handle(places[i]);
      arguments[i] = {roles[i], memory[i].get()};
    }
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(primitive.get(), stream_.get(), roles.size(), arguments.data()),
        "oneDNN could not run a matrix product");
  }

 private:
  static constexpr std::size_t most_kept = 4096;
  static constexpr std::array roles{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST,
                                    DNNL_ARG_SCRATCHPAD};
  using Key = std::array<Index, 15>;
  struct Matmul {
    dnnl::matmul primitive;
    std::array<dnnl::memory, 4> memory;
  };

  Matmul create(const Stack& c, const StackOf<T>& a, const StackOf<T>& b, Write write) {
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    if (write == Write::add) {
      dnnl::post_ops sum;
      sum.append_sum();
      attributes.set_post_ops(sum);
    }
    const auto left = describe(a);
    const auto right = describe(b);
    const auto result = describe(c);
#if DNNL_VERSION_MAJOR < 3
    const dnnl::matmul::primitive_desc plan({left, right, result}, attributes, engine_);
#else
    const dnnl::matmul::primitive_desc plan(engine_, left, right, result, attributes);
#endif
    scratchpad_.resize(std::max(scratchpad_.size(), plan.scratchpad_desc().get_size()));
    const auto view = [&](const auto& layout) { return dnnl::memory(layout, engine_, nullptr); };
    return {dnnl::matmul(plan),
            {view(left), view(right), view(result), view(plan.scratchpad_desc())}};
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::map<Key, Matmul> known_;
  Buffer<std::uint8_t> scratchpad_;
};

void gemm(Matrix c, Matrix a, Matrix b, Write write) {
  const auto form = [](Matrix operand) { return operand.column_major ? 'T' : 'N'; };
  dnnl::error::wrap_c_api(
      dnnl_sgemm(form(a), form(b), c.rows, c.columns, a.columns, 1, a.data, a.stride, b.data,
                 b.stride, write == Write::add ? 1 : 0, c.data, c.stride),
      "oneDNN could not run a matrix product");
}

}  // namespace

void onednn_matmul(Stack c, Stack a, Stack b, Write write) {
  // A single product needs no primitive, and so no time to make one.
  if (c.count == 1) return gemm(c.first, a.first, b.first, write);
  thread_local Matmuls<float> matmuls;
  matmuls.run(c, a, b, write);
}

void onednn_matmul(Stack c, StackOf<Bf16> a, StackOf<Bf16> b, Write write) {
  thread_local Matmuls<Bf16> matmuls;
  matmuls.run(c, a, b, write);
}

}  // namespace convnet::engine
