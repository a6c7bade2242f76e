#include "convnet/model/onnx.h"

#include <set>
#include <sstream>
#include <utility>

#include <fmt/format.h>
#include <protozero/pbf_writer.hpp>

#include "convnet/model/model_file.h"
#include "core/text.h"
#include "core/version.h"
#include "model/fold.h"
#include "model/onnx_fields.h"
#include "model/onnx_graph.h"
#include "model/operations/operation.h"
#include "model/preparation_metadata.h"

namespace convnet {
namespace {

using protozero::pbf_writer;

/// Opset 13 and its IR version: old enough for every runtime in use, and it has all that we need.
constexpr int onnx_opset = 13;
constexpr int onnx_ir_version = 7;

/// ONNX's default slopes for LeakyRelu and Elu are PyTorch's.
OnnxValue add_activation(OnnxGraph& graph, Activation activation, const OnnxValue& x) {
  static const std::set<std::string> binary{"Add", "Sub", "Mul", "Div", "Pow", "Min", "Max"};
  std::vector<OnnxValue> stack;
  std::istringstream words{std::string(traits_of(activation).onnx)};
  for (std::string word; words >> word;) {
    if (word == "x") {
      stack.push_back(x);
    } else if (const auto number = number_in<float>(word)) {
      stack.push_back(graph.scalar(*number));
    } else if (binary.contains(word)) {
      const OnnxValue right = stack.back();
      stack.pop_back();
      stack.back() = graph.apply(word.c_str(), {stack.back(), right});
    } else {
      stack.back() = graph.apply(word.c_str(), {stack.back()});
    }
  }
  return stack.back();
}

std::string usage_of(const Model& model) {
  const Shape input = model.architecture.input();
  return fmt::format(
      "Takes `pixels`, N x {} x {} x {}, from 0 to 255, and gives `scores`, before softmax. {}{}",
      input.channels, input.height, input.width, describe_preparation(model.preparation),
      model.views.count() > 1 ? " It scores one view; convnet averages over those in `views`."
                              : "");
}

OnnxGraph graph_of(const Model& model, const TensorFile& file) {
  OnnxGraph graph;
  const Architecture& architecture = model.architecture;
  const int channels = architecture.input().channels;
  const auto by_channel = [&](const char* name, const std::vector<float>& values) {
    return graph.constant(name, {{channels, 1, 1}, values});
  };
  OnnxValue x = graph.apply("Div", {graph.input("pixels", channels), graph.scalar(255)});
  x = graph.apply("Sub", {x, by_channel("mean", model.normalization.mean)});
  std::vector<OnnxValue> maps{
      graph.apply("Div", {x, by_channel("deviation", model.normalization.deviation)})};

  const std::vector<NamedTensor> tensors = named_tensors(architecture);
  auto tensor = tensors.begin();
  for (Index index = 0; const Layer& layer : architecture.layers()) {
    std::vector<OnnxValue> inputs{maps[layer.from]};
    for (; tensor != tensors.end() && tensor->layer == index; ++tensor) {
      inputs.push_back(graph.constant(tensor->name, file.tensors.at(tensor->name)));
    }
    x = rules_of(layer.operation).write_onnx(graph, layer, inputs);
    if (layer.add) x = graph.apply("Add", {x, maps[*layer.add]});
    maps.push_back(add_activation(graph, layer.activation, x));
    ++index;
  }
  graph.output("scores", maps.back(), architecture.output().channels);
  return graph;
}

}  // namespace

std::string to_onnx(const Model& model) {
  const Model folded = fold_batch_norm(model);
  const TensorFile file = to_tensors(folded);
  std::string bytes;
  pbf_writer out(bytes);
  out.add_int64(proto::model::ir_version, onnx_ir_version);
  out.add_string(proto::model::producer_name, "convnet");
  out.add_string(proto::model::producer_version, std::string(version()));
  out.add_string(proto::model::doc_string, usage_of(model));
  out.add_message(proto::model::graph, graph_of(folded, file).bytes());
  {
    pbf_writer opset(out, proto::model::opset_import);
    opset.add_string(proto::opset::domain, "");
    opset.add_int64(proto::opset::version, onnx_opset);
  }
  for (const auto& [key, value] :
       {std::pair{"classes", file.metadata.at("classes")},
        std::pair{"preparation", file.metadata.at("preparation")},
        std::pair{"views", file.metadata.at("views")},
        std::pair{"training_size", to_string(model.architecture.input().extent())}}) {
    pbf_writer property(out, proto::model::metadata_props);
    property.add_string(proto::property::key, key);
    property.add_string(proto::property::value, value);
  }
  return bytes;
}

}  // namespace convnet
