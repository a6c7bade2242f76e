#include <nanobind/stl/string.h>

#include <string>

#include "cli/progress.h"
#include "computing.h"
#include "conversions.h"
#include "convnet/core/team.h"
#include "core/version.h"
#include "data/read/part.h"
#include "io/resources.h"
#include "models.h"
#include "runs.h"

// Private to the package, which checks the types of what its callers pass. _core.pyi lists it.
NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace convnet;
  using namespace convnet::python;
  // Objects that a daemon thread or a traceback holds at exit are no fault.
  nb::set_leak_warnings(false);
  translate_exceptions();
  module.attr("VERSION") = to_str(version());
  module.attr("MAX_THREADS") = max_threads;
  module.def("default_threads", default_threads);
  module.def("is_square_picture",
             [](Index values) { return shape_of_row(values, std::nullopt).has_value(); });
  module.def("prefer_resource_folder",
             [](const nb::bytes& folder) { prefer_resource_folder(from_bytes(folder)); });
  nb::class_<cli::Progress>(module, "Progress")
      .def(nb::init<std::string, std::string>())
      .def("update", &cli::Progress::update)
      .def("clear", &cli::Progress::clear);
  bind_computing(module);
  bind_models(module);
  bind_runs(module);
}
