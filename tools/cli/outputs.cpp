#include "cli/outputs.h"

#include <algorithm>
#include <fstream>
#include <string>

#include <boost/program_options/value_semantic.hpp>

#include "convnet/core/error.h"
#include "convnet/train/record.h"
#include "io/file.h"
#include "train/held_out.h"

namespace convnet::cli {
namespace {

bool bears_mark(const std::filesystem::path& file, std::string_view mark) {
  std::string start(256, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.contains(mark);
}

}  // namespace

void Outputs::force_option(Command& command) {
  command.options()("force", po::bool_switch(&force_),
                    "replace a file that this command did not write; never an input");
}

void Outputs::protect(const std::filesystem::path& input) {
  if (holds_run(input)) return protect(run_files(input));
  inputs_.push_back(input);
}

void Outputs::protect(const std::vector<std::filesystem::path>& inputs) {
  for (const std::filesystem::path& input : inputs) protect(input);
}

void Outputs::protect_model(const std::filesystem::path& model_or_run) {
  protect(model_or_run);
  if (const auto run = run_folder_of(model_or_run); holds_run(run)) protect(run);
}

void Outputs::check(const std::filesystem::path& file, std::string_view mark) const {
  std::error_code ignored;
  if (is_directory(file, ignored)) {
    throw InputError("cannot write {}: it is a folder", file.string());
  }
  if (!is_regular_file(file, ignored)) return;
  // An earlier output may well lie in a folder of data, and is no part of the data.
  const bool ours = file_size(file, ignored) == 0 || bears_mark(file, mark);
  std::vector<std::filesystem::path> places{canonical(file)};
  while (!ours && places.back().has_relative_path()) places.push_back(places.back().parent_path());
  for (const std::filesystem::path& input : inputs_) {
    const auto is_input = [&](const auto& place) { return equivalent(place, input, ignored); };
    if (std::ranges::none_of(places, is_input)) continue;
    throw InputError("{} is {} this command's inputs; give the output a name of its own",
                     file.string(), is_input(file) ? "one of" : "among");
  }
  if (!ours && !force_) {
    throw InputError(
        "{} exists, and this command did not write it; choose another name, or add --force to "
        "replace it",
        file.string());
  }
}

void Outputs::write(const std::filesystem::path& file, std::string_view content,
                    std::string_view mark) const {
  check(file, mark);
  make_folder(file.parent_path());
  write_file(file, content);
}

}  // namespace convnet::cli
