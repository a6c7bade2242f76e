#pragma once

#include <memory>
#include <string>

#include "engine/context.h"
#include "engine/epilogue.h"

namespace convnet::engine {

/// The operation of one layer, as routines of its context's program. They refer to it, so it must
/// stay in place.
class Node {
 public:
  Node() = default;
  virtual ~Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  /// Fills the epilogue's input, and has it finish each block.
  virtual void add_forward(const FeatureMap& input, const Epilogue& epilogue) = 0;
  /// Given the gradient of the operation's result.
  virtual void add_backward(const FeatureMap& gradient) = 0;
  /// Such as "winograd 4x4".
  virtual std::string algorithm() const = 0;
};

std::unique_ptr<Node> make_convolution(Context& context, Index index);
std::unique_ptr<Node> make_pooling(Context& context, Index index);

}  // namespace convnet::engine
