#include "engine/program.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace convnet::engine {
namespace {

/// How many microbatches go to one worker each, from start to end. The rest would leave workers
/// idle, so their pieces are shared; but after three rounds that gains less than its waits cost.
Index taken_whole(Index microbatches, Index workers) {
  return microbatches > 3 * workers ? microbatches : microbatches - microbatches % workers;
}

}  // namespace

Region Program::reserve_prepared(Index floats) {
  return prepared_.emplace_back(
      memory_.reserve(Area::prepared, floats, segments_.back().preparation.number));
}

void Program::add(Routine routine) {
  segments_.back().steps.push_back({.number = steps_++});
  add_beside(std::move(routine));
}

void Program::add_beside(Routine routine) {
  parallel_ |= routine.pieces > 1;
  segments_.back().steps.back().add({std::move(routine), layer_});
}

void Program::add_preparation(Routine routine, Index scratch_floats) {
  Step& step = segments_.back().preparation;
  memory_.reserve_scratch(scratch_floats, step.number);
  step.add({std::move(routine), layer_});
}

void Program::add_whole_batch(Routine routine) {
  end_segment();
  segments_.push_back({{.number = steps_++}});
  add_preparation(std::move(routine));
}

void Program::end_segment() {
  for (const Region region : std::exchange(prepared_, {})) keep(region);
}

void Program::place_memory() {
  end_segment();
  std::vector<Index> whole_batch;
  whole_batch.reserve(segments_.size());
  for (const Segment& segment : segments_) whole_batch.push_back(segment.preparation.number);
  memory_.place(steps_, whole_batch);
}

ByArea<Index> Program::copies_for(Index microbatches, Index workers) const {
  ByArea<Index> copies{};
  copies[Area::kept] = microbatches;
  copies[Area::temporary] = std::min(microbatches, workers);
  copies[Area::scratch] = workers;
  // What fits in a core's cache is quicker to make there than to fetch from another's. These 1.6 MB
  // are about a second-level cache and its share of the third.
  constexpr Index small = 400000;
  const bool each_prepares =
      segments_.size() == 1 && microbatches >= workers && memory_.size(Area::prepared) < small;
  copies[Area::prepared] = each_prepares ? workers : 1;
  return copies;
}

Index Program::floats_needed(Index images, Index workers) const {
  const ByArea<Index> copies = copies_for(ceil_div(images, microbatch_size_), workers);
  Index floats = 0;
  for (const Area area : all_areas) floats += copies[area] * memory_.size(area);
  return floats;
}

void Program::run(Team& team, Index images) {
  const Index microbatches = ceil_div(images, microbatch_size_);
  // A rehearsal's times say nothing of whether sharing pays, and a new trial shares.
  if (microbatches == 1 && parallel_ && !team.rehearses()) {
    trial_.begin_pass(std::exchange(pass_clock_, {}).seconds());
  }
  alone_ = microbatches == 1 && !(parallel_ && trial_.shares());
  const Index workers = alone_ ? 1 : team.workers();
  const Index whole = taken_whole(microbatches, workers);
  const ByArea<Index> copies = copies_for(microbatches, workers);
  memory_.allocate(copies);
  team.hold([&] {
    for (auto& [preparation, steps] : segments_) {
      if (segments_.size() > 1 || prepared_copies_ < copies[Area::prepared]) {
        prepare(preparation, team, copies[Area::prepared]);
      }
      if (whole > 0) run_by_microbatch(steps, team, whole, images);
      if (whole < microbatches) {
        for (Step& step : steps) run_by_piece(step, team, {whole, microbatches}, images);
      }
    }
  });
}

Microbatch Program::microbatch_at(Index index, Index slot, int worker, Index images) {
  const Index first = index * microbatch_size_;
  Microbatch micro{index, first, std::min(microbatch_size_, images - first), worker};
  ByArea<Index> copies{};
  copies[Area::kept] = index;
  copies[Area::temporary] = slot;
  copies[Area::scratch] = worker;
  copies[Area::prepared] = worker < prepared_copies_ ? worker : 0;
  memory_.lend(micro, copies);
  return micro;
}

void Program::for_each(Team& team, Index count, FunctionRef<void(Index, int)> task) const {
  if (!alone_) return team.for_each(count, task);
  for (Index index = 0; index < count; ++index) task(index, 0);
}

void Program::prepare(Step& step, Team& team, Index copies) {
  const auto at = [&](Index copy, int worker) {
    Microbatch micro{.index = copy, .worker = worker};
    ByArea<Index> lent{};
    lent[Area::scratch] = worker;
    lent[Area::prepared] = copy;
    memory_.lend(micro, lent);
    return micro;
  };
  for (Index copy = 0; guards_arenas && copy < copies; ++copy) {
    memory_.guard(step.number, at(copy, 0), {Area::prepared});
  }
  for_each(team, copies * step.pieces, [&](Index task, int worker) {
    const Microbatch micro = at(task / step.pieces, worker);
    memory_.guard(step.number, micro, {Area::scratch});
    step.run_piece(micro, task % step.pieces);
  });
  prepared_copies_ = copies;
}

void Program::run_by_microbatch(std::vector<Step>& steps, Team& team, Index count, Index images) {
  team.for_each(count, [&](Index index, int worker) {
    const Microbatch micro = microbatch_at(index, worker, worker, images);
    for (Step& step : steps) {
      memory_.guard(step.number, micro, {Area::kept, Area::temporary, Area::scratch});
      for (Entry& entry : step.entries) entry.run(micro, {0, entry.routine.pieces});
    }
  });
}

void Program::run_by_piece(Step& step, Team& team, Range microbatches, Index images) {
  const auto at = [&](Index slot, int worker) {
    return microbatch_at(microbatches.begin + slot, slot, worker, images);
  };
  for (Index slot = 0; guards_arenas && slot < microbatches.size(); ++slot) {
    memory_.guard(step.number, at(slot, 0), {Area::kept, Area::temporary});
  }
  team.for_each(microbatches.size() * step.pieces, [&](Index task, int worker) {
    const Microbatch micro = at(task / step.pieces, worker);
    memory_.guard(step.number, micro, {Area::scratch});
    step.run_piece(micro, task % step.pieces);
  });
}

void Program::Step::add(Entry entry) {
  pieces += entry.routine.pieces;
  entries.push_back(std::move(entry));
}

void Program::Step::run_piece(const Microbatch& micro, Index piece) {
  auto entry = entries.begin();
  for (; piece >= entry->routine.pieces; ++entry) piece -= entry->routine.pieces;
  entry->run(micro, {piece, piece + 1});
}

void Program::Entry::run(const Microbatch& micro, Range pieces) {
  if (seconds_by_worker.empty()) return routine.run(micro, pieces);
  const Stopwatch clock;
  routine.run(micro, pieces);
  seconds_by_worker[micro.worker] += clock.seconds();
}

void Program::for_entries(FunctionRef<void(Entry&)> body) {
  for (Segment& segment : segments_) {
    for (Entry& entry : segment.preparation.entries) body(entry);
    for (Step& step : segment.steps) {
      for (Entry& entry : step.entries) body(entry);
    }
  }
}

void Program::start_timing(const Team& team) {
  for_entries([&](Entry& entry) { entry.seconds_by_worker.assign(team.workers(), 0); });
}

std::vector<RoutineTime> Program::times() {
  std::vector<RoutineTime> times;
  for_entries([&](const Entry& entry) {
    // A layer can repeat a routine, as for each band of tiles.
    auto time = std::ranges::find_if(times, [&](const RoutineTime& other) {
      return other.layer == entry.layer && other.name == entry.routine.name;
    });
    if (time == times.end()) {
      time = times.insert(time, {entry.layer, entry.routine.name, entry.routine.pieces});
    }
    time->multiply_adds += entry.routine.multiply_adds;
    time->seconds += std::reduce(entry.seconds_by_worker.begin(), entry.seconds_by_worker.end());
  });
  return times;
}

}  // namespace convnet::engine
