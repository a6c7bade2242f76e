#include "support/archives.h"

#include <stdexcept>

#include <zip.h>

namespace convnet::testing {

std::filesystem::path write_zip(const std::filesystem::path& file,
                                const std::map<std::string, std::string>& members, bool deflate) {
  create_directories(file.parent_path());
  zip_t* archive = zip_open(file.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, bytes] : members) {
    zip_source_t* source = zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
    const auto index = zip_file_add(archive, name.c_str(), source, 0);
    zip_set_file_compression(archive, index, deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 0);
  }
  if (zip_close(archive) != 0) throw std::runtime_error("cannot write " + file.string());
  return file;
}

}  // namespace convnet::testing
