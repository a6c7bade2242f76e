#include <algorithm>

#include <fmt/core.h>

#include "convnet/data/load.h"
#include "convnet/data/split.h"
#include "convnet/data/statistics.h"

namespace convnet {

std::string describe(const Data& data, Team& team) {
  std::vector<Part> parts{Part::train, Part::validation, Part::test};
  std::erase_if(parts, [&](Part part) { return data[part].labels.empty(); });
  std::vector<std::string> classes = data.classes;
  for (const std::string& name : data.unknown_classes) classes.push_back(name + " (unknown)");
  std::size_t width = 5;
  for (const std::string& name : classes) width = std::max(width, name.size());

  std::string text = fmt::format("{}: pictures of {} in {} classes\n{:<{}}", data.path.string(),
                                 to_string(data.train.shape), data.classes.size(), "class", width);
  std::vector<std::vector<Index>> counts;
  for (const Part part : parts) {
    text += fmt::format("{:>12}", to_string(part));
    counts.push_back(class_counts(data[part], all_samples(data[part]), std::ssize(classes)));
  }
  for (std::size_t label = 0; label < classes.size(); ++label) {
    text += fmt::format("\n{:<{}}", classes[label], width);
    for (const auto& column : counts) text += fmt::format("{:>12}", column[label]);
  }
  text += fmt::format("\n{:<{}}", "total", width);
  for (const Part part : parts) text += fmt::format("{:>12}", data[part].size());
  text += '\n';

  for (const Part later : parts) {
    for (const Part earlier : parts) {
      if (earlier >= later) continue;
      text += fmt::format("overlap: {} of the {} {} pictures are also in {}\n",
                          count_overlap(data[earlier], all_samples(data[earlier]), data[later],
                                        all_samples(data[later]), team),
                          data[later].size(), to_string(later), to_string(earlier));
    }
  }
  return text;
}

}  // namespace convnet
