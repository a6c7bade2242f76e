#include "sweep/run_files.h"

#include <string>
#include <vector>

#include "convnet/core/error.h"
#include "convnet/model/model_file.h"

namespace convnet {
namespace {

auto unless_damaged(const auto& read) -> decltype(read()) {
  try {
    return read();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<RunRecord> intact_record(const std::filesystem::path& run) {
  return unless_damaged([&] { return read_record(run); });
}

std::optional<Evaluation> intact_evaluation(const std::filesystem::path& run) {
  return unless_damaged([&] { return read_evaluation(run); });
}

std::optional<Config> intact_config(const std::filesystem::path& run) {
  return unless_damaged([&] { return std::optional(ConfigText::load(run).resolve()); });
}

std::optional<Model> intact_model(const std::filesystem::path& run) {
  return unless_damaged([&] { return std::optional(load_model(run / model_file_name)); });
}

void set_files_aside(const std::filesystem::path& run) {
  constexpr const char* suffix = ".damaged";
  const std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(run), {});
  for (const std::filesystem::path& file : files) {
    if (file.filename().native().starts_with('.') || file.extension() == suffix) continue;
    rename(file, file.native() + suffix);
  }
}

}  // namespace convnet
