#include "convnet/model/architecture.h"

#include <stdexcept>
#include <utility>

namespace convnet {

Architecture::Architecture(std::vector<Layer> layers) : layers_(std::move(layers)) {
  if (layers_.empty()) throw std::invalid_argument("an architecture needs at least one layer");
  for (std::size_t i = 1; i < layers_.size(); ++i) {
    if (layers_[i].input != layers_[i - 1].output) {
      throw std::invalid_argument("a layer takes " + to_string(layers_[i].input) +
                                  " but the one before gives " + to_string(layers_[i - 1].output));
    }
  }
}

}  // namespace convnet
