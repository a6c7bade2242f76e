#include "train/checkpoint.h"

#include <algorithm>
#include <array>

#include "convnet/core/error.h"
#include "convnet/io/file.h"
#include "convnet/model/model_file.h"
#include "train/record_text.h"

namespace convnet {
namespace {

constexpr std::string_view checkpoint_format = "1";
constexpr std::string_view state_prefix = "state.";

/// Of everything but the checksum itself.
std::string checksum_of(const TensorFile& file) {
  std::string sums;
  for (const auto& [name, tensor] : file.tensors) sums += name + checksum(bytes_of(tensor.values));
  for (const auto& [name, text] : file.texts) sums += name + checksum(text);
  for (const auto& [name, text] : file.metadata) sums += name == "checksum" ? "" : name + text;
  return checksum(sums);
}

}  // namespace

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  TensorFile file = to_tensors(checkpoint.model);
  for (const auto& [name, parameters] : checkpoint.state) {
    const std::span<const float> values = parameters.all();
    file.tensors[std::string(state_prefix) + name] = {{std::ssize(values)},
                                                      {values.begin(), values.end()}};
  }
  file.texts = {{"config", checkpoint.config},
                {"record", record_text(checkpoint.record)},
                {"tally", std::string(bytes_of(std::array{checkpoint.tally}))}};
  file.metadata["checkpoint_version"] = checkpoint_format;
  file.metadata["checksum"] = checksum_of(file);
  return encode_safetensors(file);
}

Checkpoint read_checkpoint(const std::filesystem::path& path) {
  const std::string name = path.string();
  TensorFile file = read_tensors(path);
  if (file.metadata["checkpoint_version"] != checkpoint_format) {
    throw InputError("{} is not a checkpoint of version {}, which this build reads", name,
                     checkpoint_format);
  }
  if (file.metadata["checksum"] != checksum_of(file) ||
      file.texts["tally"].size() != sizeof(EpochTally)) {
    throw InputError("{} is damaged: its checksum does not match; delete it to run from the start",
                     name);
  }
  Checkpoint checkpoint{.model = model_from_tensors(file, name),
                        .record = parse_record(file.texts["record"], name),
                        .config = file.texts["config"]};
  std::ranges::copy(file.texts["tally"], reinterpret_cast<char*>(&checkpoint.tally));
  for (const auto& [key, tensor] : file.tensors) {
    if (!key.starts_with(state_prefix)) continue;
    Parameters values(checkpoint.model.architecture);
    if (tensor.values.size() != values.all().size()) {
      throw InputError("{}: {} does not fit the network", name, key);
    }
    std::ranges::copy(tensor.values, values.all().begin());
    checkpoint.state.emplace(key.substr(state_prefix.size()), std::move(values));
  }
  return checkpoint;
}

}  // namespace convnet
