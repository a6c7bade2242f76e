#pragma once

#include <filesystem>
#include <optional>

#include "convnet/model/model.h"
#include "convnet/train/record.h"

// A sweep's runs do not wait for the disk, so a crash can leave their files cut short. Any run can
// be repeated bit for bit, so one such file never stops the sweep.
namespace convnet {

/// These are empty if the file is missing or damaged.
std::optional<RunRecord> intact_record(const std::filesystem::path& run);
std::optional<Evaluation> intact_evaluation(const std::filesystem::path& run);
std::optional<Config> intact_config(const std::filesystem::path& run);
std::optional<Model> intact_model(const std::filesystem::path& run);

/// Adds ".damaged" to the names of a run's files, so that it can begin again. The caller holds the
/// folder's lock.
void set_files_aside(const std::filesystem::path& run);

}  // namespace convnet
