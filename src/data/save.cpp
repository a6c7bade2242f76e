#include "convnet/data/save.h"

#include <algorithm>
#include <atomic>
#include <iomanip>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include "convnet/core/error.h"
#include "convnet/data/split.h"
#include "convnet/io/array.h"
#include "convnet/io/file.h"
#include "convnet/io/gzip.h"

namespace convnet {

namespace fs = std::filesystem;

namespace {

constexpr auto every_part = {Part::train, Part::validation, Part::test};

/// A hidden folder whose entries move up into the target once all are written.
class StagedOutput {
 public:
  StagedOutput(const fs::path& target, const std::set<std::string>& entries)
      : target_(target), draft_(target / fmt::format(".{:x}.part", std::random_device()())) {
    std::error_code ignored;
    for (const std::string& entry : entries) {
      if (!fs::exists(fs::symlink_status(target / entry, ignored))) continue;
      throw InputError("{} exists already; remove it, or choose another folder",
                       (target / entry).string());
    }
    make_folder(draft_);
  }
  ~StagedOutput() {
    std::error_code ignored;
    fs::remove_all(draft_, ignored);
  }
  StagedOutput(const StagedOutput&) = delete;
  StagedOutput& operator=(const StagedOutput&) = delete;

  const fs::path& draft() const { return draft_; }
  void publish() const {
    for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(draft_), {})) {
      fs::rename(entry, target_ / entry.filename());
    }
  }

 private:
  fs::path target_;
  fs::path draft_;
};

std::vector<std::string> all_classes(const Data& data) {
  std::vector<std::string> classes = data.classes;
  classes.insert(classes.end(), data.unknown_classes.begin(), data.unknown_classes.end());
  return classes;
}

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

std::string as_file_name(std::string_view text) {
  std::string name;
  for (const unsigned char letter : text) {
    const bool unsafe = letter < ' ' || letter == '/' || letter == '\\' || letter == '~' ||
                        (letter == '.' && name.empty());
    name += unsafe ? fmt::format("%{:02X}", letter) : std::string(1, letter);
  }
  return name.empty() ? "%" : name;
}

Index save_pictures(const Data& data, const PictureExport& options, Team& team) {
  struct Picture {
    Part part;
    SampleId sample;
    const std::string* folder;
  };
  const std::vector<std::string> classes = all_classes(data);
  std::map<std::pair<Part, std::int32_t>, std::string> folders;
  std::set<std::string> entries;
  std::vector<Picture> pictures;
  for (const Part part : every_part) {
    const Dataset& set = data[part];
    const Index count = options.limit > 0 ? std::min(options.limit, set.size()) : set.size();
    for (SampleId sample = 0; sample < count; ++sample) {
      const std::int32_t label = set.labels.empty() ? -1 : set.labels[sample];
      const auto [entry, fresh] = folders.try_emplace({part, label});
      std::string& folder = entry->second;
      if (fresh && options.by_part) folder = fmt::format("{}/", to_string(part));
      if (fresh && label >= 0) folder += as_file_name(classes[label]) + '/';
      if (folder.empty()) entries.insert(fmt::format("{}.png", sample));
      if (fresh && !folder.empty()) entries.insert(folder.substr(0, folder.find('/')));
      pictures.push_back({part, sample, &folder});
    }
  }

  const StagedOutput output(options.folder, entries);
  for (auto& [key, folder] : folders) make_folder(folder = output.draft() / folder);
  // The kernel lets one thread at a time add to a folder, so each works in a different one.
  std::ranges::stable_sort(pictures, {}, &Picture::folder);
  std::atomic<Index> done = 0;
  team.for_each(std::ssize(pictures), [&](Index index, int /*worker*/) {
    const auto [part, sample, folder] = pictures[index];
    write_file(fmt::format("{}{}.png", *folder, sample),
               encode_png(data[part].shape, data[part].image(sample)), Survives::nothing);
    if (const Index now = ++done; options.progress && now % 64 == 0) {
      options.progress(now, std::ssize(pictures));
    }
  });
  output.publish();
  return std::ssize(pictures);
}

void save_idx(const Data& data, const fs::path& folder) {
  const std::vector<std::string> classes = all_classes(data);
  const auto numbers = class_numbers(classes);
  std::map<std::string, std::string> files;
  if (!numbers) {
    std::ostringstream mapping;
    for (std::size_t at = 0; at < classes.size(); ++at) {
      mapping << at << ' ' << std::quoted(classes[at]) << '\n';
    }
    files["mapping.txt"] = mapping.str();
  }
  for (const Part part : every_part) {
    const Dataset& set = data[part];
    if (set.size() == 0) continue;
    const std::string_view prefix = part == Part::test ? "t10k" : to_string(part);
    std::vector<Index> sizes{set.size(), set.shape.height, set.shape.width};
    if (set.shape.channels > 1) sizes.push_back(set.shape.channels);
    files[fmt::format("{}-images-idx{}-ubyte.gz", prefix, sizes.size())] =
        gzip(encode_idx(sizes, set.pixels));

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

Image contact_sheet(const Dataset& data) {
  const auto [channels, height, width] = data.shape;
  const int columns = std::clamp(2048 / (width + 1), 1, 20);
  const std::size_t most_rows = std::clamp(8192 / (height + 1), 1, data.labels.empty() ? 10 : 100);
  std::map<Index, std::vector<SampleId>> rows;
  for (const SampleId sample : all_samples(data)) {
    auto& row = rows[data.labels.empty() ? sample / columns : data.labels[sample]];
    if (std::ssize(row) < columns) row.push_back(sample);
    if (rows.size() > most_rows) rows.erase(std::prev(rows.end()));
  }

  Image sheet{
      {channels, static_cast<int>(rows.size()) * (height + 1) + 1, columns * (width + 1) + 1}};
  sheet.pixels.assign(sheet.shape.size(), 128);
  const Index line = Index{width} * channels;
  Index top = 1;
  for (const auto& [label, row] : rows) {
    for (Index column = 0; column < std::ssize(row); ++column) {
      for (Index y = 0; y < height; ++y) {
        std::ranges::copy(
            data.image(row[column]).subspan(y * line, line),
            &sheet.pixels[((top + y) * sheet.shape.width + column * (width + 1) + 1) * channels]);
      }
    }
    top += height + 1;
  }
  return sheet;
}

}  // namespace convnet
