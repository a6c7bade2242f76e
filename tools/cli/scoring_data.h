#pragma once

#include <string>
#include <vector>

#include "convnet/train/run_data.h"

namespace convnet::cli {

/// What convnet-eval is told of its models and data.
struct ScoringRequest {
  std::vector<std::string> models;
  std::string data;
  std::string split;
  std::vector<std::string> assignments;
};

/// "test", or "validation" for a run whose data has no test part.
std::string usual_split(const ScoringRequest& asked);

/// The samples to score, as `test`, with their overlap with the training part.
RunData load_samples(const ScoringRequest& asked, const Model& model, Team& team);

}  // namespace convnet::cli
