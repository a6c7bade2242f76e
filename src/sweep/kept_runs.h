#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "sweep/design.h"

namespace convnet {

/// Equal for runs of one stage with the same config and data, wherever the data lies.
std::string run_identity(Stage stage, Config config, const std::string& data_checksum);

/// The runs in a sweep's folder, by what they are. Once a plan has grown, an arm may have another
/// name or another tuned value than when its folders were named.
class KeptRuns {
 public:
  explicit KeptRuns(const std::filesystem::path& folder);

  /// The folder that has this run. Else `usual`, with the identity added if another run has it.
  std::string folder_for(const std::string& identity, const std::string& usual) const;

 private:
  std::map<std::string, std::string> identity_in_;
  std::map<std::string, std::string> folder_of_;
};

}  // namespace convnet
