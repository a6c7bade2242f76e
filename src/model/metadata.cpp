#include "model/metadata.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include <nlohmann/json.hpp>

#include "config/limits.h"
#include "config/values.h"
#include "convnet/core/error.h"
#include "io/json.h"
#include "model/graph_builder.h"

namespace convnet {
namespace {

using Json = nlohmann::json;

Json sides_json(Extent extent) { return {extent.height, extent.width}; }

/// Reads an object's members with the checks and messages of config values.
struct Members {
  const Json& object;
  std::string place;

  Entry entry(const char* key, const Json& value) const {
    return {key, value.is_structured() ? "[...]" : value.dump(), place};
  }
  int count(const char* key, int high) const {
    return static_cast<int>(parse_integer(entry(key), 1, high));
  }
  Extent sides(const char* key, int low, int high = max_side) const {
    const auto side = [&](int axis) {
      return static_cast<int>(parse_integer(entry(key, object.at(key).at(axis)), low, high));
    };
    return {side(0), side(1)};
  }
  Entry entry(const char* key) const { return entry(key, object.at(key)); }
};

/// The map that a layer's `from` or `add` names.
MapId map_named(const Entry& entry, const std::map<std::string, MapId>& maps) {
  const auto found = maps.find(entry.text());
  if (found == maps.end()) refuse(entry, "no earlier layer has that name");
  return found->second;
}

Layer layer_from(const Members& from, const std::map<std::string, MapId>& maps) {
  const Json& object = from.object;
  Layer layer{.output = {.channels = from.count("filters", max_filters)},
              .kernel = from.sides("size", 1),
              .stride = from.sides("stride", 1),
              .dilation = from.sides("dilation", 1),
              .padding = from.sides("padding", 0),
              .bias = object.at("bias"),
              .batch_norm = object.at("batch_norm"),
              .activation = parse_choice<Activation>(from.entry("activation")),
              .dropout = static_cast<float>(parse_number(from.entry("dropout"), 0, 1)),
              .algorithm = parse_choice<Algorithm>(from.entry("algorithm")),
              .extra_padding = from.sides("extra_padding", 0, 1),
              .operation = parse_choice<Operation>(from.entry("operation")),
              .groups = from.count("groups", max_filters),
              .from = map_named(from.entry("from"), maps),
              .add = object.at("add").is_null()
                         ? std::nullopt
                         : std::optional(map_named(from.entry("add"), maps))};
  if (object.contains("batch_norm_momentum")) {
    layer.batch_norm_momentum =
        static_cast<float>(parse_number(from.entry("batch_norm_momentum"), 0, 1));
  }
  return layer;
}

/// The layers of one section follow one another.
Origin origin_from(const Members& from, const std::vector<Origin>& earlier) {
  const auto word = [&](const char* key) {
    std::string text = from.object.at(key);
    const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 127; };
    if (text.empty() || text.size() > max_name_bytes || std::ranges::any_of(text, is_control)) {
      refuse(from.entry(key), "that is not a name");
    }
    return text;
  };
  Origin origin{0, word("section_name"), word("section")};
  if (!earlier.empty()) {
    origin.section = earlier.back().section + (origin.address == earlier.back().address ? 0 : 1);
  }
  return origin;
}

}  // namespace

Json metadata_json(const TensorFile& file, const std::string& key, std::string_view name) {
  const auto found = file.metadata.find(key);
  if (found == file.metadata.end()) throw InputError("{} lacks its '{}' metadata", name, key);
  return parse_json(found->second, fmt::format("the '{}' metadata of {}", key, name));
}

Json architecture_json(const Architecture& architecture) {
  Json layers = Json::array();
  for (const Layer& layer : architecture.layers()) {
    layers.push_back({{"name", architecture.name(std::ssize(layers))},
                      {"operation", to_string(layer.operation)},
                      {"from", architecture.map_name(layer.from)},
                      {"add", layer.add ? Json(architecture.map_name(*layer.add)) : Json()},
                      {"filters", layer.output.channels},
                      {"groups", layer.groups},
                      {"size", sides_json(layer.kernel)},
                      {"stride", sides_json(layer.stride)},
                      {"dilation", sides_json(layer.dilation)},
                      {"padding", sides_json(layer.padding)},
                      {"extra_padding", sides_json(layer.extra_padding)},
                      {"bias", layer.bias},
                      {"batch_norm", layer.batch_norm},
                      {"batch_norm_momentum", layer.batch_norm_momentum},
                      {"activation", to_string(layer.activation)},
                      {"dropout", layer.dropout},
                      {"algorithm", to_string(layer.algorithm)}});
  }
  for (Index index = 0; const Origin& origin : architecture.origins()) {
    layers[index++].update({{"section", origin.address}, {"section_name", origin.name}});
  }
  const Shape input = architecture.input();
  return {{"channels", input.channels}, {"size", sides_json(input.extent())}, {"layers", layers}};
}

Json stack_as_graph(Json json) {
  for (int number = 1; Json& layer : json.at("layers")) {
    layer.update({{"name", fmt::format("conv{}", number)},
                  {"operation", to_string(Operation::convolution)},
                  {"from", number == 1 ? "input" : fmt::format("conv{}", number - 1)},
                  {"add", nullptr},
                  {"groups", 1}});
    ++number;
  }
  return json;
}

Architecture architecture_from(const Json& json, std::string_view name) {
  const Members top{json, std::string(name)};
  const Extent picture = top.sides("size", 1);
  GraphBuilder graph({top.count("channels", max_filters), picture.height, picture.width});
  std::map<std::string, MapId> maps{{"input", 0}};
  std::vector<Origin> origins;
  for (const Json& object : json.at("layers")) {
    const Members from{object, fmt::format("{}: layer {}", name, graph.last() + 1)};
    const MapId map = graph.append(layer_from(from, maps), from.place);
    if (!maps.emplace(object.at("name"), map).second) {
      refuse(from.entry("name"), "that name is taken");
    }
    if (object.contains("section")) origins.push_back(origin_from(from, origins));
  }
  try {
    return std::move(graph).finish(std::move(origins));
  } catch (const std::invalid_argument& error) {
    throw InputError("{}: {}", name, error.what());
  }
}

}  // namespace convnet
