#include "convnet/model/architecture.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "convnet/config/sections.h"
#include "convnet/core/error.h"
#include "core/text.h"
#include "model/operations/operation.h"

namespace convnet {

Index Layer::fan_in() const { return rules_of(operation).fan_in(*this); }

Architecture::Architecture(std::vector<Layer> layers, std::vector<Origin> origins)
    : layers_(std::move(layers)), origins_(std::move(origins)) {
  if (layers_.empty()) throw std::invalid_argument("an architecture needs at least one layer");
  if (!origins_.empty() && origins_.size() != layers_.size()) {
    throw std::invalid_argument("give an origin for every layer, or none");
  }
  std::map<std::string_view, int> counts;
  std::vector<bool> is_read(layers_.size());
  for (Index index = 0; index < std::ssize(layers_); ++index) {
    Layer& layer = layers_[index];
    const OperationRules& rules = rules_of(layer.operation);
    names_.push_back(fmt::format("{}{}", rules.family(), ++counts[rules.family()]));
    const auto read = [&](MapId map, Shape wanted) {
      if (map < 0 || map > index) {
        throw std::invalid_argument(name(index) + " reads a map that does not come before it");
      }
      if (shape(map) != wanted) {
        throw std::invalid_argument(fmt::format("{} needs {} but {} gives {}", name(index),
                                                to_string(wanted), map_name(map),
                                                to_string(shape(map))));
      }
      is_read[map] = true;
    };
    if (layer.from == Layer::previous) layer.from = index;
    read(layer.from, layer.input);
    if (layer.add) read(*layer.add, layer.output);
    if (const auto fault = rules.fault(layer)) {
      throw std::invalid_argument(name(index) + ": " + *fault);
    }
    if (layer.output.channels != rules.output_channels(layer)) {
      throw std::invalid_argument(name(index) + " cannot give " + to_string(layer.output));
    }
    if (layer.weight_count() > 0) weighted_.push_back(index);
  }
  if (const auto unread = std::find(is_read.begin(), is_read.end(), false);
      unread != is_read.end()) {
    throw std::invalid_argument("no layer reads " + map_name(unread - is_read.begin()));
  }
}

MapId Architecture::map_named(std::string_view name) const {
  const std::string wanted = canonical_name(name);
  for (MapId map = 0; map <= std::ssize(layers_); ++map) {
    if (map_name(map) == wanted) return map;
  }
  for (MapId map = std::ssize(origins_); map > 0; --map) {
    if (origins_[map - 1].name == wanted || origins_[map - 1].address == wanted) return map;
  }
  std::vector<std::string> known{"input"};
  const auto mention = [&known](const std::string& word) {
    if (std::ranges::find(known, word) == known.end()) known.push_back(word);
  };
  for (const Origin& origin : origins_) mention(origin.name);
  for (const std::string& word : names_) mention(word);
  throw InputError("the network has no layer '{:.60}'; it has {}", name, list_some(known, 30));
}

}  // namespace convnet
