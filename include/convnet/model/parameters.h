#pragma once

#include <span>
#include <string>
#include <vector>

#include "convnet/core/buffer.h"
#include "convnet/model/architecture.h"

namespace convnet {

/// Where one tensor lies in the flat buffer. Its size is 0 in a layer that does not have it.
struct Slice {
  Index offset = 0;
  Index size = 0;

  bool operator==(const Slice&) const = default;
};

struct LayerSlices {
  /// By kernel row, kernel column, input channel within the filter's group, filter: a
  /// fan_in x filters matrix. Files hold PyTorch's order instead.
  Slice weight;
  Slice bias;
  /// Batch norm's.
  Slice scale;
  Slice shift;
  Slice running_mean;
  Slice running_variance;

  bool operator==(const LayerSlices&) const = default;
};

struct NamedTensor {
  /// As in a model file, such as "conv4.weight", "bn4.running_var" or "bn_pool1.bias".
  std::string name;
  /// PyTorch's.
  std::vector<Index> shape;
  Index layer = 0;
  /// Which of its layer's tensors it is.
  Slice LayerSlices::* role = nullptr;
  /// Running statistics are not.
  bool trainable = true;
  Slice slice;
};

/// Every tensor of a network, in the order of the buffer.
std::vector<NamedTensor> named_tensors(const Architecture& architecture);

/// Every number of a network in one buffer. Gradients and optimizer state have the same shape.
class Parameters {
 public:
  /// All zeros.
  explicit Parameters(const Architecture& architecture);
  /// The size of all(), without allocating it.
  static Index size_for(const Architecture& architecture);

  Index layer_count() const { return std::ssize(layers_); }
  const LayerSlices& layer(Index index) const { return layers_[index]; }
  std::span<float> operator[](Slice slice) { return all().subspan(slice.offset, slice.size); }
  std::span<const float> operator[](Slice slice) const {
    return all().subspan(slice.offset, slice.size);
  }

  /// The whole buffer, with the zeros that start each tensor on a cache line.
  std::span<float> all() { return values_; }
  std::span<const float> all() const { return values_; }
  bool operator==(const Parameters&) const = default;

 private:
  std::vector<LayerSlices> layers_;
  Buffer<float> values_;
};

/// PyTorch's default.
constexpr float batch_norm_epsilon = 1e-5F;

}  // namespace convnet
