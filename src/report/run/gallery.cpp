#include "report/run/gallery.h"

#include <algorithm>
#include <set>

#include "convnet/model/model_file.h"
#include "eval/scoring.h"
#include "io/file.h"
#include "report/pictures.h"

namespace convnet::report {
namespace {

constexpr std::size_t most_by_class = 48;
constexpr std::size_t most_confident = 24;

}  // namespace

NotableMistakes notable_mistakes(const Evaluation& evaluation) {
  std::set<int> classes;
  std::vector<Mistake> chosen;
  std::vector<Mistake> rest;
  for (const Mistake& mistake : surest_mistakes(evaluation, evaluation.total)) {
    if (chosen.size() < most_by_class && classes.insert(mistake.actual).second) {
      chosen.push_back(mistake);
    } else if (rest.size() < most_confident) {
      rest.push_back(mistake);
    }
  }
  std::ranges::sort(chosen, {}, &Mistake::actual);
  chosen.insert(chosen.end(), rest.begin(), rest.end());
  return {chosen, std::ssize(classes)};
}

ShownPart shown_part(const std::optional<Evaluation>& test,
                     const std::optional<Evaluation>& validation) {
  if (test) return {Part::test, &*test};
  return {Part::validation, validation ? &*validation : nullptr};
}

Gallery collect_gallery(const RunData& data, ShownPart shown) {
  const Samples& part = shown.part == Part::test ? data.test : data.train;
  const std::span example = part.data->image(part.ids.front());
  Gallery gallery{{example.begin(), example.end()}};
  if (shown.evaluation == nullptr) return gallery;
  const Dataset& pictures = *(shown.part == Part::test ? data.test : data.validation).data;
  for (const Mistake& mistake : notable_mistakes(*shown.evaluation).mistakes) {
    if (mistake.index >= pictures.size())
      throw InputError("the run's mistakes are not of this data");
    gallery.mistakes.push_back(thumbnail(data.shape(), pictures.image(mistake.index)));
  }
  return gallery;
}

void save_gallery(const std::filesystem::path& folder, const Gallery& gallery) {
  TensorFile file;
  file.texts["example"] = bytes_of(gallery.example);
  std::string& mistakes = file.texts["mistakes"];
  for (const Image& picture : gallery.mistakes) mistakes += bytes_of(picture.pixels);
  write_file(folder / gallery_file_name, encode_safetensors(file));
}

Gallery load_gallery(const std::filesystem::path& folder, Shape input) {
  const std::filesystem::path path = folder / gallery_file_name;
  if (!exists(path)) return {};
  TensorFile file = read_tensors(path);
  const std::string& example = file.texts["example"];
  const std::string& mistakes = file.texts["mistakes"];
  const auto require = [&](bool fits) {
    if (fits) return;
    throw InputError("{} does not hold this run's {} pictures; remove it for a report without them",
                     path.string(), to_string(input));
  };
  require(std::ssize(example) == input.size());
  Gallery gallery{{example.begin(), example.end()}};
  const Shape shape = thumbnail(input, gallery.example).shape;
  require(mistakes.size() % shape.size() == 0);
  for (auto first = mistakes.begin(); first != mistakes.end(); first += shape.size()) {
    gallery.mistakes.push_back({shape, {first, first + shape.size()}});
  }
  return gallery;
}

}  // namespace convnet::report
