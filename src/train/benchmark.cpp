#include "train/benchmark.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "convnet/model/build.h"
#include "convnet/train/learner.h"
#include "convnet/train/scorer.h"
#include "core/allowance.h"
#include "core/random.h"
#include "core/stopwatch.h"
#include "engine/processor.h"
#include "train/freezing.h"

namespace convnet {
namespace {

Dataset random_pictures(const BenchmarkOptions& options, Index count) {
  Dataset data{options.input};
  Random random(0, Purpose::synthetic);
  data.pixels.resize(count * options.input.size());
  for (std::uint8_t& byte : data.pixels) byte = random.bits();
  data.labels.resize(count);
  for (std::int32_t& label : data.labels) label = random.below(options.classes);
  return data;
}

Model untrained_model(const Config& config, const BenchmarkOptions& options, Team& team) {
  const Architecture architecture = build_architecture(config, options.input, options.classes);
  const Index channels = options.input.channels;
  return {architecture,
          initial_parameters(config, architecture, team),
          {std::vector(channels, 0.0F), std::vector(channels, 1.0F)}};
}

}  // namespace

struct Workload::State {
  State(const Config& config, const BenchmarkOptions& options, Team& team)
      : team(team),
        model(untrained_model(config, options, team)),
        data(random_pictures(options, config.recipe.batch_size)),
        batch(config.recipe.batch_size) {
    std::iota(batch.begin(), batch.end(), 0);
  }

  Team& team;
  Model model;
  Dataset data;
  std::vector<SampleId> batch;
  std::optional<Scorer> scorer;
  std::optional<Learner> learner;
  Index steps = 0;
};

Workload::Workload(const Config& config, const BenchmarkOptions& options, Team& team)
    : state_(std::make_unique<State>(config, options, team)) {
  State& state = *state_;
  if (options.inference) {
    state.scorer.emplace(state.model, team, config.recipe.batch_size);
  } else {
    // The arithmetic is the same at any rate, and at this one noise cannot make a run diverge.
    Recipe recipe = config.recipe;
    recipe.learning_rate = recipe.adam_learning_rate = recipe.sgd_learning_rate = 1e-6;
    recipe.frozen = frozen_layers(config, state.model.architecture);
    state.learner.emplace(state.model, recipe, state.data, 1, team);
  }
  step();
}

Workload::~Workload() = default;

void Workload::step() {
  State& state = *state_;
  if (state.scorer) {
    state.scorer->scores(state.data, state.batch);
  } else {
    state.learner->step(state.steps++, state.batch);
  }
}

Workload::Window Workload::run_for(double seconds) {
  Window window;
  state_->team.hold([&] {
    const Stopwatch clock;
    do {
      step();
      window = {window.images + std::ssize(state_->batch), clock.seconds()};
    } while (window.seconds < seconds);
  });
  return window;
}

const Architecture& Workload::architecture() const { return state_->model.architecture; }

Network& Workload::network() {
  return state_->scorer ? state_->scorer->network() : state_->learner->network();
}

Benchmark run_benchmark(const Config& config, const BenchmarkOptions& options, Team& team) {
  constexpr int windows = 5;
  Workload work(config, options, team);
  Network& network = work.network();
  Benchmark result{work.architecture()};
  Workload::Window timed;
  team.hold([&] {
    for (int window = 0; window < windows; ++window) {
      result.images_per_second = std::max(
          result.images_per_second, work.run_for(options.seconds / windows).images_per_second());
    }
    network.start_timing();
    timed = work.run_for(options.seconds / windows);
    result.peak_multiply_adds = measure_peak_multiply_adds();
  });
  result.routines = network.routines();
  result.other_seconds = team.workers() / timed.images_per_second();
  for (RoutineTime& routine : result.routines) {
    routine.seconds /= static_cast<double>(timed.images);
    result.other_seconds -= routine.seconds;
  }
  result.microbatches = network.microbatches();
  for (Index layer = 0; layer < std::ssize(result.architecture.layers()); ++layer) {
    result.algorithms.push_back(network.algorithm(layer));
  }
  return result;
}

double Scaling::speed_up(const Prediction& team) const {
  return std::max(seconds_alone / team.seconds(), may_work_alone ? 1.0 : 0.0);
}

Scaling predict_scaling(const Config& config, const BenchmarkOptions& options,
                        std::vector<int> team_sizes) {
  const Architecture architecture = build_architecture(config, options.input, options.classes);
  const Recipe& recipe = config.recipe;
  team_sizes.push_back(1);
  std::ranges::sort(team_sizes);
  team_sizes.erase(std::unique(team_sizes.begin(), team_sizes.end()), team_sizes.end());
  const auto bytes_needed = [&](int workers) {
    return options.inference ? Scorer::bytes_needed(architecture, workers, recipe.batch_size)
                             : Learner::bytes_needed(architecture, recipe, workers);
  };
  Scaling scaling;
  while (team_sizes.size() > 1 && bytes_needed(team_sizes.back()) > available_memory()) {
    scaling.too_large = team_sizes.back();
    team_sizes.pop_back();
  }

  Rehearsal rehearsal(team_sizes.back());
  Team team(rehearsal);
  Workload work(config, options, team);
  // The sizes take turns, so that a change in the machine's speed reaches them all alike. A median
  // needs three rounds, which are worth some waiting.
  std::vector<std::vector<Timeline>> recordings(team_sizes.size());
  team.hold([&] {
    constexpr int most_rounds = 101;
    const Stopwatch clock;
    int rounds = 0;
    do {
      for (std::size_t size = 0; size < team_sizes.size(); ++size) {
        recordings[size].push_back(rehearsal.record(team_sizes[size], [&] { work.step(); }));
      }
      ++rounds;
    } while (rounds < most_rounds && clock.seconds() < options.seconds * (rounds < 3 ? 4 : 0.5));
  });

  scaling.may_work_alone = work.network().microbatches() == 1;
  for (std::size_t size = 0; size < team_sizes.size(); ++size) {
    const Prediction step = replay(typical_of(recordings[size]), team_sizes[size]);
    scaling.serial_share = step.serial / (step.serial + step.workers * step.working);
    if (step.workers == 1) {
      scaling.seconds_alone = step.seconds();
    } else {
      scaling.teams.push_back(step);
    }
  }
  return scaling;
}

}  // namespace convnet
