#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "convnet/train/scorer.h"

namespace convnet {

/// What convnet-demo serves: a pad for drawings and picture files, and the answers to them.
class Demo {
 public:
  /// The largest picture file. Each request that is under way holds one in memory.
  static constexpr std::size_t most_picture_bytes = std::size_t{64} << 20;

  /// `model` and `team` must outlive the demo.
  Demo(const Model& model, Team& team);

  /// Differs at each start of the command, which is how an open page learns of a restart.
  const std::string& instance() const { return instance_; }
  /// `name` is the model's, for the heading.
  std::string page(std::string_view name) const;
  /// For the bytes of a picture's file, a JSON object with `label`, `probabilities`, `fitted`, and
  /// the page's `result_html` and `maps_html`. `name` is for messages. `drawn`: it was drawn on the
  /// pad. One call at a time.
  std::string classify(std::string_view picture, std::string_view name, bool drawn);

 private:
  const Model& model_;
  Scorer scorer_;
  std::string instance_;
};

}  // namespace convnet
