#include "io/location.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "convnet/core/error.h"
#include "io/limits.h"

namespace convnet {

namespace {

using FolderIdentity = std::pair<dev_t, ino_t>;

void collect_files(const std::string& folder, std::vector<FolderIdentity>& above,
                   std::vector<Location>& files) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  struct stat status{};
  if (!listing || fstat(dirfd(listing.get()), &status) != 0) {
    throw InputError("cannot read the folder {}: {}", folder, std::strerror(errno));
  }
  const FolderIdentity identity{status.st_dev, status.st_ino};
  if (std::ranges::find(above, identity) != above.end()) return;  // a link back up
  if (std::ssize(above) > limits::folder_depth) {
    throw InputError("{} lies deeper than the limit of {} folders", folder, limits::folder_depth);
  }
  above.push_back(identity);
  const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
  while (const dirent* entry = readdir(listing.get())) {
    if (is_clutter(entry->d_name)) continue;
    std::string path = prefix + entry->d_name;
    // A broken link counts as a file, so that reading it reports the loss.
    const bool plain = entry->d_type == DT_REG || stat(path.c_str(), &status) != 0;
    if (plain || S_ISREG(status.st_mode)) {
      files.push_back({std::move(path)});
    } else if (S_ISDIR(status.st_mode)) {
      collect_files(path, above, files);
    }
    if (std::ssize(files) > limits::files) {
      throw InputError("{} brings the files above the limit of {}", folder, limits::files);
    }
  }
  above.pop_back();
}

}  // namespace

bool is_clutter(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"__MACOSX", "__pycache__", "Thumbs.db", "thumbs.db", "desktop.ini", "Desktop.ini", "Icon\r",
       "@eaDir", "$RECYCLE.BIN", "lost+found", "System Volume Information"});
  return name.starts_with('.') || name.starts_with("~$") || name.ends_with('~') ||
         name.ends_with(":Zone.Identifier") || std::ranges::find(names, name) != names.end();
}

std::vector<Location> list_folder(const std::string& folder) {
  std::vector<Location> files;
  std::vector<FolderIdentity> above;
  collect_files(folder, above, files);
  return files;
}

}  // namespace convnet
