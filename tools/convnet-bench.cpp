#include <cmath>
#include <cstdio>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/config_options.h"
#include "cli/note.h"
#include "convnet/core/error.h"
#include "core/text.h"
#include "engine/processor.h"
#include "io/json.h"
#include "train/benchmark.h"

namespace {

using namespace convnet;

Shape parse_input(const std::string& text) {
  Shape shape;
  char extra = 0;
  const int found = std::sscanf(text.c_str(), "%5dx%5dx%5d%c", &shape.channels, &shape.height,
                                &shape.width, &extra);
  if (found != 3 || shape.channels < 1 || shape.height < 1 || shape.width < 1) {
    throw InputError("--input is '{}'; expected channels x height x width, such as 3x32x32", text);
  }
  return shape;
}

std::vector<int> parse_team_sizes(const std::string& text) {
  std::vector<int> sizes;
  if (text == "none") return sizes;
  std::istringstream list(text + ",");
  for (std::string word; std::getline(list, word, ',');) {
    const int size = number_in<int>(word).value_or(0);
    if (size < 2 || size > max_threads) {
      throw InputError("--predict is '{}'; expected numbers from 2 to {}, such as 8,16,64, or none",
                       text, max_threads);
    }
    sizes.push_back(size);
  }
  return sizes;
}

void run_paced(const Config& config, const BenchmarkOptions& options, Team& team) {
  Workload work(config, options, team);
  std::cout << "ready\n" << std::flush;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << work.run_for(options.seconds).images_per_second() << '\n' << std::flush;
  }
}

nlohmann::ordered_json profile_of(const Benchmark& result) {
  auto layers = nlohmann::ordered_json::array();
  for (Index index = 0; index < std::ssize(result.algorithms); ++index) {
    auto routines = nlohmann::ordered_json::array();
    const auto figures = [&](double seconds, double multiply_adds) {
      return nlohmann::ordered_json{
          {"microseconds", seconds * 1e6},
          {"share_of_peak",
           multiply_adds > 0 ? multiply_adds / seconds / result.peak_multiply_adds : 0}};
    };
    RoutineTime total;
    for (const RoutineTime& routine : result.routines) {
      if (routine.layer != index) continue;
      routines.push_back({{"name", routine.name}, {"tasks", routine.pieces}});
      routines.back().update(figures(routine.seconds, routine.multiply_adds));
      total.seconds += routine.seconds;
      total.multiply_adds += routine.multiply_adds;
    }
    layers.push_back(
        {{"name", result.architecture.name(index)}, {"algorithm", result.algorithms[index]}});
    layers.back().update(figures(total.seconds, total.multiply_adds));
    layers.back()["stages"] = routines;
  }
  return layers;
}

void print_profile(const nlohmann::ordered_json& layers, const Benchmark& result) {
  const auto print_row = [](const std::string& name, const nlohmann::ordered_json& row) {
    const double share = row["share_of_peak"];
    fmt::print("{:<29}{:>10.2f}{:>9}{:>7}\n", name, row["microseconds"].get<double>(),
               share > 0 ? fmt::format("{:.0f}%", 100 * share) : "",
               row.contains("tasks") ? std::to_string(row["tasks"].get<Index>()) : "");
  };
  fmt::print("{:<29}{:>10}{:>9}{:>7}\n", "", "us/image", "of peak", "tasks");
  for (const auto& layer : layers) {
    print_row(fmt::format("{} {}", layer["name"].get<std::string>(),
                          layer["algorithm"].get<std::string>()),
              layer);
    for (const auto& routine : layer["stages"]) {
      print_row("  " + routine["name"].get<std::string>(), routine);
    }
  }
  fmt::print(
      "{:<29}{:>10.2f}\n\nTimes are summed over threads. Tasks are for each of {} microbatches. "
      "Peak is {:.0f} GFLOP/s a core.\n",
      "update and waiting", result.other_seconds * 1e6, result.microbatches,
      2e-9 * result.peak_multiply_adds);
}

nlohmann::ordered_json scaling_of(const Scaling& scaling, double measured_speed_up) {
  auto teams = nlohmann::ordered_json::array();
  for (const Prediction& team : scaling.teams) {
    teams.push_back({{"workers", team.workers},
                     {"speed_up", scaling.speed_up(team)},
                     {"serial", team.serial / team.seconds()},
                     {"waiting", team.waiting / team.seconds()},
                     {"barriers", team.barriers / team.seconds()}});
  }
  return {{"serial_share", scaling.serial_share},
          {"measured_speed_up", measured_speed_up},
          {"barrier_microseconds_per_worker", barrier_seconds_per_worker * 1e6},
          {"predicted", teams}};
}

void print_scaling(const Scaling& scaling, int workers, double measured_speed_up) {
  std::vector<std::vector<std::string>> cells{
      {"workers", "predicted speed-up", "serial", "waiting", "barriers"}};
  for (const Prediction& team : scaling.teams) {
    const auto share = [&](double seconds) { return percentage(seconds / team.seconds(), 0); };
    cells.push_back({std::to_string(team.workers), fmt::format("{:.1f}x", scaling.speed_up(team)),
                     share(team.serial), share(team.waiting), share(team.barriers)});
  }
  fmt::print("\nSerial share of a step: {}.", percentage(scaling.serial_share));
  if (workers > 1) {
    fmt::print(" Measured speed-up on {} workers: {:.1f}x.", workers, measured_speed_up);
  }
  fmt::print(
      "\n\n{}\n"
      "Predicted, not measured: each team's tasks were timed on one core, and replayed with\n"
      "{:g} us a worker for each barrier. Real cores also share caches and memory, and gain "
      "less.\n",
      format_table(cells, ">"), barrier_seconds_per_worker * 1e6);
}

}  // namespace

int main(int argc, char** argv) {
  cli::Command command(
      {"convnet-bench",
       {"--arch CFG [--input CxHxW] [--infer] [options]"},
       "Measures the real training step or forward pass on random pictures, and shows where the "
       "time goes and how it would scale to more cores.",
       {"convnet-bench --arch fcn", "convnet-bench --arch fcn --infer --set train.batch_size=256",
        "convnet-bench --arch colour.cfg --input 3x32x32 --json"}});
  cli::ConfigOptions config_options;
  BenchmarkOptions options;
  std::string input = "1x28x28";
  std::string predict = "8,16,64";
  bool paced = false;
  int threads = 0;
  bool json = false;
  config_options.arch_option(command).set_option(command);
  auto add = command.options();
  add("input", cli::po::value(&input)->value_name("CxHxW"),
      "the pictures' shape (default: 1x28x28)");
  add("classes", cli::po::value(&options.classes)->value_name("N"),
      "what 'filters = classes' means (default: 10)");
  add("infer", cli::po::bool_switch(&options.inference), "time the forward pass alone");
  add("seconds", cli::po::value(&options.seconds)->value_name("S"),
      "how long to measure (default: 2)");
  add("predict", cli::po::value(&predict)->value_name("N,N"),
      "the numbers of workers to predict the speed-up for, or none (default: 8,16,64)");
  add("paced", cli::po::bool_switch(&paced),
      "to take turns with another program: print 'ready', then the images a second of one "
      "measurement for each line of standard input");
  command.threads_option(threads);
  command.json_option(json);

  return command.run(argc, argv, [&] {
    const Config config = config_options.load().resolve();
    options.input = parse_input(input);
    if (!command.given("classes") && config.last_conv().filters > 0) {
      options.classes = config.last_conv().filters.value();
    }
    if (options.classes < 1) throw InputError("--classes must be at least 1");
    if (!std::isfinite(options.seconds) || options.seconds <= 0) {
      throw InputError("--seconds must be above 0");
    }
    std::vector<int> team_sizes = parse_team_sizes(predict);
    Team team(threads);
    if (paced) {
      run_paced(config, options, team);
      return cli::done;
    }
    const Benchmark result = run_benchmark(config, options, team);
    const auto layers = profile_of(result);
    std::optional<Scaling> scaling;
    double speed_up = 0;
    if (!team_sizes.empty()) {
      // The real team shows how far to trust the prediction.
      team_sizes.push_back(team.workers());
      scaling = predict_scaling(config, options, team_sizes);
      if (scaling->too_large > 0) {
        cli::note(
            "Note: no prediction for {} workers or more, whose step needs more memory than "
            "is at hand\n",
            scaling->too_large);
      }
      speed_up = result.images_per_second * scaling->seconds_alone / config.recipe.batch_size;
    }
    const char* mode = options.inference ? "inference" : "training";
    if (json) {
      nlohmann::ordered_json object{{"images_per_second", result.images_per_second},
                                    {"mode", mode},
                                    {"batch_size", config.recipe.batch_size},
                                    {"threads", threads},
                                    {"instruction_set", instruction_set()},
                                    {"native_bf16", has_native_bf16()},
                                    {"onednn", onednn_version()},
                                    {"shards", result.microbatches},
                                    {"peak_gflops", 2e-9 * result.peak_multiply_adds},
                                    {"layers", layers},
                                    {"other_microseconds", result.other_seconds * 1e6}};
      if (scaling) object["scaling"] = scaling_of(*scaling, speed_up);
      fmt::print("{}\n", json_text(object, 2));
      return cli::done;
    }
    fmt::print("{:.0f} images/s: {}, batch {}, threads {}, {}, oneDNN {}\n\n",
               result.images_per_second, mode, config.recipe.batch_size, threads, instruction_set(),
               onednn_version());
    print_profile(layers, result);
    if (scaling) print_scaling(*scaling, team.workers(), speed_up);
    return cli::done;
  });
}
