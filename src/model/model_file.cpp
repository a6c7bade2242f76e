#include "convnet/model/model_file.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "config/limits.h"
#include "convnet/core/error.h"
#include "convnet/model/config.h"
#include "io/file.h"
#include "io/json.h"
#include "model/metadata.h"
#include "model/preparation_metadata.h"
#include "model/seen_metadata.h"
#include "model/tensors.h"

namespace convnet {
namespace {

using Json = nlohmann::json;

constexpr std::string_view model_format = "2";
/// It held only plain stacks.
constexpr std::string_view stack_format = "1";
/// A checkpoint holds up to six copies of the parameters.
constexpr Index max_tensor_file_bytes = 6 * sizeof(float) * max_parameters;

void check_tensor(const TensorFile& file, const std::string& key, const std::vector<Index>& shape,
                  std::string_view name) {
  const auto found = file.tensors.find(key);
  if (found == file.tensors.end()) throw InputError("{} lacks the tensor {}", name, key);
  if (found->second.shape != shape) {
    throw InputError("{}: {} has the shape [{}], but its architecture needs [{}]", name, key,
                     fmt::join(found->second.shape, ", "), fmt::join(shape, ", "));
  }
}

bool is_finite(float value) { return std::isfinite(value); }

Parameters parameters_from(const TensorFile& file, const Architecture& architecture,
                           std::string_view name) {
  // Before allocating, so that a small file cannot claim a large network.
  const std::vector<NamedTensor> tensors = named_tensors(architecture);
  for (const NamedTensor& part : tensors) check_tensor(file, part.name, part.shape, name);
  Parameters parameters(architecture);
  for (const NamedTensor& part : tensors) {
    const std::vector<float>& values = file.tensors.at(part.name).values;
    if (!std::ranges::all_of(values, is_finite)) {
      throw InputError("{}: {} holds NaN or infinity", name, part.name);
    }
    if (part.role == &LayerSlices::weight) {
      from_filter_order(architecture.layers()[part.layer], values, parameters[part.slice]);
    } else {
      std::ranges::copy(values, parameters[part.slice].begin());
    }
  }
  return parameters;
}

void check_model(const Model& model, std::string_view name) {
  if (model.architecture.weighted_layers().empty()) throw InputError("{} has no weights", name);
  const Shape output = model.architecture.output();
  const std::set<std::string_view> distinct(model.classes.begin(), model.classes.end());
  if (output.area() != 1 || output.channels != std::ssize(model.classes) ||
      distinct.size() != model.classes.size()) {
    throw InputError("{} gives {} but names {} different classes", name, to_string(output),
                     distinct.size());
  }
  const auto& [mean, deviation] = model.normalization;
  const Index channels = model.architecture.input().channels;
  if (std::ssize(mean) != channels || std::ssize(deviation) != channels ||
      !std::ranges::all_of(mean, is_finite) ||
      !std::ranges::all_of(deviation, [](float value) { return is_finite(value) && value > 0; })) {
    throw InputError("{} needs a mean and a positive deviation for each of its {} channels", name,
                     channels);
  }
}

}  // namespace

TensorFile to_tensors(const Model& model) {
  TensorFile file;
  for (const NamedTensor& part : named_tensors(model.architecture)) {
    const std::span<const float> values = model.parameters[part.slice];
    file.tensors[part.name] = part.role == &LayerSlices::weight
                                  ? to_filter_order(model.architecture.layers()[part.layer], values)
                                  : Tensor{part.shape, {values.begin(), values.end()}};
  }

  const Json normalization{{"mean", model.normalization.mean},
                           {"deviation", model.normalization.deviation}};
  file.metadata = {{"format", "pt"},  // the convention for tensors in PyTorch's layout
                   {"format_version", std::string(model_format)},
                   {"architecture", architecture_json(model.architecture).dump()},
                   {"normalization", normalization.dump()},
                   {"classes", json_text(model.classes)}};
  write_preparation(model, file);
  write_seen(model.seen, file);
  return file;
}

Model model_from_tensors(const TensorFile& file, std::string_view name) {
  const auto format = file.metadata.find("format_version");
  if (format == file.metadata.end()) {
    throw InputError(
        "{} has no convnet metadata; to save weights from PyTorch, pass the original file's "
        "metadata to save_file",
        name);
  }
  if (format->second != model_format && format->second != stack_format) {
    throw InputError("{} has format version {:.20}, and this build reads versions {} and {}", name,
                     format->second, stack_format, model_format);
  }
  try {
    Json layers = metadata_json(file, "architecture", name);
    if (format->second == stack_format) layers = stack_as_graph(std::move(layers));
    const Architecture architecture = architecture_from(layers, name);
    const Json normalization = metadata_json(file, "normalization", name);
    Model model{architecture,
                parameters_from(file, architecture, name),
                {normalization.at("mean"), normalization.at("deviation")},
                metadata_json(file, "classes", name)};
    read_preparation(file, name, model);
    model.seen = read_seen(file, name);
    check_model(model, name);
    return model;
  } catch (const Json::exception& error) {
    throw InputError("{} has damaged metadata: {:.200}", name, error.what());
  }
}

TensorFile read_tensors(const std::filesystem::path& file) {
  return decode_safetensors(read_file(file, max_tensor_file_bytes), file.string());
}

void save_model(const std::filesystem::path& file, const Model& model) {
  write_file(file, encode_safetensors(to_tensors(model)), Survives::power);
}

Model load_model(const std::filesystem::path& file_or_run) {
  std::error_code ignored;
  std::filesystem::path file = file_or_run;
  if (is_directory(file, ignored)) {
    file /= model_file_name;
    if (!exists(file, ignored)) {
      throw InputError("{} holds no {}{}", file_or_run.string(), model_file_name,
                       exists(file_or_run / config_file_name, ignored)
                           ? ": its run has not finished, or it diverged"
                           : "; give a model file or a run folder");
    }
  }
  return model_from_tensors(read_tensors(file), file.string());
}

}  // namespace convnet
