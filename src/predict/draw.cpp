#include "predict/draw.h"

#include <algorithm>

#include <stb_easy_font.h>

namespace convnet {

void fill_rectangle(Image& picture, int top, int left, Extent size, Colour colour) {
  const auto [channels, height, width] = picture.shape;
  for (Index row = std::max(top, 0); row < std::min(top + size.height, height); ++row) {
    for (Index column = std::max(left, 0); column < std::min(left + size.width, width); ++column) {
      std::ranges::copy(colour, &picture.pixels[(row * width + column) * channels]);
    }
  }
}

void draw_text(Image& picture, int top, int left, std::string text, int dot, Colour ink,
               Colour paper) {
  std::ranges::replace_if(text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  fill_rectangle(picture, top, left,
                 {text_height * dot, (stb_easy_font_width(text.data()) + 3) * dot}, paper);
  // The font gives rectangles, as four corners each, in this form.
  struct Vertex {
    float x, y, z;
    std::uint32_t colour;
  };
  std::vector<std::array<Vertex, 4>> strokes(32 * text.size());
  strokes.resize(stb_easy_font_print(2, 2, text.data(), nullptr, strokes.data(),
                                     strokes.size() * sizeof strokes[0]));
  for (const auto& [first, second, opposite, fourth] : strokes) {
    fill_rectangle(picture, top + first.y * dot, left + first.x * dot,
                   {static_cast<int>(opposite.y - first.y) * dot,
                    static_cast<int>(opposite.x - first.x) * dot},
                   ink);
  }
}

}  // namespace convnet
