#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/note.h"
#include "cli/outputs.h"
#include "convnet/model/model_file.h"
#include "convnet/model/onnx.h"
#include "core/text.h"

int main(int argc, char** argv) {
  using namespace convnet;
  using namespace convnet::cli;
  Command command(
      {.name = "convnet-export",
       .usage = {"MODEL --onnx FILE"},
       .summary =
           "Writes a model as ONNX, with its normalisation and class names. The input, `pixels`,\n"
           "is float32 N x C x H x W from 0 to 255; the output, `scores`, is N x classes x 1 x\n"
           "1, or a map for each class if the picture is larger. MODEL is a model file or a run\n"
           "folder.",
       .examples = {"convnet-export runs/fcn-001 --onnx digits.onnx"}});
  std::vector<std::string> models;
  std::string onnx;
  command.operands(models);
  command.options()("onnx", po::value(&onnx)->value_name("FILE")->required(), "the file to write");
  Outputs outputs;
  outputs.force_option(command);

  return command.run(argc, argv, [&] {
    if (models.size() != 1) throw po::error("give one MODEL");
    outputs.protect_model(models.front());
    const Model model = load_model(models.front());
    const std::string bytes = to_onnx(model);
    // The field that names the file's producer, as protobuf writes it.
    outputs.write(onnx, bytes, "\022\007convnet");
    note("Wrote {} ({}): {} classes, trained on pictures of {}\n", onnx,
         format_bytes(static_cast<double>(bytes.size())), model.classes.size(),
         to_string(model.architecture.input()));
    if (model.views.count() > 1) {
      note(
          "It scores one view of each picture, as convnet-eval --single-view does. This model's "
          "other scores are means over {} views.\n",
          model.views.count());
    }
    return done;
  });
}
