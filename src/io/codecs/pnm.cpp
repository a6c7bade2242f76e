// PBM, PGM and PPM. libnetpbm reports errors through global state, which threads cannot share, and
// stb_image reads neither the plain forms nor the largest value, which sets the scale.

#include <algorithm>
#include <charconv>
#include <optional>

#include "convnet/core/error.h"
#include "io/codecs/codecs.h"

namespace convnet {

namespace {

constexpr std::string_view pnm_spaces = " \t\n\v\f\r";

/// Takes the next number off `rest`, past spaces and comments.
std::optional<std::uint32_t> take_pnm_number(std::string_view& rest, std::size_t most_digits = 10) {
  const auto skip = [&](std::size_t count) { rest.remove_prefix(std::min(count, rest.size())); };
  for (skip(rest.find_first_not_of(pnm_spaces)); rest.starts_with('#');
       skip(rest.find_first_not_of(pnm_spaces))) {
    skip(rest.find_first_of("\r\n"));
  }
  std::uint32_t number = 0;
  const auto [end, error] =
      std::from_chars(rest.data(), rest.data() + std::min(most_digits, rest.size()), number);
  if (error != std::errc()) return std::nullopt;
  skip(end - rest.data());
  return number;
}

class PnmReader {
 public:
  PnmReader(std::string_view bytes, std::string_view name)
      : rest_(bytes.substr(2)),
        name_(name),
        plain_(bytes[1] <= '3'),
        bitmap_(bytes[1] == '1' || bytes[1] == '4') {
    const Index width = number();
    const Index height = number();
    check_picture_size(height, width, name);
    shape_ = {bytes[1] == '3' || bytes[1] == '6' ? 3 : 1, static_cast<int>(height),
              static_cast<int>(width)};
    white_ = bitmap_ ? 1 : number();
    if (white_ < 1 || white_ > 65535) fail(fmt::format("its largest value is given as {}", white_));
    const Index least_size = plain_    ? shape_.size()
                             : bitmap_ ? height * ceil_div(width, 8)
                                       : shape_.size() * (white_ > 255 ? 2 : 1);
    if (std::ssize(rest_) <= least_size) fail("it is cut off");
    // One space ends the header. A program that writes it in text mode on Windows makes that two.
    rest_.remove_prefix(rest_.starts_with("\r\n") && std::ssize(rest_) == least_size + 2 ? 2 : 1);
  }

  RawImage read() {
    if (white_ > 255) {
      std::vector<float> values(shape_.size());
      for (Index at = 0; at < shape_.size(); ++at) values[at] = sample(at);
      return deep_image(shape_, std::move(values), white_);
    }
    if (!plain_ && white_ == 255) return {{shape_, {rest_.begin(), rest_.begin() + shape_.size()}}};
    Image image{shape_, std::vector<std::uint8_t>(shape_.size())};
    for (Index at = 0; at < shape_.size(); ++at) {
      const int level = (255 * sample(at) + white_ / 2) / white_;
      image.pixels[at] = bitmap_ ? 255 - level : level;
    }
    return {std::move(image)};
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError("{} is a damaged PNM: {}", name_, cause);
  }

  Index number(std::size_t most_digits = 10) {
    if (const auto found = take_pnm_number(rest_, most_digits)) return *found;
    fail(rest_.empty() ? "it is cut off" : "it has something else where a number belongs");
  }

  /// To be called in order.
  Index sample(Index at) {
    const auto byte = [&](Index index) { return static_cast<std::uint8_t>(rest_[index]); };
    if (bitmap_ && !plain_) {
      const Index column = at % shape_.width;
      return byte(at / shape_.width * ceil_div(shape_.width, 8) + column / 8) >> (7 - column % 8) &
             1;
    }
    const Index value = plain_         ? number(bitmap_ ? 1 : 10)
                        : white_ > 255 ? 256 * byte(2 * at) + byte(2 * at + 1)
                                       : byte(at);
    if (value > white_) {
      fail(fmt::format("it holds {}, above its largest value, {}", value, white_));
    }
    return value;
  }

  std::string_view rest_;
  std::string_view name_;
  bool plain_;
  bool bitmap_;
  Shape shape_;
  Index white_ = 0;
};

}  // namespace

bool starts_like_pnm(std::string_view bytes) {
  if (bytes.size() < 3 || bytes[0] != 'P' || bytes[1] < '1' || bytes[1] > '6' ||
      (!pnm_spaces.contains(bytes[2]) && bytes[2] != '#')) {
    return false;
  }
  // A long comment can fill the bytes that were given.
  std::string_view rest = bytes.substr(2);
  const bool sized = take_pnm_number(rest).value_or(0) > 0 && take_pnm_number(rest).value_or(0) > 0;
  return sized || (rest.empty() && bytes.contains('#'));
}

StoredPicture decode_pnm(std::string_view bytes, std::string_view name) {
  return {PnmReader(bytes, name).read()};
}

}  // namespace convnet
