#pragma once

#include "conversions.h"

namespace convnet::python {

/// Training and sweeps.
void bind_runs(nb::module_& module);

}  // namespace convnet::python
