#pragma once

#include <array>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "convnet/data/load.h"

namespace convnet::testing {

inline constexpr const char* image_tag = "'><img src=x onerror=alert(1)>&amp;";

/// Every `stride`-th digit of the sample as CSV, with three classes named as if they were code.
inline std::string oddly_named_digits(Index stride) {
  const std::array<const char*, 10> names{"<script>", "1", "=1+1", image_tag, "4",
                                          "5",        "6", "7",    "8",       "9"};
  Team team;
  const Dataset digits = load_data({.source = "mnist-sample"}, team).train;
  std::string table = "label";
  for (Index i = 0; i < digits.shape.size(); ++i) table += fmt::format(",pixel{}", i);
  for (Index i = 0; i < digits.size(); i += stride) {
    table +=
        fmt::format("\n\"{}\",{}", names.at(digits.labels[i]), fmt::join(digits.image(i), ","));
  }
  return table;
}

}  // namespace convnet::testing
