#include <algorithm>
#include <bit>
#include <charconv>

#include <fmt/ranges.h>

#include "convnet/core/error.h"
#include "core/text.h"
#include "io/array_headers.h"
#include "io/file.h"
#include "io/limits.h"

namespace convnet {

namespace {

/// A header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }
class NpyDictionary {
 public:
  NpyDictionary(std::string text, std::string name)
      : text_(std::move(text)), name_(std::move(name)) {
    std::erase(text_, ' ');
    std::ranges::replace(text_, '"', '\'');
  }

  ElementType type() const {
    if (after("descr").starts_with('[')) {
      throw InputError("{} holds records; save pictures and labels as separate arrays", name_);
    }
    const std::string_view text = between(after("descr"), '\'', '\'');
    if (text.size() < 2) refuse();
    const char kind = text[1];
    if (kind == 'O') {
      throw InputError(
          "{} holds pickled Python objects, which can run code and are not read; save one regular "
          "array of numbers, such as numpy.stack gives",
          name_);
    }
    Index size = 0;
    std::from_chars(text.data() + 2, text.data() + text.size(), size);
    const bool big_endian = text[0] == '>';
    if (size > 0 && size <= limits::label_bytes) {
      if (kind == 'S') return {ElementType::ascii, size};
      if (kind == 'U') return {ElementType::unicode, 4 * size, big_endian};
    }
    if (size > 0 && size <= 8 && std::has_single_bit(static_cast<unsigned>(size))) {
      if (kind == 'u' || kind == 'b') return {ElementType::unsigned_integer, size, big_endian};
      if (kind == 'i') return {ElementType::signed_integer, size, big_endian};
      if (kind == 'f' && size > 1) return {ElementType::real, size, big_endian};
    }
    throw InputError("{} has elements of type '{}'; integers, floats and short text are read",
                     name_, decode_text(text));
  }

  std::vector<Index> sizes() const {
    std::vector<Index> sizes;
    for (std::string_view rest = between(after("shape"), '(', ')'); !rest.empty();) {
      Index size = -1;
      const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), size).ptr;
      if (size < 0) refuse();
      sizes.push_back(size);
      rest.remove_prefix(end - rest.data());
      if (rest.starts_with('L')) rest.remove_prefix(1);  // Python 2's long integers
      if (rest.starts_with(',')) rest.remove_prefix(1);
    }
    return sizes;
  }

  bool column_major() const { return after("fortran_order").starts_with("True"); }

 private:
  [[noreturn]] void refuse() const { throw InputError("{} has a damaged npy header", name_); }

  std::string_view after(std::string_view key) const {
    const std::string marker = fmt::format("'{}':", key);
    const std::size_t start = text_.find(marker);
    if (start == text_.npos) refuse();
    return std::string_view(text_).substr(start + marker.size());
  }

  std::string_view between(std::string_view text, char open, char close) const {
    const std::size_t end = text.find(close, 1);
    if (!text.starts_with(open) || end == text.npos) refuse();
    return text.substr(1, end - 1);
  }

  std::string text_;
  std::string name_;
};

}  // namespace

std::string npy_header(std::string_view type, std::span<const Index> sizes) {
  const std::string dictionary = fmt::format(
      "{{'descr': '{}', 'fortran_order': False, 'shape': ({})}}\n", type, fmt::join(sizes, ","));
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size() & 255) +
         static_cast<char>(dictionary.size() >> 8) + dictionary;
}

ArrayHeader read_npy_header(Stream& stream) {
  const int version = static_cast<std::uint8_t>(read_header_bytes(stream, 8)[6]);
  if (version < 1 || version > 3) {
    throw InputError("{} is in version {} of the npy format; 1 to 3 are read", stream.name(),
                     version);
  }
  Index length = 0;
  int shift = 0;
  for (const std::uint8_t byte : read_header_bytes(stream, version == 1 ? 2 : 4)) {
    length |= Index{byte} << std::exchange(shift, shift + 8);
  }
  if (length > limits::npy_header_bytes) {
    throw InputError("{} has a header of {}; the limit is {}", stream.name(), format_bytes(length),
                     format_bytes(limits::npy_header_bytes));
  }
  const NpyDictionary dictionary(read_header_bytes(stream, length), stream.name());
  return {dictionary.type(), dictionary.sizes(), dictionary.column_major()};
}

}  // namespace convnet
