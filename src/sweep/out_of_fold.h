#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "convnet/io/safetensors.h"
#include "sweep/design.h"

// With folds, every picture is scored by models that did not train on it. Those that they firmly
// put in another class are often mislabelled.
namespace convnet {

struct Suspects {
  std::vector<OutOfFold> findings;
  /// The contents of suspects.csv, which has every picture, and of suspects.safetensors.
  std::string csv;
  TensorFile pictures;
};

/// From the saved models of the best arms; of none until the sweep is complete. `trials` are the
/// confirmation runs, and `folder` is the sweep's.
Suspects find_suspects(const Design& design, const Summary& summary,
                       const std::vector<Trial>& trials, const std::filesystem::path& folder,
                       Team& team);

}  // namespace convnet
