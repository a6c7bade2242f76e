#pragma once

#include <string>
#include <vector>

#include "convnet/train/run_data.h"

namespace convnet::cli {

/// What convnet-eval is told of its models and data.
struct ScoringRequest {
  std::vector<std::string> models;
  std::string data;
  std::string split = "test";
  std::vector<std::string> assignments;
};

/// The samples to score, as `test`, with their overlap with the training part.
RunData load_samples(const ScoringRequest& asked, const Model& model, Team& team);

}  // namespace convnet::cli
