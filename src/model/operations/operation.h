#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "convnet/model/architecture.h"
#include "model/onnx_graph.h"

namespace convnet {

/// All that the model knows about one Operation. Its routines are in the engine.
class OperationRules {
 public:
  virtual ~OperationRules() = default;

  /// Starts the names of its layers, such as "conv" in conv4.
  virtual std::string_view family() const = 0;
  /// Given the filters that were asked for in `layer.output`.
  virtual int output_channels(const Layer& layer) const = 0;
  /// The weights behind one output, which settle its parameters and its cost.
  virtual Index fan_in(const Layer& layer) const = 0;
  /// Why the layer's settings do not suit the operation or its input, if they do not.
  virtual std::optional<std::string> fault(const Layer& layer) const = 0;
  /// For tables and diagrams, such as "3x3 depthwise".
  virtual std::string describe(const Layer& layer) const = 0;
  /// `inputs` are the map, then the layer's tensors in the order of named_tensors.
  virtual OnnxValue write_onnx(OnnxGraph& graph, const Layer& layer,
                               const std::vector<OnnxValue>& inputs) const = 0;
};

const OperationRules& rules_of(Operation operation);

const OperationRules& convolution_rules();
const OperationRules& max_pooling_rules();
const OperationRules& average_pooling_rules();

/// The kernel, strides and padding, as ONNX's convolution and pooling all take them.
std::vector<OnnxAttribute> window_attributes(const Layer& layer);

}  // namespace convnet
