#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "convnet/core/team.h"
#include "core/stopwatch.h"
#include "engine/memory.h"
#include "engine/microbatch.h"
#include "engine/routine_time.h"
#include "engine/team_trial.h"

namespace convnet::engine {

/// One operation on a microbatch, in pieces that write to different places. `run` does a range of
/// them, and gives the same bits however they are grouped.
struct Routine {
  std::string_view name;
  Index pieces = 1;
  std::function<void(const Microbatch&, Range pieces)> run;
  /// The arithmetic of its matrix products, for each image.
  double multiply_adds = 0;
};

/// A routine's `run` from a function of one piece.
template <typename Body>
auto each_piece(const Body& body) {
  return [body](const Microbatch& micro, Range pieces) {
    for (Index piece = pieces.begin; piece < pieces.end; ++piece) body(micro, piece);
  };
}

/// A routine that calls `body(micro, range)` on as much of `partition` as it can at once.
template <typename Body>
Routine routine_over(std::string_view name, Partition partition, const Body& body) {
  return {name, partition.parts(),
          [=](const Microbatch& micro, Range pieces) { body(micro, partition[pieces]); }};
}

/// A list of routines, the memory that they need, and the ways to run them on a team.
///
/// Microbatches and pieces depend on shapes alone. The team's size decides only who does what: with
/// enough microbatches each worker takes its own through all routines without waiting, and with too
/// few the workers share the pieces of one routine at a time.
class Program {
 public:
  explicit Program(Index microbatch_size) : microbatch_size_(microbatch_size) {}

  /// A microbatch's memory for the next routine.
  Region reserve(Index floats) { return memory_.reserve(Area::temporary, floats, steps_); }
  /// Makes that last through the routines that have been added so far.
  void keep(Region region) { memory_.keep(region, steps_ - 1); }
  /// Memory that a preparation fills, for the routines of the present segment.
  Region reserve_prepared(Index floats);
  /// Scratch memory for the next routine, and those beside it.
  void reserve_scratch(Index floats) { memory_.reserve_scratch(floats, steps_); }
  /// Later routines belong to this layer.
  void begin_layer(Index layer) { layer_ = layer; }

  /// Adds a routine that needs the ones before it to be finished.
  void add(Routine routine);
  /// Adds a routine that may run at the same time as the one before, on the same memory.
  void add_beside(Routine routine);
  /// Begins a segment: what follows waits for every microbatch, and for this routine, which runs
  /// once for them all.
  void add_whole_batch(Routine routine);
  /// Adds a routine that runs before the others of the present segment, once for each copy of the
  /// prepared memory. Its microbatch has no images, and that copy's number for an index.
  void add_preparation(Routine routine, Index scratch_floats = 0);
  Index segment() const { return std::ssize(segments_) - 1; }
  /// Call it after the last routine.
  void place_memory();

  /// What a run on this many images will allocate. Nothing is allocated before the first.
  Index floats_needed(Index images, Index workers) const;
  void run(Team& team, Index images);
  /// The weights have changed. A program of one segment is prepared only after this.
  void forget_preparation() { prepared_copies_ = 0; }

  void start_timing(const Team& team);
  std::vector<RoutineTime> times();
  /// On the team, or on this thread alone if the last run was too small to share.
  void for_each(Team& team, Index count, FunctionRef<void(Index index, int worker)> task) const;

 private:
  struct Entry {
    void run(const Microbatch& micro, Range pieces);

    Routine routine;
    Index layer;
    std::vector<double> seconds_by_worker;
  };
  /// Routines that can run together.
  struct Step {
    void add(Entry entry);
    void run_piece(const Microbatch& micro, Index piece);

    std::vector<Entry> entries;
    Index pieces = 0;
    Index number = 0;
  };
  struct Segment {
    Step preparation;
    std::vector<Step> steps;
  };

  ByArea<Index> copies_for(Index microbatches, Index workers) const;
  Microbatch microbatch_at(Index index, Index slot, int worker, Index images);
  void end_segment();
  void prepare(Step& step, Team& team, Index copies);
  void run_by_microbatch(std::vector<Step>& steps, Team& team, Index count, Index images);
  void run_by_piece(Step& step, Team& team, Range microbatches, Index images);
  void for_entries(FunctionRef<void(Entry&)> body);

  Index microbatch_size_;
  Index layer_ = 0;
  /// Whether some routine is worth cutting into pieces.
  bool parallel_ = false;
  TeamTrial trial_;
  Stopwatch pass_clock_;
  bool alone_ = false;
  /// How many copies of the prepared area are up to date.
  Index prepared_copies_ = 0;
  std::vector<Segment> segments_{1};
  /// The first is the first segment's preparation.
  Index steps_ = 1;
  /// Of the present segment.
  std::vector<Region> prepared_;
  Memory memory_;
};

}  // namespace convnet::engine
