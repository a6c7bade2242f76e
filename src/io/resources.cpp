#include "io/resources.h"

#include <utility>

namespace convnet {

namespace {

std::filesystem::path preferred_folder;

}  // namespace

void prefer_resource_folder(std::filesystem::path folder) { preferred_folder = std::move(folder); }

std::vector<std::filesystem::path> resource_folders() {
  std::error_code ignored;
  const std::filesystem::path prefix =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  return {preferred_folder.empty() ? prefix / "share/convnet" : preferred_folder, CONVNET_CHECKOUT,
          CONVNET_INSTALLED};
}

}  // namespace convnet
