#include "data/read/memory_parts.h"

#include <cmath>
#include <utility>
#include <vector>

#include "convnet/core/error.h"
#include "data/file_names.h"
#include "data/read/arrays.h"
#include "data/read/read_part.h"
#include "io/memory_array.h"

namespace convnet {

namespace {

DataFile array_file(const ArrayView& array) {
  return {.location = as_npy_file(array), .kind = DataFile::array};
}

}  // namespace

Sources sources_in_memory(const DataRequest& request) {
  if (!request.arrays || request.arrays->empty()) {
    throw InputError(
        "the data is {}, which were in a program's memory; pass them again, or name data with "
        "--data",
        arrays_source);
  }
  Sources sources;
  for (const auto& [part, arrays] : *request.arrays) {
    DataFile pictures = array_file(arrays.pictures);
    if (arrays.labels) {
      pictures.labels = std::make_shared<const DataFile>(array_file(*arrays.labels));
    }
    sources[part] = {.name = arrays.pictures.name,
                     .files = {std::move(pictures)},
                     .account = "the array " + arrays.pictures.name,
                     .why_unlabelled = "none were passed with it"};
  }
  return sources;
}

RawPart read_in_memory(const ArrayView& pictures, DataRequest request, Team& team) {
  PartSource source{.name = pictures.name, .files = {array_file(pictures)}};
  std::vector<RawPart> files;
  files.push_back(read_picture_array(source.files.front().location, request.size, {},
                                     request.preparation ? &*request.preparation : nullptr));
  return read_part(source, std::move(files), request, team);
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
      group = comparable_name(reader.read_text());
      continue;
    }
    double number = 0;
    reader.read_numbers({&number, 1});
    if (!std::isnan(number)) group = fmt::format("{}", number);
  }
}

}  // namespace convnet
