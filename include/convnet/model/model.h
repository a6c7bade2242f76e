#pragma once

#include <string>
#include <vector>

#include "convnet/config/views.h"
#include "convnet/core/framing.h"
#include "convnet/core/preparation.h"
#include "convnet/model/architecture.h"
#include "convnet/model/parameters.h"
#include "convnet/model/seen.h"

namespace convnet {

/// The network sees (byte / 255 - mean) / deviation, with one pair for each channel.
struct Normalization {
  std::vector<float> mean;
  std::vector<float> deviation;

  bool operator==(const Normalization&) const = default;
};

/// All that is needed to classify a picture.
struct Model {
  Architecture architecture;
  Parameters parameters;
  Normalization normalization;
  std::vector<std::string> classes;
  Framing framing;
  Preparation preparation;
  Seen seen;
  Views views;

  bool operator==(const Model&) const = default;
};

}  // namespace convnet
