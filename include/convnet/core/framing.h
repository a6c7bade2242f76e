#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace convnet {

/// How a model's training pictures are framed, so that any other picture can be fitted to them.
/// Levels are bytes; lengths and places are fractions of the picture's size.
struct Framing {
  float background = 0;
  /// The level in the middle of a stroke.
  float ink = 0;
  /// The longer side of the box around the ink. 0 for pictures without a plain background.
  float ink_size = 0;
  /// The width of a stroke, as a fraction of that side.
  float stroke = 0;
  float centre_row = 0.5F;
  float centre_column = 0.5F;
  /// 1 if the ink's centre of mass lies at that centre, 0 if the middle of its box does.
  float by_mass = 0;
  /// How far the training pictures stray from that size and that centre.
  float size_spread = 0;
  float centre_spread = 0;

  /// Whether the pictures are figures on a plain background, rather than photographs.
  bool has_figures() const { return ink_size > 0; }
  bool operator==(const Framing&) const = default;
};

/// Every field with its name in a model file.
inline constexpr auto framing_fields =
    std::to_array<std::pair<std::string_view, float Framing::*>>({
        {"background", &Framing::background},
        {"ink", &Framing::ink},
        {"ink_size", &Framing::ink_size},
        {"stroke", &Framing::stroke},
        {"centre_row", &Framing::centre_row},
        {"centre_column", &Framing::centre_column},
        {"by_mass", &Framing::by_mass},
        {"size_spread", &Framing::size_spread},
        {"centre_spread", &Framing::centre_spread},
    });

}  // namespace convnet
