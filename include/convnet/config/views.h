#pragma once

namespace convnet {

/// Test-time augmentation: a picture's scores are a weighted mean over these views of it.
struct Views {
  /// Each view is also taken mirrored left to right.
  bool flip = false;
  /// Two more views, moved this many pixels each way along the main diagonal with reflected edges.
  /// Together they weigh as much as the unmoved one.
  int translate = 0;

  int count() const { return (flip ? 2 : 1) * (translate > 0 ? 3 : 1); }
  bool operator==(const Views&) const = default;
};

}  // namespace convnet
