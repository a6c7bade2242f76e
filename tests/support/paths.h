#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace convnet::testing {

/// The top of the checkout.
std::filesystem::path source_folder();
/// Where the commands were built.
std::filesystem::path command_folder();
/// `$CONVNET_DATA/name`, if it is there. Tests that need it skip otherwise.
std::optional<std::filesystem::path> optional_data(const std::filesystem::path& name);

/// An empty folder that is removed with this object.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
  /// Writes a file, and the folders above it, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

std::string contents_of(const std::filesystem::path& file);

}  // namespace convnet::testing
