#include "engine/memory.h"

#include <algorithm>
#include <map>

namespace convnet::engine {

Region Memory::reserve(Area area, Index floats, Index step) {
  blocks_.push_back({floats, {step, step + 1}});
  places_.push_back({area});
  return Region{std::ssize(blocks_) - 1};
}

void Memory::keep(Region region, Index step) {
  Index& end = blocks_[static_cast<Index>(region)].steps.end;
  end = std::max(end, step + 1);
}

void Memory::reserve_scratch(Index floats, Index step) {
  scratch_.resize(std::max(std::ssize(scratch_), step + 1));
  scratch_[step] = std::max(scratch_[step], floats);
}

void Memory::place(Index steps, const std::vector<Index>& whole_batch) {
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const Range life = blocks_[block].steps;
    const auto next = std::ranges::upper_bound(whole_batch, life.begin);
    if (places_[block].area == Area::temporary && next != whole_batch.end() && *next < life.end) {
      places_[block].area = Area::kept;
    }
  }
  live_.resize(guards_arenas ? steps : 0);
  for (const Area area : {Area::kept, Area::temporary, Area::prepared}) place_blocks(area);

  scratch_.resize(steps);
  arenas_[Area::scratch].reserve(std::ranges::max(scratch_));
  for (Index step = 0; step < std::ssize(live_); ++step) {
    live_[step][Area::scratch] = {{0, scratch_[step]}};
  }
}

void Memory::place_blocks(Area area) {
  Arena& arena = arenas_[area];
  std::multimap<Index, Index> offsets_by_end;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    if (places_[block].area != area) continue;
    const auto [floats, life] = blocks_[block];
    while (!offsets_by_end.empty() && offsets_by_end.begin()->first <= life.begin) {
      arena.release(offsets_by_end.extract(offsets_by_end.begin()).mapped());
    }
    const Index offset = places_[block].offset = arena.reserve(floats);
    offsets_by_end.emplace(life.end, offset);
    for (Index step = life.begin; step < std::min(life.end, std::ssize(live_)); ++step) {
      live_[step][area].push_back({offset, offset + floats});
    }
  }
}

void Memory::allocate(const ByArea<Index>& copies) {
  for (const Area area : all_areas) arenas_[area].allocate(copies[area]);
}

void Memory::lend(Microbatch& micro, const ByArea<Index>& copies) {
  for (const Area area : all_areas) micro.areas[area] = arenas_[area].copy(copies[area]);
  micro.places = places_.data();
}

void Memory::guard(Index step, const Microbatch& micro, std::initializer_list<Area> areas) const {
  if constexpr (guards_arenas) {
    for (const Area area : areas) {
      arenas_[area].poison_all_but(live_[step][area], micro.areas[area]);
    }
  }
}

}  // namespace convnet::engine
