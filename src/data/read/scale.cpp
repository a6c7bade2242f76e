#include "data/read/scale.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "convnet/core/error.h"
#include "core/text.h"

namespace convnet {

namespace {

constexpr PixelRange byte_range{0, 255};
constexpr PixelRange unit_range{0, 1};
constexpr PixelRange symmetric_range{-1, 1};
constexpr PixelRange signed_byte_range{-128, 127};
/// Cubic resizing overshoots the ends of 0 to 1 a little.
constexpr double overshoot = 0.2;

double span_of(PixelRange range) { return range.high - range.low; }

struct Spread {
  PixelRange all;
  /// Less the few lowest and highest values.
  PixelRange bulk;
  /// Less the outliers, which lie further from the bulk than the bulk is wide.
  PixelRange usual;
};

Spread spread_of(const std::vector<StoredValues::Bin>& bins, Index pictures) {
  Index total = 0;
  for (const auto& bin : bins) total += bin.count;
  // A dead or hot pixel recurs in every picture, and a large sensor has several.
  const Index few = std::min(ceil_div(total, 100), std::max(2 * pictures, total / 10'000));
  const auto past_few = [few](auto bin) {
    for (Index seen = bin->count; seen <= few; seen += bin->count) ++bin;
    return bin->value;
  };
  Spread spread{.all = {bins.front().value, bins.back().value}};
  if (total > few) spread.bulk = {past_few(bins.begin()), past_few(bins.rbegin())};
  if (total <= few || span_of(spread.bulk) <= 0) spread.bulk = spread.all;
  spread.usual = spread.bulk;
  for (const auto& [value, count] : bins) {
    if (std::max(spread.bulk.low - value, value - spread.bulk.high) > span_of(spread.bulk)) {
      continue;
    }
    spread.usual = {std::min(spread.usual.low, value), std::max(spread.usual.high, value)};
  }
  return spread;
}

/// With ends that people can read and type.
PixelRange rounded_range(PixelRange range) {
  if (span_of(range) <= 0) return {std::min(range.low, 0.0), std::max(range.high, 1.0)};
  const int digits = 2 - static_cast<int>(std::floor(std::log10(span_of(range))));
  const double power = std::pow(10, std::abs(digits));
  const auto round = [&](double end) {
    return (digits > 0 ? std::round(end * power) / power : std::round(end / power) * power) + 0.0;
  };
  return {round(range.low), round(range.high)};
}

/// A model without a range was trained on files that each took one of these scales.
std::optional<PixelRange> fixed_range(const StoredValues& values, PixelRange all) {
  if (values.signed_bytes && all.low < 0) return signed_byte_range;
  if (all.high <= 1 + overshoot && all.low >= -overshoot) return unit_range;
  if (all.high <= 1 + overshoot && all.low >= -1 - overshoot) return symmetric_range;
  if (all.low > -0.5 && all.high < 255.5) return byte_range;
  if (values.whole() && all.low >= 0 && all.high <= 65535) return PixelRange{0, 65535};
  return std::nullopt;
}

}  // namespace

template <typename Real>
void StoredValues::add_all(std::span<const Real> values) {
  // In locals, since a store to a bin might otherwise be taken to change them.
  Index zeros = 0;
  double low = low_;
  double high = high_;
  for (const double value : values) {
    if (value == 0) {
      ++zeros;
    } else if (std::abs(value) < 1e38) {
      low = std::min(low, value);
      high = std::max(high, value);
      if (whole_) whole_ = value == std::floor(value);
      const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
      add_to_bin((bits + bin_width / 2) / bin_width, 1);
    } else {
      finite_ = false;
    }
  }
  small_[0] += zeros;
  low_ = low;
  high_ = high;
}

void StoredValues::add(std::span<const double> values) { add_all(values); }
void StoredValues::add(std::span<const float> values) { add_all(values); }

void StoredValues::add_bytes(std::span<const std::uint8_t> bytes) {
  for (std::size_t at = 0; at < bytes.size() && brightest_byte_ <= 1; ++at) {
    brightest_byte_ = std::max<int>(brightest_byte_, bytes[at]);
  }
}

void StoredValues::add(const StoredValues& other) {
  for (const std::uint32_t bin : other.filled_) add_to_bin(bin, other.count_in(bin));
  std::ranges::transform(small_, other.small_, small_.begin(), std::plus());
  low_ = std::min(low_, other.low_);
  high_ = std::max(high_, other.high_);
  brightest_byte_ = std::max(brightest_byte_, other.brightest_byte_);
  finite_ = finite_ && other.finite_;
  whole_ = whole_ && other.whole_;
  pictures += other.pictures;
  signed_bytes = signed_bytes || other.signed_bytes;
}

std::vector<StoredValues::Bin> StoredValues::bins() const {
  std::vector<Bin> bins;
  bins.reserve(filled_.size());
  for (const std::uint32_t bin : filled_) {
    const double value = std::bit_cast<float>(bin * bin_width);
    bins.push_back({std::clamp(value, low_, high_), count_in(bin)});
  }
  // Values that lie close together, far from zero, are finer than the bins.
  if (!bins.empty() && high_ - low_ < std::abs(high_) / 128) {
    Index count = 0;
    for (const Bin& bin : bins) count += bin.count;
    bins = {{low_, count - count / 2}, {high_, count / 2}};
  }
  for (int value = 0; value < std::ssize(small_); ++value) {
    if (small_[value] > 0) bins.push_back({1.0 * value, small_[value]});
  }
  std::ranges::sort(bins, {}, &Bin::value);
  return bins;
}

PixelRange choose_range(const StoredValues& values) {
  const auto bins = values.bins();
  if (bins.empty()) return values.bytes_are_binary() ? unit_range : byte_range;
  const auto [all, bulk, usual] = spread_of(bins, values.pictures);
  if (values.signed_bytes && all.low < 0) return signed_byte_range;
  // Bytes lose nothing as they are, whatever type holds them.
  if (values.whole() && bulk.low >= 0 && bulk.high <= 255) {
    const double top = all.high <= 255 ? all.high : usual.high;
    return top == 1 ? unit_range : byte_range;
  }

  PixelRange customary = byte_range;
  double least_filled = 0.25;
  if (bulk.high <= 1 + overshoot && bulk.low >= -1 - overshoot) {
    customary = bulk.low >= -overshoot * bulk.high ? unit_range : symmetric_range;
  } else {
    // The bins round 65,535 up.
    while (bulk.high > customary.high + 1) {
      customary.high = 2 * customary.high + 1;
      least_filled = 0.45;
    }
    if (bulk.low <= -0.5 || customary.high > 65535) return rounded_range(usual);
  }
  return span_of(usual) >= least_filled * span_of(customary) ? customary : rounded_range(usual);
}

PixelRange range_of_file(const StoredValues& values, const Preparation& preparation,
                         const std::string& name) {
  const auto bins = values.bins();
  if (bins.empty()) {
    const bool binary = values.bytes_are_binary();
    if (preparation.range.value_or(unit_range) == unit_range) {
      return binary ? unit_range : byte_range;
    }
    return preparation.range_for(false).value_or(byte_range);
  }
  const Spread spread = spread_of(bins, values.pictures);
  if (!preparation.range) {
    if (const auto fixed = fixed_range(values, spread.all)) return *fixed;
    throw InputError(
        "{} holds values from {:.4g} to {:.4g}, and the model does not record its scale; save them "
        "from 0 to 255 or from 0 to 1",
        name, spread.all.low, spread.all.high);
  }

  // Brightness alone never makes values 16 times as large, nor turns counts into fractions.
  const PixelRange range = *preparation.range;
  const PixelRange bulk = spread.bulk;
  const bool far_above = bulk.high > 16 * std::max(span_of(range), std::abs(range.high));
  const bool fractions = !values.whole() && std::max(-bulk.low, bulk.high) <= 1 + overshoot;
  const bool other_units = range == byte_range
                               ? fractions || (preparation.range_is_for_bytes && far_above) ||
                                     (values.signed_bytes && spread.all.low < 0)
                               : span_of(range) < 16 && values.whole() && far_above;
  return other_units ? choose_range(values) : range;
}

std::optional<std::string> clipping_note(const StoredValues& values, PixelRange range,
                                         const std::string& name) {
  const double level = span_of(range) / 255;
  Index clipped = 0;
  Index total = 0;
  double furthest = (range.low + range.high) / 2;
  const auto excess = [&](double value) { return std::max(range.low - value, value - range.high); };
  for (const auto& [value, count] : values.bins()) {
    total += count;
    if (excess(value) > level / 2) clipped += count;
    if (excess(value) > excess(furthest)) furthest = value;
  }
  if (clipped == 0) return std::nullopt;
  return fmt::format("{}: clipped {} of {} values to {:g} to {:g}; the furthest is {:.4g}", name,
                     with_commas(clipped), with_commas(total), range.low, range.high, furthest);
}

}  // namespace convnet
