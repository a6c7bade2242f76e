#include "data/discover/inputs.h"

#include <algorithm>
#include <utility>

#include "convnet/core/error.h"
#include "data/discover/survey.h"

namespace convnet {

std::vector<Location> find_pictures(const std::string& path, const std::string& subset,
                                    Team& team) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path, ignored);
  // What is wrong with a file that is named as a picture is for its decoder to say.
  if (!is_directory(status) && has_picture_name(path)) return {{path}};
  if (!exists(status)) return {};

  Survey found = survey(path, Subset(subset), team);
  const Index data_files = std::ranges::count_if(found.files, [](const DataFile& file) {
    return file.kind == DataFile::array || file.kind == DataFile::table ||
           file.kind == DataFile::cifar;
  });
  // A preview or two beside a data set's files is not what the folder is about.
  if (found.pictures() <= data_files) return {};
  for (const DataFile& file : found.files) {
    if (file.kind == DataFile::faulty && file.choice && is_packing_word(extension_of(file.name))) {
      throw InputError("{}, or leave it out with --subset=-{}", file.fault,
                       file.location.file_name());
    }
  }
  std::vector<std::pair<std::string, Location>> keyed;
  keyed.reserve(found.pictures());
  for (PictureFolder& folder : found.folders) {
    for (Location& file : std::exchange(folder.files, {})) {
      std::string key = natural_key(file.path) + '\0' + file.path;
      keyed.emplace_back(std::move(key), std::move(file));
    }
  }
  std::ranges::sort(keyed, {}, &decltype(keyed)::value_type::first);
  std::vector<Location> pictures;
  pictures.reserve(keyed.size());
  for (auto& [key, file] : keyed) pictures.push_back(std::move(file));
  return pictures;
}

}  // namespace convnet
