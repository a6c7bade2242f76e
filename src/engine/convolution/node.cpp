#include "engine/node.h"

#include <optional>
#include <utility>
#include <vector>

#include "engine/convolution/convolution.h"

namespace convnet::engine {
namespace {

class ConvolutionNode final : public Node {
 public:
  ConvolutionNode(Context& context, Index index)
      : context_(context),
        index_(index),
        layer_(context.architecture.layers()[index]),
        group_(one_group_of(layer_)),
        method_(context.strategy.methods[index]) {}

  void add_forward(const FeatureMap& input, const Epilogue& epilogue) override {
    for (Index group = 0; group < layer_.output.channels / group_.output.channels; ++group) {
      groups_.emplace_back(make_algorithm(input, epilogue, group))->add_forward(context_.pass);
    }
  }

  void add_backward(const FeatureMap& gradient) override {
    const bool learns = context_.strategy.learns[index_];
    const FeatureMap input = learns ? context_.read(layer_.from) : FeatureMap{};
    const auto parts = learns ? context_.gradient.reserve(context_.slices[index_].weight)
                              : GradientParts::Tensor{};
    const std::optional<GradientTarget> target = context_.gradient_target(layer_.from);
    for (Index group = 0; group < std::ssize(groups_); ++group) {
      Gradients gradients{gradient.take_channels(filters_of(group))};
      if (target) gradients.input = {target->map.take_channels(channels_of(group)), target->write};
      if (learns) {
        gradients.weights = {input.take_channels(channels_of(group)),
                             [this, parts, group](const Microbatch& micro) {
                               return kernel_in(context_.gradient.part(parts, micro.index), group);
                             }};
      }
      if (target || learns) groups_[group]->add_backward(context_.pass, gradients);
    }
    if (learns) context_.keep(input);
  }

  std::string algorithm() const override {
    if (is_depthwise(layer_)) return "depthwise";
    return (method_.tile ? "winograd " + to_string(*method_.tile) : "direct") +
           (method_.precision == Precision::bf16 ? " bf16" : "");
  }

 private:
  Range channels_of(Index group) const {
    return Range{group, group + 1}.times(group_.input.channels);
  }
  Range filters_of(Index group) const {
    return Range{group, group + 1}.times(group_.output.channels);
  }
  Matrix kernel_in(std::span<float> all, Index group) const {
    const Index filters = layer_.output.channels;
    return Matrix::dense(all.data(), std::ssize(all) / filters, filters)
        .take_columns(filters_of(group));
  }

  std::unique_ptr<Convolution> make_algorithm(const FeatureMap& input, const Epilogue& epilogue,
                                              Index group) {
    const Strategy& strategy = context_.strategy;
    Operands operands{
        group_,
        strategy.batching,
        method_.precision,
        [this, group] { return kernel_in(context_.tensor(index_, &LayerSlices::weight), group); },
        input.take_channels(channels_of(group)),
        epilogue.input().take_channels(filters_of(group)),
        [&epilogue, first = filters_of(group).begin](const Microbatch& micro, Range rows,
                                                     Range some) {
          epilogue.finish(micro, rows, some.plus(first));
        }};
    if (is_depthwise(layer_)) return make_depthwise(std::move(operands));
    if (method_.tile) {
      // Where microbatches wait, all their maps are alive at once, and transforms are much larger.
      return make_winograd(std::move(operands), *method_.tile,
                           strategy.learns[index_] && !strategy.microbatches_wait);
    }
    if (is_flat(layer_, input.planar, strategy.batching.images)) {
      return make_dense(std::move(operands));
    }
    return make_direct(std::move(operands));
  }

  Context& context_;
  Index index_;
  const Layer& layer_;
  Layer group_;
  Method method_;
  std::vector<std::unique_ptr<Convolution>> groups_;
};

}  // namespace

std::unique_ptr<Node> make_convolution(Context& context, Index index) {
  return std::make_unique<ConvolutionNode>(context, index);
}

}  // namespace convnet::engine
