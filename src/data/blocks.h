#pragma once

#include <algorithm>

#include "convnet/core/team.h"

namespace convnet {

/// Calls `task(first, last)` on runs of items that together hold about 256 KiB.
inline void for_each_block(Team& team, Index count, Index bytes_each,
                           FunctionRef<void(Index first, Index last)> task) {
  const Index block = std::max<Index>(1, (Index{1} << 18) / std::max<Index>(1, bytes_each));
  team.for_each(ceil_div(count, block), [&](Index index, int /*worker*/) {
    task(index * block, std::min(count, (index + 1) * block));
  });
}

}  // namespace convnet
