#include <filesystem>
#include <map>

#include <boost/program_options/value_semantic.hpp>

#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/predictor.h"
#include "convnet/model/model_file.h"
#include "data/discover/inputs.h"

using namespace convnet;

namespace po = cli::po;

namespace {

int predict(const Model& model, std::span<const std::string> paths, DataRequest request,
            cli::PredictOptions options, Team& team) {
  request.size = model.architecture.input().extent();
  request.channels = model.architecture.input().channels;
  request.preparation = model.preparation;
  std::vector<Dataset> tables(paths.size());
  std::vector<cli::Input> inputs;
  std::map<std::filesystem::path, std::size_t> sets;
  for (std::size_t at = 0; at < paths.size(); ++at) {
    const std::vector<Location> pictures = find_pictures(paths[at], request.subset, team);
    // Pictures that are named one by one, as a shell's pattern does, belong with their neighbours.
    const std::filesystem::path path = paths[at];
    const bool single = pictures.size() == 1 && pictures.front().path == paths[at];
    const std::size_t set = sets.try_emplace(single ? path.parent_path() : path, at).first->second;
    for (const Location& file : pictures) inputs.push_back({file, set});
    if (!single) options.outputs.protect(path);
    if (!pictures.empty()) continue;
    request.source = paths[at];
    Data data = cli::load_with_notes(request, team);
    options.outputs.protect(data.inputs);
    tables[at] = std::move(data.test);
    for (Index row = 0; row < tables[at].size(); ++row) {
      inputs.push_back({{paths[at]}, set, &tables[at], row});
    }
  }
  const Index unreadable = cli::print_predictions(model, inputs, options, team);
  // As in training, a few damaged pictures among many do not fail the whole job.
  return 100 * unreadable > std::ssize(inputs) ? cli::bad_input : cli::done;
}

}  // namespace

int main(int argc, char** argv) {
  cli::Command command({
      .name = "convnet-predict",
      .usage = {"MODEL INPUT... [options]"},
      .summary =
          "Classifies pictures, folders of them, or the rows of a data file, and prints CSV.\n"
          "Pictures are prepared as in training. For a model of pen strokes, a drawing or\n"
          "photograph that is unlike its training pictures is first fitted to them.",
      .examples = {"convnet-predict runs/fcn my-digit.jpg --save-inputs seen",
                   "convnet-predict runs/fcn test.csv --scores > predictions.csv",
                   "convnet-predict runs/fcn page.png --heatmap maps"},
  });
  std::vector<std::string> operands;
  cli::PredictOptions options;
  DataRequest request{.parts = {Part::test}, .labels_optional = true};
  bool fit = false;
  bool raw = false;
  int threads = 0;
  command.operands(operands);
  command.options()("scores", po::bool_switch(&options.scores),
                    "add a column of raw outputs for each class");
  command.options()("fit", po::bool_switch(&fit), "fit every input as handwriting");
  command.options()("raw", po::bool_switch(&raw), "fit nothing; only prepare as in training");
  command.options()("save-inputs", po::value(&options.inputs_folder)->value_name("DIR"),
                    "write what the network saw, as PNG");
  command.options()(
      "heatmap", po::value(&options.heat_folder)->value_name("DIR"),
      "look all over larger pictures: write a map for each class, and print a row for each peak");
  options.outputs.force_option(command);
  cli::reading_options(command, request);
  command.threads_option(threads);

  return command.run(argc, argv, [&] {
    if (operands.size() < 2) throw po::error("give a MODEL and at least one INPUT");
    if (fit && raw) throw po::error("give --fit or --raw, not both");
    options.fitting = fit ? Fitting::always : raw ? Fitting::never : Fitting::automatic;
    options.transposed = request.transpose.value_or(false);
    const Model model = load_model(operands[0]);
    check_fitting(model, options.fitting);
    options.outputs.protect_model(operands[0]);
    Team team(threads);
    return predict(model, std::span(operands).subspan(1), request, options, team);
  });
}
