#include "support/paths.h"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace convnet::testing {

namespace fs = std::filesystem;

fs::path source_folder() { return SOURCE_FOLDER; }

fs::path command_folder() { return COMMAND_FOLDER; }

std::optional<fs::path> optional_data(const fs::path& name) {
  const char* root = std::getenv("CONVNET_DATA");
  if (root == nullptr) return std::nullopt;
  // Tests run in the build folder; a relative setting is meant from the checkout.
  const fs::path path = source_folder() / root / name;
  return fs::exists(path) ? std::optional(path) : std::nullopt;
}

TempFolder::TempFolder() {
  std::string pattern = fs::temp_directory_path() / "convnet-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempFolder::write(const fs::path& name, std::string_view content) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

std::string contents_of(const fs::path& file) {
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot open " + file.string());
  std::ostringstream content;
  content << stream.rdbuf();
  return content.str();
}

}  // namespace convnet::testing
