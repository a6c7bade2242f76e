#pragma once

#include <memory>
#include <string>
#include <vector>

#include "convnet/core/team.h"
#include "convnet/model/config.h"
#include "core/rehearsal.h"
#include "engine/network.h"

namespace convnet {

struct BenchmarkOptions {
  Shape input{1, 28, 28};
  int classes = 10;
  /// The forward pass alone, instead of training steps.
  bool inference = false;
  double seconds = 2;
};

/// The real training step or forward pass, batch assembly included, on random pictures.
class Workload {
 public:
  /// Takes a first step, which allocates the memory and generates the kernels.
  Workload(const Config& config, const BenchmarkOptions& options, Team& team);
  ~Workload();

  void step();
  struct Window {
    double images_per_second() const { return static_cast<double>(images) / seconds; }

    Index images = 0;
    double seconds = 0;
  };
  /// Takes steps for this long, and at least one.
  Window run_for(double seconds);

  const Architecture& architecture() const;
  Network& network();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct Benchmark {
  Architecture architecture;
  /// The best of five windows.
  double images_per_second = 0;
  Index microbatches = 0;
  std::vector<std::string> algorithms;
  /// From one more window, with each routine's time in processor seconds for each image.
  std::vector<RoutineTime> routines;
  /// What the routines leave of the workers' time in that window: the update, and waiting.
  double other_seconds = 0;
  /// What one worker reaches on a matrix product that stays in cache.
  double peak_multiply_adds = 0;
};

Benchmark run_benchmark(const Config& config, const BenchmarkOptions& options, Team& team);

/// How a step would scale, from rehearsals of it on one thread.
struct Scaling {
  double speed_up(const Prediction& team) const;

  /// A step of one worker.
  double seconds_alone = 0;
  /// The part of a step's work that the largest team leaves to one worker.
  double serial_share = 0;
  /// Whether the executor would go on with one worker if that proved quicker.
  bool may_work_alone = false;
  /// From the smallest team up.
  std::vector<Prediction> teams;
  /// The first that was left out because its step would not fit in the memory at hand, or 0.
  int too_large = 0;
};

Scaling predict_scaling(const Config& config, const BenchmarkOptions& options,
                        std::vector<int> team_sizes);

}  // namespace convnet
