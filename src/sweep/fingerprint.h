#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "convnet/core/shape.h"

// sweep.json: all that decides a sweep's results and run folders. Data and models count by content,
// not by path.
namespace convnet {

struct ArmFingerprint {
  std::string name;
  std::string reseed;
  std::string data_checksum;
  /// As config.cfg has it, with Fingerprint::candidate.
  std::string config;

  bool operator==(const ArmFingerprint&) const = default;
};

struct Fingerprint {
  /// The plan's own keys.
  std::map<std::string, std::string> plan;
  /// The most that were asked for; 0 if that is not known.
  Index seeds = 0;
  /// The first one of tuning.
  std::map<std::string, std::string> candidate;
  std::vector<ArmFingerprint> arms;

  /// How the plan changed after the sweep had begun, once for each time.
  std::vector<std::string> later;
  /// Whether it changed in more than its seeds, so that a folder's name no longer tells its run.
  bool rearranged = false;
  /// Whether tuning began in format version 1, which had no finalists.
  bool predates_finalists = false;
};

std::string fingerprint_text(const Fingerprint& fingerprint);
/// As it would be read back. The file cannot hold every byte of a path.
Fingerprint as_written(const Fingerprint& fingerprint);

/// Empty if the folder holds no sweep.
std::optional<Fingerprint> read_fingerprint(const std::filesystem::path& folder);

}  // namespace convnet
