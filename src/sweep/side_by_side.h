#pragma once

#include <span>

#include "sweep/design.h"

namespace convnet {

/// How many of `trials` can go side by side in `available` bytes, from 1 to `workers`. Refuses if
/// one of them does not fit alone.
int runs_that_fit(const Design& design, std::span<const Trial> trials, int workers,
                  Index available);

/// How many threads, from 1 to `most`, each of `trials` can have in `available` bytes.
int threads_that_fit(const Design& design, std::span<const Trial> trials, int most,
                     Index available);

/// So many runs at once, with so many of a team's workers each.
struct Lanes {
  int count = 1;
  int threads = 1;
};

/// Calls `task(index, own)` for each index below `count`, in order, with the team of one of the
/// lanes. No more begin after one has thrown.
void side_by_side(Team& team, Lanes lanes, Index count, FunctionRef<void(Index, Team&)> task);

}  // namespace convnet
