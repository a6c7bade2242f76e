#include <cstdio>
#include <filesystem>
#include <string>
#include <thread>

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/config_options.h"
#include "cli/data_notes.h"
#include "cli/note.h"
#include "cli/progress.h"
#include "cli/run_text.h"
#include "cli/stop_signals.h"
#include "convnet/model/build.h"
#include "convnet/train/run.h"
#include "core/allowance.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "engine/processor.h"
#include "io/file.h"
#include "io/json.h"
#include "io/shell.h"
#include "report/run/run_report.h"
#include "train/checkpoint.h"
#include "train/held_out.h"
#include "train/outcome.h"

namespace {

using namespace convnet;
using namespace convnet::cli;
namespace fs = std::filesystem;

struct Arguments {
  ConfigOptions config;
  std::string out;
  std::string resume;
  bool dry_run = false;
  bool json = false;
  int threads = 0;
  /// Options that stand for a setting.
  std::vector<Entry> shorthands;
};

void declare_options(Command& command, Arguments& arguments) {
  const auto shorthand = [&](const char* option, const char* value, const char* key,
                             const char* help) {
    const auto keep = [&arguments, option, key](const std::string& text) {
      if (text.empty()) throw po::error(fmt::format("--{} is empty", option));
      arguments.shorthands.push_back({key, quote_value(text), fmt::format("--{}", option)});
    };
    command.options()(option, po::value<std::string>()->value_name(value)->notifier(keep), help);
  };
  arguments.config.arch_option(command).data_option(command);
  command.options()("out", po::value(&arguments.out)->value_name("DIR"),
                    "the run folder (default: a new one under runs/)");
  shorthand("seed", "N", "train.seed", "the seed of weights, order and augmentation");
  shorthand("epochs", "N", "train.epochs", "passes over the data; 0 saves the initial model");
  arguments.config.set_option(command);
  shorthand("init-from", "MODEL", "train.init_from", "start from a model file's or run's weights");
  command.options()("resume", po::value(&arguments.resume)->value_name("DIR"),
                    "continue a run, to the very result that it would have had; with --epochs and "
                    "--out, as a longer run in a new folder")(
      "dry-run", po::bool_switch(&arguments.dry_run),
      "describe the data and the layers; train and write nothing");
  command.threads_option(arguments.threads);
  command.json_option(arguments.json);
}

Config read_config(const Command& command, const Arguments& arguments) {
  if (command.given("resume")) {
    if (command.given("out") && arguments.out.empty()) throw po::error("--out is empty");
    if (arguments.resume.empty() || !holds_run(arguments.resume)) {
      throw InputError("'{}' holds no run to resume; start one with --arch and --out",
                       arguments.resume);
    }
  }
  const bool from_folder = command.given("resume") && !command.given("arch");
  ConfigText text = from_folder ? ConfigText::load(arguments.resume) : arguments.config.load();
  if (from_folder) arguments.config.override(text);
  for (const Entry& entry : arguments.shorthands) text.set(entry);
  return text.resolve();
}

/// runs/NAME-001, or the next number. Making the folder claims it against other processes; if the
/// run is then refused, it goes again.
class NewRunFolder {
 public:
  explicit NewRunFolder(const fs::path& arch) {
    make_folder("runs");
    for (int number = 1; path_.empty() || exists(path_) || !create_directory(path_); ++number) {
      path_ = fmt::format("runs/{}-{:03}", arch.has_stem() ? arch.stem().string() : "run", number);
    }
  }
  ~NewRunFolder() {
    std::error_code not_empty;
    remove(path_, not_empty);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

void print_dry_run(const Config& config, const RunData& data, Team& team, bool as_json) {
  const auto show = [as_json](const std::string& text) {
    as_json ? note("{}", text) : fmt::print("{}", printable(text));
  };
  show(describe(*data.source, team) + '\n');
  check_run(config, data);
  const Architecture architecture = build_architecture(config, data.shape(), data.classes());
  show(layer_table(architecture));
  note("{}", plan_notes(config, data, {}));
  const Index memory = bytes_needed(config, data, team.workers());
  const Index available = available_memory();
  show(fmt::format("\nMemory: about {} beside the data, of {} available\n",
                   format_bytes(static_cast<double>(memory)),
                   format_bytes(static_cast<double>(available))));
  check_memory(config, data, team.workers(), available);
  if (!as_json) return;
  RunRecord record;
  describe_run(config, data, team, record);
  nlohmann::ordered_json json{{"status", "dry_run"},
                              {"parameters", parameter_count(architecture)},
                              {"multiply_adds", multiply_adds(architecture)},
                              {"memory_bytes", memory},
                              {"data", record.data}};
  for (Index index = 0; const Layer& layer : architecture.layers()) {
    json["layers"].push_back({{"name", architecture.name(index++)},
                              {"output", to_string(layer.output)},
                              {"parameters", parameter_count(layer)},
                              {"multiply_adds", layer.multiply_adds()}});
  }
  fmt::print("{}\n", json_text(json));
}

void print_plan(const Config& config, const RunData& data, const Team& team,
                const Arguments& arguments) {
  check_run(config, data);
  note("\n{}\n{}", layer_table(build_architecture(config, data.shape(), data.classes())),
       recipe_line(config, team));
  note("{}", plan_notes(config, data, arguments.resume));
}

std::runtime_error resumable(const std::system_error& error, const fs::path& folder) {
  return std::runtime_error(fmt::format("{}. Once that is mended:\n  convnet-train --resume {}",
                                        error.what(), shell_word(folder.string())));
}

Run watch_run(const Config& config, const RunData& data, Team& team, RunOptions options) {
  Progress progress("training", "images");
  options.stop = &catch_stop_signals();
  options.on_progress = [&](const RunProgress& now) { progress.update(now.done, now.total); };
  options.on_epoch = [&, uneven = describe_data(data).uneven](EpochRecord& row,
                                                              const Model& /*model*/) {
    progress.clear();
    note("{}", epoch_line(row, config, uneven));
  };
  try {
    return train_with_live_report(config, data, team, options);
  } catch (const std::system_error& error) {
    if (!holds_run(options.folder)) throw;
    throw resumable(error, options.folder);
  }
}

RunData load_data_for(const Config& config, const Arguments& arguments, Team& team) {
  std::jthread warming;
  if (team.workers() > 1 && !arguments.dry_run) warming = std::jthread(warm_up_engine);
  Progress progress("loading", "pictures");
  DataRequest request = data_request(config.data);
  request.progress = progress.callback();
  if (!arguments.resume.empty()) request.preparation = stored_preparation(arguments.resume);
  return prepare_data(std::make_shared<const Data>(load_data(request, team)), config.data, team);
}

int run_command(const Command& command, const Arguments& arguments) {
  const Stopwatch clock;
  const Config config = read_config(command, arguments);
  Team team(arguments.threads);
  RunData data = load_data_for(config, arguments, team);
  if (arguments.resume.empty()) hold_out_from_start(config, data, team);
  print_data_summary(data);
  if (arguments.dry_run) {
    print_dry_run(config, data, team, arguments.json);
    return done;
  }
  print_plan(config, data, team, arguments);

  const bool in_place = !arguments.resume.empty() && arguments.out.empty();
  std::optional<NewRunFolder> made;
  fs::path folder = in_place ? arguments.resume : arguments.out;
  if (folder.empty()) folder = made.emplace(arguments.config.arch()).path();
  const Run run = watch_run(config, data, team,
                            {.folder = folder,
                             .resume = in_place,
                             .seconds_before = clock.seconds(),
                             .continues = in_place ? "" : arguments.resume});

  if (arguments.json) {
    nlohmann::ordered_json json = run.record;
    json["folder"] = folder.string();
    fmt::print("{}\n", json_text(json));
  } else {
    note("\n");
    fmt::print("{}", result_text(run, folder));
  }
  std::fflush(stdout);
  note("{}", advice_text(run.record, folder));
  try {
    write_run_report(folder, config, data, run, team);
  } catch (const std::system_error& error) {
    throw resumable(error, folder);
  }
  if (run.record.status == RunStatus::stopped) return stopped_status();
  return run.record.status == RunStatus::diverged ? diverged : done;
}

}  // namespace

int main(int argc, char** argv) {
  Command command(
      {.name = "convnet-train",
       .usage = {"--arch CFG [OPTIONS]", "--resume DIR [--epochs N --out NEW]"},
       .summary = "Trains one network, scores it on the test part and keeps the run in a folder. "
                  "The same\n"
                  "config, data and seed give the same model file at any number of threads.",
       .examples = {
           "convnet-train --arch fcn",
           "convnet-train --arch fcn --data fashion-mnist --set net.activation=relu --seed 2",
           "convnet-train --arch starter --data photos/", "convnet-train --arch my.cfg --dry-run",
           "convnet-train --resume runs/fcn-001"}});
  Arguments arguments;
  declare_options(command, arguments);
  return command.run(argc, argv, [&] { return run_command(command, arguments); });
}
