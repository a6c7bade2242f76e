#include <algorithm>
#include <filesystem>
#include <set>

#include <boost/program_options/value_semantic.hpp>

#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/progress.h"
#include "convnet/core/error.h"
#include "convnet/data/fit.h"
#include "convnet/data/inputs.h"
#include "convnet/data/save.h"
#include "convnet/io/csv_writer.h"
#include "convnet/io/file.h"
#include "convnet/model/model_file.h"
#include "convnet/train/evaluation.h"
#include "convnet/train/heat_map.h"
#include "convnet/train/scorer.h"

using namespace convnet;
namespace fs = std::filesystem;
namespace po = cli::po;

namespace {

struct Options {
  bool scores = false;
  bool raw = false;
  std::string inputs_folder;
  std::string heat_folder;
  DataRequest request{.parts = {Part::test}, .labels_optional = true};
};

/// A picture's file, or a row of a data file.
struct Input {
  Location file;
  const Dataset* data = nullptr;
  Index row = 0;

  std::string name() const {
    return data == nullptr ? file.path : fmt::format("{}:{}", file.path, row);
  }
  Image read() const {
    if (data == nullptr) return read_image(file);
    return {data->shape, {data->image(row).begin(), data->image(row).end()}};
  }
};

class Predictor {
 public:
  Predictor(const Model& model, const Options& options, Team& team)
      : model_(model), options_(options), team_(team), shape_(model.architecture.input()) {
    std::vector<std::string> header{"input", "label", "probability"};
    if (!options.heat_folder.empty()) header.insert(header.end(), {"x", "y"});
    for (const std::string& name : model.classes) {
      if (options.scores) header.push_back("score_" + name);
    }
    header_ = csv_row(header);
    make_folder(options.inputs_folder);
    make_folder(options.heat_folder);
  }

  Index unreadable() const { return unreadable_; }

  void classify(std::span<const Input> inputs) {
    Scorer scorer(model_, team_);
    const Index batch = std::clamp<Index>((Index{1} << 22) / shape_.size(), team_.size(), 4096);
    cli::Progress progress("classifying", "pictures");
    for (Index done = 0; done < std::ssize(inputs); done += batch) {
      progress.update(done, std::ssize(inputs));
      const auto some = inputs.subspan(done, std::min(batch, std::ssize(inputs) - done));
      std::vector<std::string> faults(some.size());
      const std::vector<std::uint8_t> pixels = prepare(some, faults);
      const std::vector<float> scores = scorer.scores(pixels);
      progress.clear();
      const Index classes = std::ssize(model_.classes);
      for (Index at = 0; at < std::ssize(some); ++at) {
        if (!faults[at].empty()) {
          skip(faults[at]);
          continue;
        }
        print(row_for(some[at], std::span(scores).subspan(at * classes, classes), {}));
        save_input(stem_for(some[at]), shape_,
                   std::span(pixels).subspan(at * shape_.size(), shape_.size()));
      }
    }
  }

  void map_heat(std::span<const Input> inputs) {
    std::string peaks;
    const std::string header = header_;
    for (const Input& input : inputs) {
      Image picture;
      try {
        picture = input.read();
      } catch (const InputError& error) {
        skip(error.what());
        continue;
      }
      const HeatMap map = make_heat_map(model_, picture, !options_.raw, team_);
      const std::string stem = stem_for(input);
      save_input(stem, map.seen.shape, map.seen.pixels);
      team_.for_each(std::ssize(model_.classes) + 1, [&](Index index, int /*worker*/) {
        const Image overlay = draw_heat_map(map, picture, model_.classes, index - 1);
        const std::string what =
            index == 0 ? "peaks" : "class-" + as_file_name(model_.classes[index - 1]);
        write_file(fs::path(options_.heat_folder) / fmt::format("{}-{}.png", stem, what),
                   encode_png(overlay.shape, overlay.pixels));
      });
      if (map.peaks.empty()) fmt::print(stderr, "Note: found no peaks in {}\n", input.name());
      for (const HeatPeak& peak : map.peaks) {
        peaks += row_for(input, peak.scores,
                         {fmt::format("{:.0f}", peak.x), fmt::format("{:.0f}", peak.y)});
      }
    }
    write_file(fs::path(options_.heat_folder) / "peaks.csv", header + peaks);
    print(peaks);
  }

 private:
  std::vector<std::uint8_t> prepare(std::span<const Input> inputs,
                                    std::vector<std::string>& faults) {
    std::vector<std::uint8_t> pixels(inputs.size() * shape_.size());
    team_.for_each(std::ssize(inputs), [&](Index at, int /*worker*/) {
      try {
        const Image seen =
            fit_picture(inputs[at].read(), shape_, options_.raw ? Framing{} : model_.framing);
        std::ranges::copy(seen.pixels, &pixels[at * shape_.size()]);
      } catch (const InputError& error) {
        faults[at] = error.what();
      }
    });
    return pixels;
  }

  std::string row_for(const Input& input, std::span<const float> scores,
                      std::vector<std::string> place) const {
    const Index best = std::ranges::max_element(scores) - scores.begin();
    place.insert(place.begin(), {input.name(), model_.classes[best],
                                 fmt::format("{:.6f}", softmax(scores)[best])});
    for (const float score : scores) {
      if (options_.scores) place.push_back(fmt::format("{}", score));
    }
    return csv_row(place);
  }

  /// The header waits for the first row, so that a refusal prints nothing.
  void print(std::string_view rows) { fmt::print("{}{}", std::exchange(header_, ""), rows); }

  void skip(std::string_view fault) {
    fmt::print(stderr, "convnet-predict: {}\n", fault);
    ++unreadable_;
  }

  /// The input's own name if that is free, else with its folder's before it, else numbered.
  std::string stem_for(const Input& input) {
    if (options_.inputs_folder.empty() && options_.heat_folder.empty()) return "";
    const fs::path path = input.file.path;
    std::string own = path.stem();
    if (input.data != nullptr) own += fmt::format("-{}", input.row);
    std::string stem = as_file_name(own);
    for (int copy = 1; !stems_.insert(stem).second; ++copy) {
      stem = as_file_name(
          copy == 1
              ? fmt::format("{}-{}", fs::absolute(path).parent_path().filename().string(), own)
              : fmt::format("{}-{}", own, copy));
    }
    return stem;
  }

  void save_input(const std::string& stem, Shape shape,
                  std::span<const std::uint8_t> pixels) const {
    if (options_.inputs_folder.empty()) return;
    write_file(fs::path(options_.inputs_folder) / (stem + ".png"), encode_png(shape, pixels));
  }

  const Model& model_;
  const Options& options_;
  Team& team_;
  Shape shape_;
  std::string header_;
  std::set<std::string> stems_;
  Index unreadable_ = 0;
};

/// Writing among the inputs could replace one of them.
void check_apart(const std::string& folder, std::span<const Input> inputs) {
  if (folder.empty()) return;
  std::set<fs::path> homes;
  for (const Input& input : inputs) {
    if (input.data == nullptr) homes.insert(fs::absolute(input.file.path).parent_path());
  }
  for (const fs::path& home : homes) {
    if (std::error_code ignored; fs::equivalent(home, folder, ignored)) {
      throw InputError("{} holds pictures that are being read; write to another folder", folder);
    }
  }
}

int predict(const Model& model, std::span<const std::string> paths, Options& options, Team& team) {
  options.request.size = model.architecture.input().extent();
  options.request.channels = model.architecture.input().channels;
  std::vector<Dataset> tables(paths.size());
  std::vector<Input> inputs;
  for (std::size_t at = 0; at < paths.size(); ++at) {
    const std::vector<Location> pictures = find_pictures(paths[at], team);
    for (const Location& file : pictures) inputs.push_back({file});
    if (!pictures.empty()) continue;
    options.request.source = paths[at];
    tables[at] = cli::load_with_notes(options.request, team).test;
    for (Index row = 0; row < tables[at].size(); ++row)
      inputs.push_back({{paths[at]}, &tables[at], row});
  }
  check_apart(options.inputs_folder, inputs);

  Predictor predictor(model, options, team);
  if (options.heat_folder.empty()) {
    predictor.classify(inputs);
  } else {
    predictor.map_heat(inputs);
  }
  // As in training, a few damaged pictures among many do not fail the whole job.
  return 100 * predictor.unreadable() > std::ssize(inputs) ? cli::bad_input : cli::done;
}

}  // namespace

int main(int argc, char** argv) {
  cli::Command command({
      .name = "convnet-predict",
      .usage = {"MODEL INPUT... [options]"},
      .summary =
          "Classifies pictures, folders of them, or the rows of a data file, and prints CSV.\n"
          "Drawings and photographs are first fitted to the model's training pictures.",
      .examples = {"convnet-predict runs/fcn my-digit.jpg --save-inputs seen",
                   "convnet-predict runs/fcn test.csv --scores > predictions.csv",
                   "convnet-predict runs/fcn page.png --heatmap maps"},
  });
  std::vector<std::string> operands;
  Options options;
  int threads = 0;
  command.operands(operands);
  command.options()("scores", po::bool_switch(&options.scores),
                    "add a column of raw outputs for each class");
  command.options()("raw", po::bool_switch(&options.raw), "only resize; do not fit");
  command.options()("save-inputs", po::value(&options.inputs_folder)->value_name("DIR"),
                    "write what the network saw, as PNG");
  command.options()(
      "heatmap", po::value(&options.heat_folder)->value_name("DIR"),
      "look all over larger pictures: write a map for each class, and print a row for each peak");
  cli::reading_options(command, options.request);
  command.threads_option(threads);

  return command.run(argc, argv, [&] {
    if (operands.size() < 2) throw po::error("give a MODEL and at least one INPUT");
    Team team(threads);
    return predict(load_model(operands[0]), std::span(operands).subspan(1), options, team);
  });
}
