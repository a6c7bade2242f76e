#include "train/freezing.h"

#include <algorithm>

#include "config/references.h"
#include "convnet/core/error.h"
#include "convnet/model/parameters.h"

namespace convnet {

std::vector<bool> frozen_layers(const Config& config, const Architecture& architecture) {
  if (config.freeze.empty()) return {};
  const auto [named, hidden] = frozen_sections(config);
  std::vector<bool> frozen;
  for (Index layer = 0; layer < std::ssize(architecture.layers()); ++layer) {
    frozen.push_back(named[architecture.origins()[layer].section] ||
                     (hidden && layer < architecture.weighted_layers().back()));
  }
  const auto is_frozen = [&](const NamedTensor& tensor) -> bool { return frozen[tensor.layer]; };
  if (std::ranges::all_of(named_tensors(architecture), is_frozen)) {
    throw InputError("{}: freeze leaves no layer to train; `hidden` is all but the last",
                     config.freeze.front().place);
  }
  return frozen;
}

}  // namespace convnet
