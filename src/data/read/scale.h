#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "convnet/core/preparation.h"
#include "convnet/core/shape.h"

namespace convnet {

/// A histogram of pixels as their files store them. It does not depend on the order in which they
/// come, so neither does the scale that is chosen from it.
class StoredValues {
 public:
  struct Bin {
    double value;
    Index count;
  };

  void add(std::span<const double> values);
  void add(std::span<const float> values);
  void add(double value) { add(std::span<const double>(&value, 1)); }
  /// The same as add(), but quicker.
  void add_small(std::uint8_t value, Index count = 1) { small_[value] += count; }
  /// Values that a file stores as bytes. All that matters of them is whether any is above 1.
  void add_bytes(std::span<const std::uint8_t> bytes);
  void add(const StoredValues& other);

  /// Ascending, and without the bytes.
  std::vector<Bin> bins() const;
  bool finite() const { return finite_; }
  bool whole() const { return whole_; }
  bool bytes_are_binary() const { return brightest_byte_ == 1; }

  /// How many pictures the values came from.
  Index pictures = 0;
  bool signed_bytes = false;

 private:
  /// A bin is a float with 11 bits of mantissa, so whole numbers up to 4,096 have one each. A page
  /// holds those of one sign and exponent.
  static constexpr std::uint32_t bin_width = 1 << 12;
  static constexpr std::uint32_t page_bins = 1 << 11;

  template <typename Real>
  void add_all(std::span<const Real> values);

  void add_to_bin(std::uint32_t bin, Index count) {
    const std::size_t page = bin / page_bins;
    if (page >= pages_.size()) pages_.resize(page + 1);
    if (pages_[page].empty()) pages_[page].resize(page_bins);
    Index& total = pages_[page][bin % page_bins];
    if (total == 0) filled_.push_back(bin);
    total += count;
  }
  Index count_in(std::uint32_t bin) const { return pages_[bin / page_bins][bin % page_bins]; }

  std::vector<std::vector<Index>> pages_;
  /// The bins that are not empty, so that one picture costs no walk through the pages.
  std::vector<std::uint32_t> filled_;
  std::array<Index, 256> small_{};
  double low_ = INFINITY;
  double high_ = -INFINITY;
  int brightest_byte_ = 0;
  bool finite_ = true;
  bool whole_ = true;
};

/// The scale for a data set whose training part has these values: a customary one, such as 0 to 1
/// or 12 bits, if they fill a good part of it, and else their own range. Outliers are ignored.
PixelRange choose_range(const StoredValues& values);

/// The scale on which to read an array or a table of a data set. It is the data set's, unless the
/// file is plainly in other units, as bytes are beside floats from 0 to 1. `name` is for messages.
PixelRange range_of_file(const StoredValues& values, const Preparation& preparation,
                         const std::string& name);

/// What a user should hear if `range` cuts off some of the values.
std::optional<std::string> clipping_note(const StoredValues& values, PixelRange range,
                                         const std::string& name);

}  // namespace convnet
