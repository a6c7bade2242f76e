#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "convnet/train/run.h"
#include "io/image.h"

namespace convnet::report {

/// The pictures that a run's report shows, which its folder keeps.
struct Gallery {
  /// One sample as the model takes it; empty if the folder keeps none.
  std::vector<std::uint8_t> example;
  /// Thumbnails, in the order of notable_mistakes.
  std::vector<Image> mistakes;
};

/// The most confident mistake of each class, then the most confident of the rest.
struct NotableMistakes {
  std::vector<Mistake> mistakes;
  Index by_class = 0;
};

NotableMistakes notable_mistakes(const Evaluation& evaluation);

/// The part whose classes and mistakes a report shows: the test part, or else validation.
struct ShownPart {
  Part part = Part::test;
  /// Null if neither was scored.
  const Evaluation* evaluation = nullptr;
};

ShownPart shown_part(const std::optional<Evaluation>& test,
                     const std::optional<Evaluation>& validation);

Gallery collect_gallery(const RunData& data, ShownPart shown);
void save_gallery(const std::filesystem::path& folder, const Gallery& gallery);
/// Empty if the folder has none.
Gallery load_gallery(const std::filesystem::path& folder, Shape input);

}  // namespace convnet::report
