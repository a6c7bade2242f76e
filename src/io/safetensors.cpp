#include "convnet/io/safetensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include <nlohmann/json.hpp>

#include "convnet/core/error.h"
#include "core/text.h"
#include "io/file.h"
#include "io/json.h"

namespace convnet {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr std::size_t length_field_bytes = sizeof(std::uint64_t);

/// The bytes of one tensor. `unclaimed` counts those that no tensor has taken yet, so that tensors
/// which overlap cannot multiply a small file into a great deal of memory.
std::string_view claim_bytes(const nlohmann::json& entry, Index element_bytes,
                             std::string_view data, Index& unclaimed, const std::string& place) {
  const Index begin = entry.at("data_offsets").at(0);
  const Index end = entry.at("data_offsets").at(1);
  if (end > std::ssize(data)) {
    throw InputError("{} ends at byte {} of {}: the file is cut off", place, end, data.size());
  }
  auto bytes = static_cast<double>(element_bytes);
  for (const Index side : entry.at("shape")) bytes *= side < 0 ? NAN : static_cast<double>(side);
  if (begin < 0 || begin > end || bytes != static_cast<double>(end - begin)) {
    throw InputError("{} has a shape that does not match its bytes", place);
  }
  unclaimed -= end - begin;
  if (unclaimed < 0) throw InputError("{} overlaps another tensor", place);
  return data.substr(begin, end - begin);
}

}  // namespace

std::string encode_safetensors(const TensorFile& file) {
  nlohmann::ordered_json header{{"__metadata__", file.metadata}};
  std::vector<std::string_view> parts;
  std::size_t end = 0;
  const auto add = [&](const std::string& name, std::string_view type,
                       const std::vector<Index>& shape, std::string_view part) {
    header[name] = {{"dtype", type}, {"shape", shape}, {"data_offsets", {end, end + part.size()}}};
    end += parts.emplace_back(part).size();
  };
  for (const auto& [name, tensor] : file.tensors) {
    add(name, "F32", tensor.shape, bytes_of(tensor.values));
  }
  for (const auto& [name, text] : file.texts) add(name, "U8", {std::ssize(text)}, text);
  std::string text = json_text(header);
  text.resize(round_up(std::ssize(text), 8), ' ');  // aligns the tensors for readers that map them

  std::string bytes;
  bytes.reserve(length_field_bytes + text.size() + end);
  bytes += bytes_of(std::array{std::uint64_t{text.size()}});
  bytes += text;
  for (const std::string_view part : parts) bytes += part;
  return bytes;
}

TensorFile decode_safetensors(std::string_view bytes, std::string_view name) {
  if (bytes.size() <= length_field_bytes || bytes[length_field_bytes] != '{') {
    throw InputError("{} is {}", name,
                     bytes.empty() ? "empty"
                     : bytes.starts_with("version https://git-lfs")
                         ? "a Git LFS pointer, not the file itself; run `git lfs pull`"
                         : "not a safetensors file");
  }
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), length_field_bytes);
  bytes.remove_prefix(length_field_bytes);
  if (length > max_safetensors_header_bytes) {
    throw InputError("{} claims a header larger than the limit of {}", name,
                     format_bytes(max_safetensors_header_bytes));
  }
  if (length > bytes.size()) throw InputError("{} is cut off within its header", name);

  const std::string_view data = bytes.substr(length);
  Index unclaimed = std::ssize(data);
  TensorFile file;
  try {
    const nlohmann::json header =
        parse_json(bytes.substr(0, length), fmt::format("the header of {}", name));
    for (const auto& [key, entry] : header.items()) {
      if (key == "__metadata__") {
        entry.get_to(file.metadata);
        continue;
      }
      const std::string place = fmt::format("{}: tensor '{:.60}'", name, key);
      const std::string type = entry.at("dtype");
      if (type == "F32") {
        const std::string_view part = claim_bytes(entry, sizeof(float), data, unclaimed, place);
        Tensor& tensor = file.tensors[key];
        tensor = {entry.at("shape"), std::vector<float>(part.size() / sizeof(float))};
        std::ranges::copy(part, reinterpret_cast<char*>(tensor.values.data()));
      } else if (type == "U8") {
        file.texts[key] = claim_bytes(entry, 1, data, unclaimed, place);
      } else if (type != "I64") {
        throw InputError("{} is {:.20}; save it as float32", place, type);
      }
    }
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{} has a damaged header: {:.200}", name, error.what());
  }
  return file;
}

}  // namespace convnet
