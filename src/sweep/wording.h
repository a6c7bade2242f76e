#pragma once

#include <string>
#include <vector>

#include "convnet/core/function_ref.h"
#include "sweep/summary.h"

// A sweep's findings in plain words.
namespace convnet {

/// With more comparisons, a summary tallies them and gives no sentence for each.
constexpr std::size_t most_conclusions = 3;

/// What goes first, in every form of the summary.
struct Headline {
  /// A few words for the top of a page.
  std::string title;
  /// They stand without the title.
  std::vector<std::string> lines;
};
Headline headline_of(const Summary& summary);

/// Whether the arms differ only in what is reseeded, so that their means differ by luck alone.
bool asks_about_spread(const Summary& summary);

/// The quoted names of the arms that `wanted` picks, or the first few of them.
std::string arms_where(const Summary& summary, FunctionRef<bool(const ArmSummary&)> wanted);

}  // namespace convnet
