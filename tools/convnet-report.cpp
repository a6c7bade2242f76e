#include <filesystem>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/note.h"
#include "cli/outputs.h"
#include "io/json.h"
#include "report/comparison/comparison_page.h"
#include "report/sweep/sweep_report.h"

namespace {

using namespace convnet;
namespace fs = std::filesystem;

/// Returns the page's path.
fs::path compare(const std::vector<fs::path>& folders, fs::path file, cli::Outputs& outputs,
                 Team& team) {
  if (file.empty()) file = folders.size() == 1 ? folders[0] / report_file_name : "comparison.html";
  report::Found found = report::find_runs(folders, team);
  const auto look_over = [&](const report::FoundFolder& it) {
    outputs.protect(it.folder);
    if (!it.fault.empty()) cli::note("Note: {} is left out: {}\n", it.folder.string(), it.fault);
  };
  for (const auto& run : found.runs) look_over(run);
  for (const auto& sweep : found.sweeps) look_over(sweep);
  outputs.write(
      file,
      report::comparison_page(std::move(found), weakly_canonical(absolute(file)).parent_path()),
      report::comparison_title);
  return file;
}

}  // namespace

int main(int argc, char** argv) {
  cli::Command command({
      .name = "convnet-report",
      .usage = {"DIR", "DIR... [--out FILE]"},
      .summary =
          "Writes report.html for a run or a sweep, from its folder alone, and prints its "
          "path. Several\nfolders, or one that holds runs, give one page that compares them.",
      .examples = {"convnet-report runs/first", "convnet-report runs/",
                   "xdg-open \"$(convnet-report runs/fcn-001)\""},
  });
  std::vector<std::string> operands;
  std::string out;
  cli::Outputs outputs;
  int threads = 0;
  bool json = false;
  command.operands(operands);
  command.options()("out", cli::po::value(&out)->value_name("FILE"),
                    "the page that compares runs (default: report.html in a folder of runs, and "
                    "comparison.html for several folders)");
  outputs.force_option(command);
  command.threads_option(threads);
  command.json_option(json);

  return command.run(argc, argv, [&] {
    if (operands.empty()) throw cli::po::error("give a run, a sweep, or a folder of runs");
    if (command.given("out") && out.empty()) throw cli::po::error("--out is empty");
    const std::vector<fs::path> folders(operands.begin(), operands.end());
    for (const fs::path& folder : folders) {
      if (!is_directory(folder)) throw InputError("{} is not a folder", folder.string());
    }
    Team team(threads);
    const fs::path& first = folders.front();
    fs::path file = first / report_file_name;
    if (folders.size() > 1 || !out.empty() || !(holds_sweep(first) || holds_run(first))) {
      file = compare(folders, out, outputs, team);
    } else {
      holds_sweep(first) ? write_sweep_report(first, team) : write_run_report(first, team);
    }
    fmt::print("{}\n", json ? json_text({{"report", file.string()}}) : file.string());
    return cli::done;
  });
}
