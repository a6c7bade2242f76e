#include "model/preparation_metadata.h"

#include <array>

#include <nlohmann/json.hpp>

#include "config/limits.h"
#include "config/values.h"
#include "convnet/core/error.h"
#include "model/metadata.h"

namespace convnet {

nlohmann::json preparation_json(const Preparation& preparation) {
  nlohmann::json json{{"range", nullptr},
                      {"range_is_for_bytes", preparation.range_is_for_bytes},
                      {"fit", to_string(preparation.fit)}};
  if (preparation.range) json["range"] = {preparation.range->low, preparation.range->high};
  return json;
}

Preparation preparation_from(const nlohmann::json& json, std::string_view name) {
  Preparation preparation{.fit = parse_choice<Fit>({"fit", json.at("fit"), std::string(name)})};
  if (const nlohmann::json& range = json.at("range"); !range.is_null()) {
    const PixelRange ends{range.at(0), range.at(1)};
    if (ends.low >= ends.high) throw InputError("{} has an empty pixel range", name);
    preparation.range = ends;
    preparation.range_is_for_bytes = json.at("range_is_for_bytes");
  }
  return preparation;
}

std::string describe_preparation(const Preparation& preparation) {
  constexpr std::array fits{"Stretch a picture to that size",
                            "Crop a picture to those proportions around its middle, then resize it",
                            "Resize a picture to fit within that size, and centre it on black"};
  std::string text = fmt::format("{} (bilinear, with antialiasing).",
                                 fits.at(static_cast<std::size_t>(preparation.fit)));
  if (const auto& range = preparation.range; range && *range != PixelRange{}) {
    text += fmt::format(
        " Before that, scale stored values so that {} becomes 0 and {} becomes 255, then clip and "
        "round them.",
        range->low, range->high);
  }
  return text;
}

void write_preparation(const Model& model, TensorFile& file) {
  nlohmann::json framing;
  for (const auto& [key, member] : framing_fields) {
    framing[std::string(key)] = model.framing.*member;
  }
  file.metadata["framing"] = framing.dump();
  file.metadata["preparation"] = preparation_json(model.preparation).dump();
  file.metadata["views"] =
      nlohmann::json{{"flip", model.views.flip}, {"translate", model.views.translate}}.dump();
}

void read_preparation(const TensorFile& file, std::string_view name, Model& model) {
  const nlohmann::json framing = metadata_json(file, "framing", name);
  for (const auto& [field, member] : framing_fields) {
    const std::string key(field);
    const Entry entry{key, framing.at(key).dump(), fmt::format("{}: framing", name)};
    model.framing.*member = static_cast<float>(parse_number(entry, 0, 255));
  }
  if (file.metadata.contains("preparation")) {
    model.preparation = preparation_from(metadata_json(file, "preparation", name), name);
  }
  if (file.metadata.contains("views")) {
    const nlohmann::json views = metadata_json(file, "views", name);
    const Entry shift{"translate", views.at("translate").dump(), fmt::format("{}: views", name)};
    model.views = {views.at("flip"), static_cast<int>(parse_integer(shift, 0, max_side))};
  }
}

}  // namespace convnet
