#pragma once

#include <initializer_list>
#include <vector>

#include "engine/arena.h"
#include "engine/microbatch.h"

namespace convnet::engine {

/// The memory of a program whose steps are numbered in order. Blocks are placed once the steps that
/// use them are known, and those whose lives do not overlap share a place.
class Memory {
 public:
  /// A block for one microbatch, or a prepared one, that is first written in this step.
  Region reserve(Area area, Index floats, Index step);
  /// The block's contents must last through this step.
  void keep(Region region, Index step);
  void reserve_scratch(Index floats, Index step);

  /// Call it once, after all those. `whole_batch` lists the steps that wait for every microbatch.
  void place(Index steps, const std::vector<Index>& whole_batch);

  /// The floats of one copy.
  Index size(Area area) const { return arenas_[area].size(); }
  void allocate(const ByArea<Index>& copies);
  /// Points a microbatch at these copies.
  void lend(Microbatch& micro, const ByArea<Index>& copies);
  /// Has AddressSanitizer report any access to these areas that the step has no right to.
  void guard(Index step, const Microbatch& micro, std::initializer_list<Area> areas) const;

 private:
  struct Block {
    Index floats;
    Range steps;
  };

  void place_blocks(Area area);

  std::vector<Block> blocks_;
  std::vector<Place> places_;
  /// For each step.
  std::vector<Index> scratch_;
  /// For each step, if arenas are guarded.
  std::vector<ByArea<std::vector<Range>>> live_;
  ByArea<Arena> arenas_;
};

}  // namespace convnet::engine
