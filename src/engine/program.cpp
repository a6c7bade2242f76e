#include "engine/program.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "convnet/core/stopwatch.h"

namespace convnet::engine {

Region Program::reserve(Area area, Index floats) {
  const auto kind = static_cast<int>(area);
  const Region region{area, area == Area::scratch ? 0 : used_[kind]};
  used_[kind] = region.offset + staggered(floats);
  sizes_[kind] = std::max(sizes_[kind], used_[kind]);
  return region;
}

void Program::begin_layer(Index layer) {
  layer_ = layer;
  used_[static_cast<int>(Area::temporary)] = 0;
}

void Program::add(Stage stage) {
  segments_.back().steps.emplace_back();
  add_beside(std::move(stage));
}

void Program::add_beside(Stage stage) {
  std::vector<Step>& steps = segments_.back().steps;
  if (steps.empty()) steps.emplace_back();
  steps.back().pieces += stage.pieces;
  steps.back().entries.push_back({std::move(stage), layer_});
}

void Program::add_whole_batch(std::function<void(Index)> call) {
  segments_.back().finish = std::move(call);
  segments_.emplace_back();
}

void Program::run(Team& team, Index images) {
  const Index shards = ceil_div(images, shard_size_);
  const Index workers = team.workers();
  const bool by_shard = shards % workers == 0 || shards > 3 * workers;
  // A shard that one worker takes from start to end can use that worker's memory, which is in
  // cache.
  const Index slots = by_shard ? workers : shards;
  const std::array counts{segments_.size() > 1 ? shards : slots, slots, workers};
  for (std::size_t area = 0; area < memory_.size(); ++area) {
    while (std::ssize(memory_[area]) < counts[area]) memory_[area].emplace_back(sizes_[area]);
  }
  for (Segment& segment : segments_) {
    if (by_shard) {
      run_by_shard(segment, team, shards, images);
    } else {
      run_by_step(segment, team, shards, images);
    }
    if (segment.finish) segment.finish(shards);
  }
}

Shard Program::shard_at(Index index, Index slot, int worker, Index images) {
  const Index first = index * shard_size_;
  return {index,
          first,
          std::min(shard_size_, images - first),
          worker,
          {memory_[0][segments_.size() > 1 ? index : slot].data(), memory_[1][slot].data(),
           memory_[2][worker].data()}};
}

void Program::run_by_shard(Segment& segment, Team& team, Index shards, Index images) {
  team.for_each(shards, [&](Index index, int worker) {
    const Shard shard = shard_at(index, worker, worker, images);
    for (Step& step : segment.steps) {
      for (Entry& entry : step.entries) run_entry(entry, shard, {0, entry.stage.pieces});
    }
  });
}

void Program::run_by_step(Segment& segment, Team& team, Index shards, Index images) {
  for (Step& step : segment.steps) {
    team.for_each(shards * step.pieces, [&](Index task, int worker) {
      const Index index = task / step.pieces;
      Index piece = task % step.pieces;
      auto entry = step.entries.begin();
      for (; piece >= entry->stage.pieces; ++entry) piece -= entry->stage.pieces;
      run_entry(*entry, shard_at(index, index, worker, images), {piece, piece + 1});
    });
  }
}

void Program::run_entry(Entry& entry, const Shard& shard, Range pieces) {
  if (entry.seconds_by_worker.empty()) return entry.stage.run(shard, pieces);
  const Stopwatch clock;
  entry.stage.run(shard, pieces);
  entry.seconds_by_worker[shard.worker] += clock.seconds();
}

void Program::start_timing(const Team& team) {
  for (Segment& segment : segments_) {
    for (Step& step : segment.steps) {
      for (Entry& entry : step.entries) entry.seconds_by_worker.assign(team.workers(), 0);
    }
  }
}

void Program::report_times(std::vector<StageTime>& times) const {
  for (const Segment& segment : segments_) {
    for (const Step& step : segment.steps) {
      for (const auto& [stage, layer, seconds] : step.entries) {
        times.push_back({layer, stage.name, stage.pieces, stage.multiply_adds,
                         std::reduce(seconds.begin(), seconds.end())});
      }
    }
  }
}

}  // namespace convnet::engine
