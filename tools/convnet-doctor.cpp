#include <fmt/format.h>

#include "cli/command.h"
#include "cli/config_options.h"
#include "cli/data_notes.h"
#include "cli/note.h"
#include "cli/progress.h"
#include "doctor/doctor.h"

using namespace convnet;

int main(int argc, char** argv) {
  cli::Command command({
      .name = "convnet-doctor",
      .usage = {"--arch CFG [--data D] [--set SECTION.KEY=VALUE]..."},
      .summary =
          "Finds out why a network does not learn. It checks the data, the initial loss, the\n"
          "signal in each layer, memorising and the learning rate, tries fixes in short runs,\n"
          "and prints the --set flags that worked. It writes no files.",
      .examples = {"convnet-doctor --arch fcn --set net.init_gain=20",
                   "convnet-doctor --arch runs/fcn-001/config.cfg",
                   "convnet-doctor --arch my.cfg --data photos/ --json"},
  });
  cli::ConfigOptions config;
  int threads = 0;
  bool json = false;
  config.arch_option(command).data_option(command).set_option(command);
  command.threads_option(threads);
  command.json_option(json);

  return command.run(argc, argv, [&] {
    const ConfigText text = config.load();
    Team team(threads);
    cli::Progress loading("loading", "pictures");
    const RunData data = load_run_data(text.resolve().data, team, loading.callback());
    loading.clear();
    cli::print_data_summary(data);

    cli::Progress trying("trying", "runs");
    const Diagnosis diagnosis = diagnose(text, data, team, trying.callback());
    trying.clear();
    if (!json) cli::note("\n");
    fmt::print("{}", json ? to_json_text(diagnosis) + '\n' : to_text(diagnosis));
    return cli::done;
  });
}
