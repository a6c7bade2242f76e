#include "data/read/memory_parts.h"

#include <cmath>
#include <utility>

#include "convnet/core/error.h"
#include "io/memory_array.h"

namespace convnet {

Sources sources_in_memory(const DataRequest& request) {
  if (!request.arrays || request.arrays->empty()) {
    throw InputError(
        "the data is {}, which were in a program's memory; pass them again, or name data with "
        "--data",
        arrays_source);
  }
  const auto file_of = [](const ArrayView& array) {
    return DataFile{.location = as_npy_file(array), .kind = DataFile::array};
  };
  Sources sources;
  for (const auto& [part, arrays] : *request.arrays) {
    DataFile pictures = file_of(arrays.pictures);
    if (arrays.labels) pictures.labels = std::make_shared<const DataFile>(file_of(*arrays.labels));
    sources[part] = {.name = arrays.pictures.name,
                     .files = {std::move(pictures)},
                     .account = "the array " + arrays.pictures.name,
                     .why_unlabelled = "none were passed with it"};
  }
  return sources;
}

void add_groups_in_memory(const DataRequest& request, Dataset& train) {
  if (request.source != arrays_source || train.size() == 0) return;
  const auto part = request.arrays->find(Part::train);
  if (part == request.arrays->end()) return;
  const std::optional<ArrayView>& groups = part->second.groups;
  if (!groups) return;
  ArrayReader reader{Stream(as_npy_file(*groups))};
  if (reader.header().count() != train.size()) {
    throw InputError("{} holds {} values, but each of the {} pictures needs one group",
                     reader.name(), to_string(reader.header()), train.size());
  }
  train.groups.resize(train.size());
  for (std::string& group : train.groups) {
    if (reader.header().type.is_text()) {
      group = reader.read_text();
      continue;
    }
    double number = 0;
    reader.read_numbers({&number, 1});
    if (!std::isnan(number)) group = fmt::format("{}", number);
  }
}

}  // namespace convnet
