#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convnet/data/load.h"
#include "data/read/scale.h"

namespace convnet {

/// A class for each of some samples, as an index into `names`.
struct Labels {
  std::vector<std::int32_t> indices;
  std::vector<std::string> names;
};

/// One part as a reader gives it, before its shape and classes are matched with the others'.
struct RawPart {
  /// Its labels index `label_names`.
  Dataset data;
  std::vector<std::string> label_names;
  /// What a table without labels calls its rows, if it has a column of ids.
  std::vector<std::string> ids;
  /// The pixels as they were stored, and the scale on which they became bytes.
  StoredValues values;
  PixelRange range;
  /// For the manifest: what only reading could tell of the labels.
  std::string account;
  /// If groups were asked for and there are none, what is lacking.
  std::string why_ungrouped;
  std::vector<std::string> notes;
  std::vector<std::string> skipped;
};

/// Gives each distinct label an index, in the order of first sight. Names that look the same are.
class LabelNames {
 public:
  /// `file` is for messages.
  explicit LabelNames(std::string file) : file_(std::move(file)) {}

  std::int32_t index_of(std::string_view name);
  std::int32_t index_of(double number);
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::string file_;
  std::vector<std::string> names_;
  std::map<std::string, std::int32_t, std::less<>> by_name_;
  std::map<double, std::int32_t> by_number_;
};

/// Refuses pictures above the limits on their size.
void check_shape(Shape shape, std::string_view name);

/// Room for `count` pictures; an InputError if they pass the limits or the memory at hand.
void resize_dataset(Dataset& data, Index count, std::string_view name);

/// Copies pixels that are borrowed, before they are changed.
void own_pixels(Dataset& data, std::string_view name);

/// Refuses a file of labels that has not one for each picture.
void check_label_count(std::string_view file, Index labels, std::string_view pictures, Index count);

/// To follow a note on resizing: what became of `count` pictures of other proportions.
std::string reshaping_note(Index count, Fit fit);

/// The shape of a picture given as one row of `count` values: of the size asked for or else square,
/// grey or else in colour.
std::optional<Shape> shape_of_row(Index count, std::optional<Extent> size);

/// From one channel after another to pixel after pixel.
void interleave(const std::uint8_t* planes, Shape shape, std::uint8_t* pixels);

/// Colour pictures given as rows may hold one channel after another. Finds out, and interleaves.
void interleave_if_planar(RawPart& part, std::string_view name);

}  // namespace convnet
