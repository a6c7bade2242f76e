#include <algorithm>

#include <fmt/format.h>

#include "convnet/data/load.h"
#include "core/text.h"
#include "data/split.h"
#include "data/statistics.h"

namespace convnet {

std::string describe(const Data& data, Team& team) {
  std::vector<Part> parts{Part::train, Part::validation, Part::test};
  std::erase_if(parts, [&](Part part) { return data[part].labels.empty(); });
  std::vector<std::string> classes = data.classes;
  for (const std::string& name : data.unknown_classes) classes.push_back(name + " (unknown)");
  std::vector<std::vector<std::string>> rows{{"class"}};
  for (const std::string& name : classes) rows.push_back({name});
  rows.push_back({"total"});
  for (const Part part : parts) {
    rows.front().emplace_back(to_string(part));
    const auto counts = class_counts(data[part], all_samples(data[part]), std::ssize(classes));
    for (std::size_t label = 0; label < classes.size(); ++label) {
      rows[label + 1].push_back(fmt::to_string(counts[label]));
    }
    rows.back().push_back(fmt::to_string(data[part].size()));
  }
  std::string text = fmt::format("{}: pictures of {} in {} classes\n", data.path.string(),
                                 to_string(data.train.shape), data.classes.size());
  for (const std::string& line : data.manifest) text += fmt::format("  {}\n", line);
  text = printable(text) + format_table(rows, "<>");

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
