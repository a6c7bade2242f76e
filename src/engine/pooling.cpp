#include <optional>

#include "engine/kernels/pooling.h"
#include "engine/node.h"

namespace convnet::engine {
namespace {

class Pooling final : public Node {
 public:
  Pooling(Context& context, Index index)
      : context_(context),
        index_(index),
        layer_(context.architecture.layers()[index]),
        takes_maxima_(layer_.operation == Operation::max_pooling) {}

  void add_forward(const FeatureMap& input, const Epilogue& epilogue) override {
    const FeatureMap output = epilogue.input();
    if (takes_maxima_ && context_.strategy.has_gradient[layer_.from]) {
      winners_ = context_.reserve(index_ + 1);
    }
    add_by_rows("pooling", forward_stencil(layer_),
                [=, this, &epilogue](const Microbatch& micro, const Stencil& stencil, Range rows) {
                  if (takes_maxima_) {
                    max_pool(stencil, rows, output.of(micro), input.of(micro), winners(micro));
                  } else {
                    average_pool(stencil, rows, output.of(micro), input.of(micro), Write::assign);
                  }
                  epilogue.finish(micro, rows.times(layer_.output.width * micro.images),
                                  output.channels);
                });
  }

  void add_backward(const FeatureMap& gradient) override {
    if (!context_.strategy.has_gradient[layer_.from]) return;
    const GradientTarget target = context_.gradient_target(layer_.from).value();
    add_by_rows("input gradient", backward_stencil(layer_),
                [=, this](const Microbatch& micro, const Stencil& stencil, Range rows) {
                  const Matrix to = target.map.of(micro);
                  if (takes_maxima_) {
                    max_pool_backward(stencil, rows, to, gradient.of(micro), winners(micro),
                                      target.write);
                  } else {
                    average_pool(stencil, rows, to, gradient.of(micro), target.write);
                  }
                });
    if (winners_) context_.keep(*winners_);
  }

  std::string algorithm() const override { return takes_maxima_ ? "max" : "average"; }

 private:
  float* winners(const Microbatch& micro) const {
    return winners_ ? winners_->of(micro).data : nullptr;
  }

  template <typename Body>
  void add_by_rows(std::string_view name, const Stencil& stencil, Body body) {
    const double work = element_work * layer_.kernel.area() * layer_.output.size();
    context_.pass.add(
        routine_over(name, {stencil.target().height, context_.strategy.batching.pieces_for(work)},
                     [=](const Microbatch& micro, Range rows) { body(micro, stencil, rows); }));
  }

  Context& context_;
  Index index_;
  const Layer& layer_;
  bool takes_maxima_;
  /// For each output, the tap that gave the maximum.
  std::optional<FeatureMap> winners_;
};

}  // namespace

std::unique_ptr<Node> make_pooling(Context& context, Index index) {
  return std::make_unique<Pooling>(context, index);
}

}  // namespace convnet::engine
