#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

#include "convnet/io/array_view.h"

namespace convnet::python {

namespace nb = nanobind;

/// Text or a file's name, which the package has encoded: neither need be valid UTF-8.
inline std::string from_bytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

/// With what is not UTF-8 replaced.
nb::str to_str(std::string_view text);

/// Keeps a numpy array's memory in place. It is made and destroyed with the GIL held.
class HeldArray {
 public:
  HeldArray(std::string name, nb::handle array);
  ~HeldArray() { PyBuffer_Release(&buffer_); }
  HeldArray(const HeldArray&) = delete;
  HeldArray& operator=(const HeldArray&) = delete;

  const ArrayView& view() const { return view_; }
  Index bytes() const { return buffer_.len; }

 private:
  Py_buffer buffer_{};
  ArrayView view_;
};

/// Bad input becomes ValueError, and a failure of the system OSError.
void translate_exceptions();

}  // namespace convnet::python
