#include "cli/predictor_files.h"

#include <map>
#include <set>

#include "convnet/core/error.h"
#include "data/write/save.h"
#include "io/file.h"

namespace convnet::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view input_mark = "convnet network input";
constexpr std::string_view heat_mark = "convnet heat map";
constexpr std::string_view peaks_mark = "input,label,probability,x,y";

/// Each input's own name if that is free, else with its folder's before it, else numbered.
std::vector<std::string> unique_stems(std::span<const Input> inputs) {
  std::vector<std::string> stems;
  stems.reserve(inputs.size());
  std::set<std::string> taken;
  std::map<std::string, int> copies;
  for (const Input& input : inputs) {
    const fs::path path = input.file.path;
    std::string own = path.stem();
    if (input.data != nullptr) own += fmt::format("-{}", input.row);
    std::string stem = as_file_name(own);
    if (taken.contains(stem)) {
      stem = as_file_name(
          fmt::format("{}-{}", fs::absolute(path).parent_path().filename().string(), own));
    }
    while (!taken.insert(stem).second) {
      stem = as_file_name(fmt::format("{}-{}", own, 1 + ++copies[own]));
    }
    stems.push_back(std::move(stem));
  }
  return stems;
}

}  // namespace

PredictorFiles::PredictorFiles(std::span<const Input> inputs, const PredictOptions& options,
                               std::span<const std::string> classes)
    : options_(options), classes_(classes) {
  const bool saves_inputs = !options.inputs_folder.empty();
  const bool saves_heat = !options.heat_folder.empty();
  if (!saves_inputs && !saves_heat) return;
  stems_ = unique_stems(inputs);

  // An earlier output may be an input now, which Outputs cannot tell within a folder.
  std::set<fs::path> pictures;
  std::error_code ignored;
  for (const Input& input : inputs) {
    if (input.data != nullptr) continue;
    pictures.insert(fs::canonical(input.file.path, ignored));
    if (fs::equivalent(fs::absolute(input.file.path).parent_path(), options.inputs_folder,
                       ignored)) {
      throw InputError("{} holds pictures that are being read; write to another folder",
                       options.inputs_folder);
    }
  }
  const auto check = [&](const fs::path& file, std::string_view mark) {
    if (!exists(file, ignored)) return;
    if (pictures.contains(canonical(file))) {
      throw InputError("{} is one of this command's inputs; write to another folder",
                       file.string());
    }
    options.outputs.check(file, mark);
  };
  for (Index input = 0; input < std::ssize(inputs); ++input) {
    if (saves_inputs) check(input_file(input), input_mark);
    for (int label = -1; saves_heat && label < std::ssize(classes); ++label) {
      check(heat_file(input, label), heat_mark);
    }
  }
  if (saves_heat) check(peaks_file(), peaks_mark);
  make_folder(options.inputs_folder);
  make_folder(options.heat_folder);
}

void PredictorFiles::save_input(Index input, const Image& seen) const {
  if (options_.inputs_folder.empty()) return;
  write_file(input_file(input), encode_png(seen.shape, seen.pixels, input_mark));
}

void PredictorFiles::save_heat_map(Index input, int label, const Image& overlay) const {
  write_file(heat_file(input, label), encode_png(overlay.shape, overlay.pixels, heat_mark));
}

void PredictorFiles::save_peaks(std::string_view table) const { write_file(peaks_file(), table); }

fs::path PredictorFiles::input_file(Index input) const {
  return fs::path(options_.inputs_folder) / (stems_[input] + ".png");
}

fs::path PredictorFiles::heat_file(Index input, int label) const {
  const std::string what = label < 0 ? "peaks" : "class-" + as_file_name(classes_[label]);
  return fs::path(options_.heat_folder) / fmt::format("{}-{}.png", stems_[input], what);
}

fs::path PredictorFiles::peaks_file() const { return fs::path(options_.heat_folder) / "peaks.csv"; }

}  // namespace convnet::cli
