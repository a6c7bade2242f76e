#include <fmt/format.h>

#include "model/operations/operation.h"

namespace convnet {
namespace {

class PoolingRules final : public OperationRules {
 public:
  explicit PoolingRules(bool averages) : averages_(averages) {}

  std::string_view family() const override { return "pool"; }
  int output_channels(const Layer& layer) const override { return layer.input.channels; }
  Index fan_in(const Layer& /*layer*/) const override { return 0; }

  std::optional<std::string> fault(const Layer& layer) const override {
    if (layer.bias || layer.add || layer.dropout > 0 || layer.groups != 1 ||
        layer.dilation != Extent{1, 1}) {
      return "pooling has only a size, a stride, padding, batch norm and an activation";
    }
    // PyTorch's rule, which keeps a pixel of the input in every window.
    if (layer.padding.height + layer.extra_padding.height > layer.kernel.height / 2 ||
        layer.padding.width + layer.extra_padding.width > layer.kernel.width / 2) {
      return fmt::format("padding of {} is more than half of its {} window",
                         to_string(layer.padding), to_string(layer.kernel));
    }
    return std::nullopt;
  }

  std::string describe(const Layer& layer) const override {
    return fmt::format("{} {}", to_string(layer.kernel), averages_ ? "average" : "max");
  }

  OnnxValue write_onnx(OnnxGraph& graph, const Layer& layer,
                       const std::vector<OnnxValue>& inputs) const override {
    std::vector<OnnxAttribute> attributes = window_attributes(layer);
    if (averages_) attributes.push_back({"count_include_pad", Index{1}});
    OnnxValue pooled = graph.apply(averages_ ? "AveragePool" : "MaxPool", {inputs[0]}, attributes);
    if (!layer.batch_norm) return pooled;
    // ONNX's default epsilon is ours.
    return graph.apply("BatchNormalization", {pooled, inputs[1], inputs[2], inputs[3], inputs[4]});
  }

 private:
  bool averages_;
};

}  // namespace

const OperationRules& max_pooling_rules() {
  static const PoolingRules rules(false);
  return rules;
}

const OperationRules& average_pooling_rules() {
  static const PoolingRules rules(true);
  return rules;
}

}  // namespace convnet
