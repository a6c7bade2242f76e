#pragma once

#include <span>
#include <vector>

#include "sweep/curves.h"
#include "sweep/plan.h"
#include "sweep/summary.h"

// Arms against arms, and the values of one key against each other.
namespace convnet {

/// The names of the pairs that `which` asks for. Arms whose seeds mean different things make no
/// pairs, nor do arms on different data sets.
std::vector<Comparison> pairs_to_compare(Compare which, const Summary& summary);

/// Tests the pairs that `summary.comparisons` names, dropping those with no seed in common, and
/// pools them into `summary.effects`. The arms have been measured, and `curves` has one for each.
void compare_arms(Summary& summary, std::span<const ArmCurves> curves);

}  // namespace convnet
