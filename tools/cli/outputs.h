#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace convnet::cli {

/// The one rule for files that the user names: an output never replaces an input, and without
/// --force it replaces only a file of its own kind that convnet wrote.
///
/// A `mark` is what every output of a kind has within its first 256 bytes, such as a CSV header.
class Outputs {
 public:
  explicit Outputs(bool force = false) : force_(force) {}

  /// Declares --force.
  void force_option(Command& command);

  /// Names an input: a file, a run folder, or a folder of data.
  void protect(const std::filesystem::path& input);
  void protect(const std::vector<std::filesystem::path>& inputs);
  /// A model, with the run that it belongs to.
  void protect_model(const std::filesystem::path& model_or_run);

  /// Refuses what write would. Call it before long work.
  void check(const std::filesystem::path& file, std::string_view mark) const;
  /// Atomic. Makes the file's folder.
  void write(const std::filesystem::path& file, std::string_view content,
             std::string_view mark) const;

 private:
  bool force_ = false;
  std::vector<std::filesystem::path> inputs_;
};

}  // namespace convnet::cli
