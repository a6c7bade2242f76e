#include "engine/gradient_parts.h"

#include <algorithm>
#include <utility>

#include "engine/kernels/copy.h"

namespace convnet::engine {
namespace {

Index end_of(const GradientParts::Tensor& tensor) {
  return tensor.slice.offset + tensor.slice.size;
}

}  // namespace

GradientParts::Tensor GradientParts::reserve(Slice slice) {
  const Tensor tensor{slice, pending_floats_};
  pending_floats_ += round_up(slice.size, 16);
  most_floats_ = std::max(most_floats_, pending_floats_);
  pending_.insert(std::ranges::upper_bound(pending_, slice.offset, {}, end_of), tensor);
  return tensor;
}

void GradientParts::add_sums(Program& program) {
  pending_floats_ = 0;
  for (const Tensor& tensor : std::exchange(pending_, {})) {
    if (batching_.count == 1) continue;
    // A piece's total stays in the first-level cache while the parts stream past.
    const Partition floats(tensor.slice.size, ceil_div(tensor.slice.size, 2048), 16);
    program.add_preparation({"sum of gradients", floats.parts(),
                             each_piece([=, this](const Microbatch& /*micro*/, Index piece) {
                               sum(tensor, floats[piece]);
                             })});
  }
}

void GradientParts::allocate(const Architecture& architecture) {
  total_.emplace(architecture);
  others_.resize(floats_needed());
}

std::span<float> GradientParts::part(const Tensor& tensor, Index microbatch) {
  if (microbatch == 0) return total()[tensor.slice];
  return std::span(others_).subspan((microbatch - 1) * staggered(most_floats_) + tensor.offset,
                                    tensor.slice.size);
}

std::span<float> GradientParts::complete(Slice slice) {
  const Range wanted = Range{0, slice.size}.plus(slice.offset);
  for (auto tensor = std::ranges::upper_bound(pending_, wanted.begin, {}, end_of);
       tensor != pending_.end() && tensor->slice.offset < wanted.end; ++tensor) {
    sum(*tensor, wanted.plus(-tensor->slice.offset).within({0, tensor->slice.size}));
  }
  return total()[slice];
}

void GradientParts::sum(const Tensor& tensor, Range some) {
  if (microbatches_ < 2) return;
  const CopyLoop parts{microbatches_ - 1, 0, staggered(most_floats_)};
  copy_strided(&part(tensor, 0)[some.begin], &part(tensor, 1)[some.begin],
               {{{}, {}, parts, {some.size(), 1, 1}}}, Write::add);
}

}  // namespace convnet::engine
