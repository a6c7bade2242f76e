#pragma once

#include <string>
#include <string_view>

#include "convnet/train/evaluation.h"

namespace convnet {

/// The text of evaluation.json, for code that has no other use for the JSON library.
std::string evaluation_text(const Evaluation& evaluation);

/// Whether all of a part's samples were scored, so that a mistake's index is below their number.
enum class Coverage { whole, some };
Evaluation parse_evaluation(std::string_view text, std::string_view name,
                            Coverage coverage = Coverage::whole);

}  // namespace convnet
