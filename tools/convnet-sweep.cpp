#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/config_options.h"
#include "cli/data_notes.h"
#include "cli/note.h"
#include "cli/progress.h"
#include "cli/stop_signals.h"
#include "config/values.h"
#include "core/text.h"
#include "io/file.h"
#include "io/json.h"
#include "io/shell.h"
#include "report/sweep/sweep_report.h"
#include "sweep/slurm.h"
#include "sweep/sweep.h"

namespace {

using namespace convnet;
using namespace convnet::cli;
namespace fs = std::filesystem;

struct Arguments {
  /// The plan, then sbatch's options.
  std::vector<std::string> operands;
  ConfigOptions config;
  std::string out;
  std::string shard = "1/1";
  /// Empty is all of them.
  std::string stage;
  bool slurm = false;
  Index tasks = SlurmRequest().tasks;
  bool dry_run = false;
  bool full = false;
  bool json = false;
  int threads = 0;
};

void declare_options(Command& command, Arguments& arguments) {
  command.operands(arguments.operands);
  arguments.config.data_option(command);
  command.options()("out", po::value(&arguments.out)->value_name("DIR"),
                    "the sweep folder (default: runs/ and the plan's name)");
  arguments.config.set_option(command);
  command.options()("dry-run", po::bool_switch(&arguments.dry_run),
                    "check every arm, count the runs and estimate the time; write nothing")(
      "shard", po::value(&arguments.shard)->value_name("I/N"),
      "do the I-th of N shares of the runs; shards share the sweep folder")(
      "slurm", po::bool_switch(&arguments.slurm),
      "submit the sweep as job arrays; what follows -- goes to sbatch")(
      "tasks", po::value(&arguments.tasks)->value_name("N"),
      "the most tasks in a Slurm array (default: 32)")(
      "stage", po::value(&arguments.stage)->value_name("STAGE"),
      "tune or confirm: run up to that stage and write no summary; summary: only write it, from "
      "the runs so far")("full", po::bool_switch(&arguments.full),
                         "print every table and the method, as summary.md has them");
  command.threads_option(arguments.threads);
  command.json_option(arguments.json);
}

void check_arguments(const Command& command, Arguments& arguments) {
  if (arguments.operands.empty()) throw po::error("name a plan, such as tanh_vs_relu");
  if (arguments.operands.size() > 1 &&
      !(arguments.slurm && arguments.operands[1].starts_with('-'))) {
    throw po::error(fmt::format("unexpected argument '{}'", arguments.operands[1]));
  }
  if (command.given("out") && arguments.out.empty()) throw po::error("--out is empty");
  if (arguments.slurm && (command.given("shard") || command.given("stage"))) {
    throw po::error("--slurm sets --shard and --stage for its jobs, so leave them out");
  }
  if (command.given("tasks") && (!arguments.slurm || arguments.tasks < 1)) {
    throw po::error("--tasks goes with --slurm, and takes a number from 1 up");
  }
  if (command.given("stage")) {
    constexpr auto stages = std::to_array<std::string_view>({"tune", "confirm", "summary"});
    arguments.stage = stages.at(parse_choice({"STAGE", arguments.stage, "--stage"}, stages));
  }
}

void print_dry_run(Sweep& sweep, const Workload& work, const Team& team, bool as_json) {
  const Plan& plan = sweep.plan();
  const int at_once = sweep.runs_at_once();
  const double seconds = sweep.estimate_seconds();
  std::vector<std::string> arms;
  arms.reserve(plan.arms.size());
  for (const Arm& arm : plan.arms) arms.push_back(arm.name);
  if (as_json) {
    fmt::print("{}\n", json_text({{"status", "dry_run"},
                                  {"arms", arms},
                                  {"runs", work.tune + work.confirm},
                                  {"tune_runs", work.tune},
                                  {"confirm_runs", work.confirm},
                                  {"runs_left", work.tune_left + work.confirm_left},
                                  {"estimated_seconds", seconds},
                                  {"threads", team.workers()},
                                  {"runs_at_once", at_once}}));
    return;
  }
  fmt::print("{}\n", printable(workload_line(plan, work)));
  for (const std::string& arm : arms) fmt::print("  {}\n", printable(arm));
  fmt::print("Estimated time: {}, with {} at once{}{}\n", format_duration(seconds), at_once,
             at_once < team.workers() ? ", as memory holds no more" : "",
             work.tune_left > 0 ? "; more if tuning has to go further" : "");
}

/// The words that name the plan and change it.
std::vector<std::string> plan_arguments(const Arguments& arguments) {
  std::vector<std::string> words;
  for (const Entry& entry : arguments.config.entries()) {
    words.push_back(entry.place == "--data" ? "--data=" + entry.text()
                                            : fmt::format("--set={}={}", entry.key, entry.value));
  }
  const std::string& plan = arguments.operands[0];
  words.push_back(plan.starts_with('-') ? "./" + plan : plan);
  return words;
}

/// The report may hold no path of the machine, so it points to this.
void write_resume_script(const fs::path& folder, const Arguments& arguments) {
  write_file(folder / resume_file_name,
             fmt::format("#!/bin/sh\n"
                         "# Carries on with this sweep. Arguments go to convnet-sweep.\n"
                         "out=$(dirname -- \"$(realpath -- \"$0\")\")\n"
                         "cd {} && exec {} {} --out \"$out\" \"$@\"\n",
                         shell_word(fs::current_path().string()),
                         shell_word(fs::read_symlink("/proc/self/exe").string()),
                         shell_line(plan_arguments(arguments))));
}

void submit(Sweep& sweep, const Workload& work, const fs::path& folder,
            const Arguments& arguments) {
  SlurmRequest request{
      .name = sweep.plan().name,
      .folder = folder,
      .command = plan_arguments(arguments),
      .workload = work,
      .tasks = arguments.tasks,
      .sbatch_options = {arguments.operands.begin() + 1, arguments.operands.end()}};
  request.command.insert(request.command.begin(),
                         {fs::read_symlink("/proc/self/exe"), "--out=" + folder.string()});
  sweep.claim_folder(/*in_shards=*/true);

  nlohmann::ordered_json json{{"status", "submitted"}, {"folder", folder.string()}};
  for (const SlurmJob& job : submit_to_slurm(request)) {
    json["jobs"].push_back({{"stage", job.stage}, {"id", job.id}, {"tasks", job.tasks}});
    if (!job.cluster.empty()) json["jobs"].back()["cluster"] = job.cluster;
    if (arguments.json) continue;
    fmt::print("Submitted job {}{}: {}{}\n", job.id,
               job.cluster.empty() ? "" : " on cluster " + job.cluster, job.stage,
               job.tasks > 1 ? fmt::format(", {} tasks", job.tasks) : "");
  }
  if (arguments.json) fmt::print("{}\n", json_text(json));
  std::fflush(stdout);
  note(
      "Results will be in {}, and logs in its slurm/. If a job is lost, give this command again.\n",
      folder.string());
}

/// Does one stage or all, and returns the results if that stage writes any.
std::optional<Summary> work_on(Sweep& sweep, const std::string& stage, Shard shard,
                               const std::atomic<bool>& stop) {
  SweepOptions options = with_reports({.shard = shard,
                                       .last_stage = stage == "tune" ? Stage::tune : Stage::confirm,
                                       .publish_meanwhile = stage.empty(),
                                       .stop = &stop});
  Progress progress("starting", "images");
  options.on_progress = [&](const SweepProgress& now) {
    progress.relabel(fmt::format("{} {}/{}", to_string(now.stage), now.runs_done, now.runs));
    progress.update(now.images_done, now.images);
  };
  options.on_note = [&](const std::string& line) {
    progress.clear();
    note("Note: {}\n", line);
  };
  if (stage.empty()) return run_sweep(sweep, options);
  if (stage == "summary") {
    sweep.revisit_runs(options);
    return sweep.publish(options);
  }
  sweep.run(options);
  return std::nullopt;
}

int run_command(const Command& command, Arguments& arguments) {
  check_arguments(command, arguments);
  const Shard shard = parse_shard(arguments.shard);
  Plan plan = read_plan(arguments.operands[0], arguments.config.entries());
  const fs::path folder =
      arguments.out.empty() ? fs::path("runs") / plan.name : fs::path(arguments.out);
  Team team(arguments.threads);
  Progress loading("loading", "pictures");
  Sweep sweep(std::move(plan), folder, team, loading.callback());
  loading.clear();
  for (const RunData* data : sweep.data()) print_data_summary(*data);

  if (const std::string change = sweep.growth(); !change.empty()) {
    note("The plan of {} has changed: {}. Runs with the same config and data are kept.\n",
         folder.string(), change);
  }
  const Workload work = sweep.workload();
  if (arguments.dry_run) {
    print_dry_run(sweep, work, team, arguments.json);
    return done;
  }
  note("{}\n", workload_line(sweep.plan(), work));
  if (arguments.slurm) {
    submit(sweep, work, folder, arguments);
    return done;
  }

  const std::atomic<bool>& stop = catch_stop_signals();
  if (arguments.stage.empty()) {
    // A sweep that is refused leaves nothing behind.
    sweep.runs_at_once();
    sweep.claim_folder(shard.count > 1);
    write_resume_script(folder, arguments);
  }
  if (const auto summary = work_on(sweep, arguments.stage, shard, stop)) {
    note("\n");
    fmt::print("{}", arguments.json ? to_json_text(*summary) : to_text(*summary, arguments.full));
    std::fflush(stdout);
    note("\nResults are in {}; open {}{}\n", folder.string(), (folder / report_file_name).string(),
         arguments.full || arguments.json ? "" : ", or add --full for every table");
  } else if (arguments.json) {
    fmt::print("{}\n",
               json_text({{"status", stop ? "stopped" : "done"}, {"stage", arguments.stage}}));
  }
  if (!stop) return done;
  note("Stopped. The same command carries on from here.\n");
  return stopped_status();
}

}  // namespace

int main(int argc, char** argv) {
  Command command(
      {.name = "convnet-sweep",
       .usage = {"PLAN [OPTIONS]", "PLAN --slurm [OPTIONS] [-- SBATCH_OPTIONS]"},
       .summary = "Trains every arm of a plan with many seeds, and says which differences are more "
                  "than seed\n"
                  "noise. The same command again resumes; more seeds, arms or trials extend the "
                  "sweep. --set also\n"
                  "reaches the plan's own keys: sweep.seeds, vary.net.activation, tune.seeds.",
       .examples = {"convnet-sweep tanh_vs_relu --dry-run",
                    "convnet-sweep tanh_vs_relu --data fashion-mnist --out runs/fashion",
                    "convnet-sweep my.sweep --set sweep.seeds=40",
                    "convnet-sweep my.sweep --set sweep.score=validation",
                    "parallel convnet-sweep my.sweep --threads 1 --shard {}/8 ::: $(seq 8)",
                    "convnet-sweep my.sweep --slurm -- --partition=short --time=30"}});
  Arguments arguments;
  declare_options(command, arguments);
  return command.run(argc, argv, [&] { return run_command(command, arguments); });
}
