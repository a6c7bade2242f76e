#include "sweep/slurm.h"

#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <system_error>

#include <fmt/ranges.h>

#include "convnet/core/error.h"
#include "core/text.h"
#include "io/file.h"
#include "io/shell.h"
#include "sweep/grid.h"

namespace convnet {
namespace {

/// Users' text goes only into quoted words of the shell, never into #SBATCH lines. Slurm sets
/// SLURM_CPUS_PER_TASK only with --cpus-per-task, so not under a bare --exclusive.
std::string job_script(const SlurmRequest& request, const SlurmJob& job) {
  return fmt::format(
      "#!/bin/sh\ncd {} || exit\ncpus=${{SLURM_CPUS_PER_TASK:-$SLURM_CPUS_ON_NODE}}\n"
      "exec {} \\\n  --stage {} ${{cpus:+--threads \"$cpus\"}}{}\n",
      shell_word(std::filesystem::current_path().string()), shell_line(request.command), job.stage,
      job.stage == "summary" ? "" : fmt::format(" --shard \"$SLURM_ARRAY_TASK_ID/{}\"", job.tasks));
}

/// --quiet would keep the job's number back, which is all that sbatch prints here.
std::vector<std::string> without_quiet(std::vector<std::string> options) {
  std::erase_if(options, [](std::string_view it) {
    return it == "-Q" || (it.starts_with("--qu") && std::string_view("--quiet").starts_with(it));
  });
  return options;
}

/// sbatch expands % in a log's path, unless the path has a backslash, which turns that off.
std::string log_pattern(const std::string& folder, const SlurmJob& job) {
  const char special = !folder.contains('\\') ? '%' : '\\';
  std::string pattern;
  for (const char letter : folder) pattern.append(letter == special ? 2 : 1, letter);
  const char* ids = special == '\\' ? "" : job.stage == "summary" ? "-%j" : "-%A_%a";
  return fmt::format("{}/{}{}.log", pattern, job.stage, ids);
}

/// Gives `job` its number and cluster. sbatch's own complaints go straight to standard error.
void call_sbatch(const std::vector<std::string>& words, const std::vector<SlurmJob>& earlier,
                 SlurmJob& job) {
  // NOLINTNEXTLINE(bugprone-command-processor): shell_line quotes every word
  std::FILE* pipe = popen(shell_line(words).c_str(), "r");
  if (pipe == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot start sbatch");
  }
  std::string output;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
  const int status = pclose(pipe);
  if (WIFEXITED(status) && WEXITSTATUS(status) == 127) {
    throw InputError(
        "--slurm needs sbatch on the PATH; without Slurm, leave it out or use --shard");
  }
  // "NUMBER" or "NUMBER;CLUSTER", which some sites put below a banner.
  while (output.ends_with('\n')) output.pop_back();
  const std::string last = output.substr(output.rfind('\n') + 1);
  job.id = last.substr(0, last.find(';'));
  job.cluster = last.substr(std::min(job.id.size() + 1, last.size()));
  if (status == 0 && number_in<std::uint64_t>(job.id)) return;

  std::string queued;
  if (!earlier.empty() && !earlier[0].cluster.empty()) {
    queued = ' ' + shell_word("--clusters=" + earlier[0].cluster);
  }
  for (const SlurmJob& it : earlier) queued += ' ' + it.id;
  throw std::runtime_error(fmt::format(
      "sbatch gave no job number for {}{}", words.back(),
      queued.empty()
          ? ""
          : fmt::format(". The jobs before it are queued; `scancel{}` withdraws them", queued)));
}

}  // namespace

std::vector<SlurmJob> submit_to_slurm(const SlurmRequest& request) {
  for (const std::string& option : request.sbatch_options) {
    if (option.starts_with("--array") || option.starts_with("-a") || option.starts_with("--wrap")) {
      throw InputError("{}: the sweep makes the job arrays itself; --tasks sets their size",
                       option);
    }
  }
  const std::filesystem::path folder = absolute(request.folder / "slurm");
  make_folder(folder);
  const std::vector<std::string> options = without_quiet(request.sbatch_options);
  std::vector<SlurmJob> jobs;
  const auto submit = [&](const char* stage, Index tasks) {
    SlurmJob job{.stage = stage, .tasks = tasks};
    const std::filesystem::path script = folder / (job.stage + ".sh");
    write_file(script, job_script(request, job));

    // Of two options the later wins: first defaults, then the user's, then what must hold.
    std::vector<std::string> words{
        "sbatch",
        "--nodes=1",
        "--ntasks=1",
        "--open-mode=append",
        fmt::format("--job-name={}-{}", folder_name(request.name), stage),
        "--output=" + log_pattern(folder, job)};
    words.insert(words.end(), options.begin(), options.end());
    if (job.stage != "summary") words.push_back(fmt::format("--array=1-{}", tasks));
    if (!jobs.empty()) {
      // A summary is worth having however the runs ended, and no job may wait for ever.
      words.push_back(fmt::format("--dependency={}:{}",
                                  job.stage == "summary" ? "afterany" : "afterok", jobs.back().id));
      words.emplace_back("--kill-on-invalid-dep=yes");
      // A job's number means nothing on another cluster.
      if (!jobs.back().cluster.empty()) words.push_back("--clusters=" + jobs.back().cluster);
    }
    words.insert(words.end(), {"--parsable", script});
    call_sbatch(words, jobs, job);
    jobs.push_back(std::move(job));
  };
  const Workload& work = request.workload;
  if (work.tune_left > 0) submit("tune", std::min(request.tasks, work.tune));
  // More tuning can change a choice, and so call for new runs of an arm that had finished.
  if (work.tune_left + work.confirm_left > 0) {
    submit("confirm", std::min(request.tasks, work.confirm));
  }
  submit("summary", 1);
  return jobs;
}

}  // namespace convnet
