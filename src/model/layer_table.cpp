#include "model/layer_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "convnet/model/build.h"
#include "core/text.h"
#include "model/operations/operation.h"

namespace convnet {

std::vector<std::string> window_words(const Architecture& architecture, Index index) {
  const Layer& layer = architecture.layers()[index];
  std::vector<std::string> words{rules_of(layer.operation).describe(layer)};
  const auto add = [&words](std::string_view name, Extent value, int usual) {
    if (value == Extent{usual, usual}) return;
    words.push_back(
        fmt::format("{} {}", name,
                    value.height == value.width ? fmt::to_string(value.height) : to_string(value)));
  };
  add("stride", layer.stride, 1);
  add("dilation", layer.dilation, 1);
  if (layer.extra_padding != Extent{}) {
    words.emplace_back("padding same");
  } else {
    add("padding", layer.padding, 0);
  }
  if (layer.from != index) words.push_back("from " + architecture.map_name(layer.from));
  return words;
}

std::vector<std::string> later_steps(const Architecture& architecture, Index index) {
  const Layer& layer = architecture.layers()[index];
  std::vector<std::string> steps;
  if (layer.batch_norm) steps.emplace_back("batch norm");
  if (layer.add) steps.push_back("add " + architecture.map_name(*layer.add));
  if (layer.weight_count() > 0 || layer.activation != Activation::linear) {
    steps.emplace_back(to_string(layer.activation));
  }
  if (layer.dropout > 0) steps.push_back(fmt::format("dropout {}", layer.dropout));
  return steps;
}

std::string section_name(const Architecture& architecture, Index layer) {
  return architecture.origins().empty() ? architecture.name(layer)
                                        : architecture.origins()[layer].name;
}

std::string layer_label(const Architecture& architecture, Index layer) {
  const std::string& name = architecture.name(layer);
  const std::string section = section_name(architecture, layer);
  return section == name ? name : fmt::format("{} (section {})", name, section);
}

std::string layer_table(const Architecture& architecture) {
  std::vector<std::vector<std::string>> rows{
      {"layer", "section", "kernel", "then", "output", "parameters", "multiply-adds"},
      {"input", "", "", "", to_string(architecture.input())}};
  bool sections_differ = false;
  for (Index index = 0; const Layer& layer : architecture.layers()) {
    sections_differ |= section_name(architecture, index) != architecture.name(index);
    rows.push_back({architecture.name(index), section_name(architecture, index),
                    fmt::to_string(fmt::join(window_words(architecture, index), " ")),
                    fmt::to_string(fmt::join(later_steps(architecture, index), ", ")),
                    to_string(layer.output), with_commas(parameter_count(layer)),
                    with_commas(layer.multiply_adds())});
    ++index;
  }
  rows.push_back({"total", "", "", "", "", with_commas(parameter_count(architecture)),
                  with_commas(multiply_adds(architecture))});
  if (sections_differ) return format_table(rows, "<<<<>");
  for (std::vector<std::string>& row : rows) row.erase(row.begin() + 1);
  return format_table(rows, "<<<>");
}

}  // namespace convnet
