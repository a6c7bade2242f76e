#include "conversions.h"

#include <exception>
#include <system_error>
#include <utility>

#include "convnet/core/error.h"

namespace convnet::python {

nb::str to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

HeldArray::HeldArray(std::string name, nb::handle array) : view_{.name = std::move(name)} {
  view_.type = nb::str(nb::object(array.attr("dtype").attr("str"))).c_str();
  if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_STRIDES) != 0) throw nb::python_error();
  view_.first = buffer_.buf;
  view_.sizes.assign(buffer_.shape, buffer_.shape + buffer_.ndim);
  view_.strides.assign(buffer_.strides, buffer_.strides + buffer_.ndim);
}

void translate_exceptions() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*unused*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      PyErr_SetObject(PyExc_ValueError, to_str(error.what()).ptr());
    } catch (const std::system_error& error) {
      PyErr_SetObject(PyExc_OSError,
                      nb::make_tuple(error.code().value(), to_str(error.what())).ptr());
    }
  });
}

}  // namespace convnet::python
