#pragma once

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "core/random.h"
#include "support/paths.h"

namespace convnet::testing {

/// 4 x 4 pictures of three classes, noisy enough that seeds disagree about some.
inline std::string noisy_pictures_csv(int count, std::uint64_t seed) {
  Random random(seed, Purpose::synthetic);
  std::string text = "label";
  for (int pixel = 0; pixel < 16; ++pixel) text += fmt::format(",pixel{}", pixel);
  for (int sample = 0; sample < count; ++sample) {
    text += fmt::format("\n{}", sample % 3);
    for (int pixel = 0; pixel < 16; ++pixel) {
      text += fmt::format(",{}", random.below(200) + (pixel % 3 == sample % 3 ? 55 : 0));
    }
  }
  return text + '\n';
}

/// Data and two networks whose runs take about a millisecond: tiny.cfg and wide.cfg.
class TinySweepFolder : public TempFolder {
 public:
  TinySweepFolder() {
    write("pictures/train.csv", noisy_pictures_csv(240, 1));
    write("pictures/test.csv", noisy_pictures_csv(150, 2));
    for (const auto& [name, filters] : {std::pair("tiny.cfg", 4), {"wide.cfg", 8}}) {
      write(name,
            fmt::format("[data]\npath = pictures\nvalidation = 60\nnormalize = standard\n"
                        "[conv]\nfilters = {}\nsize = 2\n[conv]\nfilters = classes\nsize = full\n"
                        "[train]\nbatch_size = 16\nepochs = 2\n",
                        filters));
    }
  }

  /// Writes test.sweep: [sweep] with tiny.cfg as its arch, then `rest`.
  std::filesystem::path plan(std::string_view rest) const {
    return write("test.sweep", fmt::format("[sweep]\narch = tiny.cfg\n{}", rest));
  }
};

/// A sweep's runs.csv less its column of seconds, which comes just before at_chance.
inline std::string runs_without_times(const std::filesystem::path& folder) {
  std::istringstream lines(contents_of(folder / "runs.csv"));
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t end =
        std::min({line.rfind(",true,"), line.rfind(",false,"), line.rfind(",at_chance,")});
    const std::size_t start = line.rfind(',', end - 1);
    text += line.erase(start, end - start) + '\n';
  }
  return text;
}

/// A sweep's summary.json less the arms' seconds.
inline std::string summary_without_times(const std::filesystem::path& folder) {
  std::istringstream lines(contents_of(folder / "summary.json"));
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    if (!line.contains("\"seconds\":")) text += line + '\n';
  }
  return text;
}

}  // namespace convnet::testing
