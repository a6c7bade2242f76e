#include "report/demo/demo.h"

#include <algorithm>
#include <chrono>

#include <nlohmann/json.hpp>

#include "convnet/train/evaluation.h"
#include "core/text.h"
#include "eval/probabilities.h"
#include "io/json.h"
#include "predict/handwriting/ink.h"
#include "predict/input.h"
#include "report/pictures.h"
#include "report_assets.h"

namespace convnet {
namespace report {
namespace {

constexpr Index most_listed_classes = 1000;

Markup class_list(std::span<const std::string> classes) {
  const Index listed = std::min(std::ssize(classes), most_listed_classes);
  Markup items;
  for (const std::string& name : classes.first(listed)) items += html("<li>{}</li>", name);
  return html("<p>The model's {} classes{}:</p><ul class='classes' tabindex='0'>{}</ul>",
              with_commas(std::ssize(classes)),
              listed < std::ssize(classes) ? ", the first " + with_commas(listed) : "", items);
}

/// What to give this model, and what becomes of it.
std::string advice_for(const Model& model) {
  const Framing& framing = model.framing;
  if (is_pen(framing)) {
    return "Draw one with a mouse, a pen or a finger, at any size and place. Or choose, drop or "
           "paste a picture of one.";
  }
  if (framing.has_figures()) {
    return fmt::format(
        "Draw one as a filled shape, at any size and place. Or choose, drop or paste a picture of "
        "one on a plain {} background, framed like the training pictures.",
        framing.background < framing.ink ? "dark" : "light");
  }
  const Shape input = model.architecture.input();
  const Fit fit = model.preparation.fit;
  return fmt::format(
      "Choose, drop or paste a picture of one. It is {} to {} × {} pixels. You can draw too, but a "
      "drawing means little to a model of photographs.",
      fit == Fit::crop  ? "cropped and scaled"
      : fit == Fit::pad ? "padded and scaled"
                        : "stretched",
      input.width, input.height);
}

Markup pad_card(const Model& model) {
  return html(R"(<figure id='input'><div id='sheet'>
<canvas class='pad' width='280' height='280' aria-label='Drawing pad'></canvas>
<canvas id='preview' role='img' aria-label='The chosen picture'></canvas>
<p id='prompt' data-of-model>{}</p></div>
<div id='controls'><button id='clear' title='Escape'>Clear</button>
<button id='choose'>Choose a picture</button><small id='file-name'></small>
<input id='file' type='file' accept='image/*,.pbm,.pgm,.ppm,.pnm' hidden></div></figure>)",
              model.framing.has_figures() ? "Draw here" : "Drop or paste a picture here");
}

Markup answer_card(const Model& model) {
  return html(R"(<figure id='answer'><p id='status' class='notice' role='status'></p>
<div id='result' aria-live='polite'></div>
<div id='hint' data-of-model>{}<p>{}</p><small>A picture's file may have up to {} MiB.
Escape clears the pad.</small></div></figure>)",
              class_list(model.classes), advice_for(model), Demo::most_picture_bytes >> 20);
}

}  // namespace
}  // namespace report

Demo::Demo(const Model& model, Team& team)
    : model_(model),
      scorer_(model, team, 1),
      instance_(std::to_string(std::chrono::system_clock::now().time_since_epoch().count())) {}

std::string Demo::page(std::string_view name) const {
  using namespace report;
  // After a restart, the script takes the elements with data-of-model from the new page.
  return report::page(
      fmt::format("{} · convnet demo", name),
      html("<style>{}</style><header><p class='name'>Demo · <span id='model' data-of-model "
           "data-instance='{}'>{}</span></p></header><div id='bench'>{}{}</div>"
           "<div id='inside' hidden>{}</div><script type='module'>{}</script>",
           Markup{std::string(assets::demo_css)}, instance_, name, pad_card(model_),
           answer_card(model_),
           card("Maps, layer by layer", html("<div id='maps'></div>"),
                "Orange is positive and blue negative, on a scale for each layer."),
           Markup{std::string(assets::demo_js)}));
}

std::string Demo::classify(std::string_view picture, std::string_view name, bool drawn) {
  // The pad's black on white means nothing to a model of solid figures until it is fitted.
  const bool solid = model_.framing.has_figures() && !is_pen(model_.framing);
  const NetworkInput input =
      network_input(input_bytes(decode_raw_image(picture, name), model_), model_,
                    drawn && solid ? Fitting::always : Fitting::automatic);
  const Image& seen = input.picture;
  // Not the last of the maps, which leave out the model's test-time views.
  const std::vector<float> scores = scorer_.scores(seen.pixels);
  return json_text(
      {{"label", model_.classes.at(best_class(scores))},
       {"probabilities", softmax(scores)},
       {"fitted", input.fitted},
       {"result_html", report::prediction(model_, seen.pixels, scores).code},
       {"maps_html", report::layer_maps(model_.architecture, scorer_.maps(seen.pixels)).code}});
}

}  // namespace convnet
