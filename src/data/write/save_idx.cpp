#include <algorithm>
#include <iomanip>
#include <map>
#include <sstream>

#include "data/write/save.h"
#include "data/write/staged_output.h"
#include "io/array.h"
#include "io/gzip.h"

namespace convnet {
namespace {

/// The numbers that the classes are named by, if they all are.
std::optional<std::vector<std::int32_t>> class_numbers(const std::vector<std::string>& classes) {
  std::vector<std::int32_t> numbers;
  for (const std::string& name : classes) {
    numbers.push_back(std::strtol(name.c_str(), nullptr, 10));
    if (std::to_string(numbers.back()) != name) return std::nullopt;
  }
  return numbers;
}

}  // namespace

void save_idx(const Data& data, const std::filesystem::path& folder) {
  const std::vector<std::string> classes = data.all_classes();
  const auto numbers = class_numbers(classes);
  std::map<std::string, std::string> files;
  if (!numbers) {
    std::ostringstream mapping;
    for (std::size_t at = 0; at < classes.size(); ++at) {
      mapping << at << ' ' << std::quoted(classes[at]) << '\n';
    }
    files["mapping.txt"] = mapping.str();
  }
  for (const Part part : every<Part>()) {
    const Dataset& set = data[part];
    if (set.size() == 0) continue;
    const std::string_view prefix = part == Part::test ? "t10k" : to_string(part);
    std::vector<Index> sizes{set.size(), set.shape.height, set.shape.width};
    if (set.shape.channels > 1) sizes.push_back(set.shape.channels);
    files[fmt::format("{}-images-idx{}-ubyte.gz", prefix, sizes.size())] =
        gzip(encode_idx(sizes, set.bytes()));

    std::vector<std::int32_t> labels = set.labels;
    for (std::int32_t& label : labels) label = numbers ? (*numbers)[label] : label;
    const std::vector<std::uint8_t> bytes(labels.begin(), labels.end());
    const bool small = std::ranges::equal(labels, bytes);
    sizes.resize(1);
    files[fmt::format("{}-labels-idx1-{}.gz", prefix, small ? "ubyte" : "int")] =
        gzip(small ? encode_idx(sizes, bytes) : encode_idx(sizes, labels));
  }

  std::set<std::string> entries{"mapping.txt"};
  for (const auto& [name, content] : files) entries.insert(name);
  const StagedOutput output(folder, entries);
  for (const auto& [name, content] : files) write_file(output.draft() / name, content);
  output.publish();
}

}  // namespace convnet
