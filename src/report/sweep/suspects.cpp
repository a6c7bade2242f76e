#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "convnet/model/model_file.h"
#include "core/text.h"
#include "report/pictures.h"
#include "report/sweep/sections.h"

namespace convnet::report {
namespace {

/// Empty unless `pixels` are these suspects'.
Markup suspect_tiles(const OutOfFold& finding, const Tensor& pixels) {
  if (pixels.shape.size() != 4 || pixels.shape[0] != std::ssize(finding.suspects) ||
      pixels.values.empty()) {
    return {};
  }
  Shape shape;
  shape.height = static_cast<int>(pixels.shape[1]);
  shape.width = static_cast<int>(pixels.shape[2]);
  shape.channels = static_cast<int>(pixels.shape[3]);
  std::vector<Image> pictures;
  std::vector<Markup> captions;
  std::vector<std::string> labels;
  for (const Suspect& it : finding.suspects) labels.insert(labels.end(), {it.label, it.predicted});
  labels = told_apart(labels, 52);
  for (const Suspect& suspect : finding.suspects) {
    std::vector<std::uint8_t> bytes;
    for (const float value :
         std::span(pixels.values).subspan(pictures.size() * shape.size(), shape.size())) {
      bytes.push_back(value > 0 ? static_cast<std::uint8_t>(std::min(value, 255.0F)) : 0);
    }
    pictures.push_back(thumbnail(shape, bytes));
    const std::string name = suspect.file.empty()
                                 ? fmt::format("index {}", suspect.index)
                                 : std::filesystem::path(suspect.file).filename().string();
    const std::size_t first = 2 * captions.size();
    captions.push_back(html("<b>{} → {}</b><small>{}<br>{}</small>", labels[first],
                            labels[first + 1], percentage(suspect.probability, 0),
                            shortened(name, 40)));
  }
  return tiles(pictures, 96, captions);
}

}  // namespace

Markup out_of_fold_figures(const Summary& summary, const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / suspect_pictures_file_name;
  TensorFile pictures =
      summary.out_of_fold.empty() || !exists(file) ? TensorFile{} : read_tensors(file);
  Markup code;
  for (const OutOfFold& finding : summary.out_of_fold) {
    code += first_rows(recall_table(finding));
    if (finding.suspects.empty()) continue;
    const Tensor& pixels = pictures.tensors[fmt::to_string(&finding - summary.out_of_fold.data())];
    code +=
        card("Most likely to be mislabelled", suspect_tiles(finding, pixels),
             "Each is marked label → what the runs that did not train on it take it for. A "
             "hard picture with the right label can be here too, so look before changing any.") +
        folded("Their files", first_rows(suspects_table(finding, finding.suspects.size())));
  }
  return code;
}

}  // namespace convnet::report
