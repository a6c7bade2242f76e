#include "runs.h"

#include <nanobind/stl/vector.h>

#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "cli/data_notes.h"
#include "cli/run_text.h"
#include "computing.h"
#include "config/values.h"
#include "convnet/train/run.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "io/json.h"
#include "models.h"
#include "report/run/run_report.h"
#include "report/sweep/sweep_report.h"
#include "sweep/sweep.h"
#include "train/checkpoint.h"
#include "train/held_out.h"

namespace convnet::python {
namespace {

namespace fs = std::filesystem;

/// What a run and a sweep are both told, from the package's `Request`.
struct Request {
  explicit Request(nb::handle request)
      : source(text_of(request, "source")),
        is_text(nb::cast<bool>(request.attr("is_text"))),
        folder(text_of(request, "folder")),
        threads(safe_threads(nb::cast<int>(request.attr("threads")))) {
    for (const nb::handle assignment : request.attr("assignments")) {
      overrides.push_back(parse_assignment(from_bytes(nb::cast<nb::bytes>(assignment)), "--set"));
    }
    Arrays parts;
    for (const auto [name, given] : nb::cast<nb::dict>(request.attr("arrays"))) {
      const Part part = parse_choice<Part>({"part", nb::str(name).c_str(), "data"});
      const std::string prefix = part == Part::train ? "" : fmt::format("{} ", to_string(part));
      parts[part] = {hold(prefix + 'x', given[0]), hold(prefix + 'y', given[1])};
      if (nb::len(given) > 2) parts[part].groups = hold("groups", given[2]);
    }
    if (!parts.empty()) arrays = std::make_shared<const Arrays>(std::move(parts));
  }

  static std::string text_of(nb::handle request, const char* member) {
    return from_bytes(nb::cast<nb::bytes>(request.attr(member)));
  }
  ArrayView hold(std::string name, const nb::object& array) {
    return held.emplace_back(std::move(name), array).view();
  }

  /// A config's or plan's name or path, or its text.
  std::string source;
  bool is_text;
  fs::path folder;
  int threads;
  std::vector<Entry> overrides;
  std::deque<HeldArray> held;
  std::shared_ptr<const Arrays> arrays;
};

/// Calls a method of the package's `Listener`, from any thread.
void tell(nb::handle listener, const char* method, std::string_view text) {
  const nb::gil_scoped_acquire gil;
  listener.attr(method)(to_str(printable(text)));
}

/// Lets the package give predictions as the very values that the labels were.
void tell_first_of_each_class(nb::handle listener, const Data& data) {
  std::vector<Index> firsts(data.classes.size());
  for (Index sample = std::ssize(data.train.labels) - 1; sample >= 0; --sample) {
    firsts.at(data.train.labels[sample]) = sample;
  }
  const nb::gil_scoped_acquire gil;
  listener.attr("first_of_each_class")(firsts, data.train.size());
}

auto loading_progress(Control& control) {
  return [&control](Index done, Index total) {
    control.throw_if_stopped();
    control.report(done, total);
  };
}

Config config_of(const Request& request) {
  ConfigText text =
      request.is_text ? ConfigText::parse(request.source) : ConfigText::load(request.source);
  for (const Entry& entry : request.overrides) text.set(entry);
  return text.resolve();
}

RunData data_of(const Request& request, const Config& config, const fs::path& earlier,
                Control& control, Team& team) {
  DataRequest wanted = data_request(config.data);
  wanted.arrays = request.arrays;
  wanted.progress = loading_progress(control);
  if (!earlier.empty()) wanted.preparation = stored_preparation(earlier);
  auto source = std::make_shared<const Data>(load_data(wanted, team));
  control.throw_if_stopped();
  RunData data = prepare_data(std::move(source), config.data, team);
  if (earlier.empty()) hold_out_from_start(config, data, team);
  return data;
}

/// `resume` is the run to go on with, in its own folder or in the request's. A folder that is not
/// `kept` is temporary. Gives the model, run.json, the result for people, and advice.
nb::tuple train_run(nb::handle given, const nb::bytes& resume, bool kept, Control& control,
                    nb::handle listener) {
  const Stopwatch clock;
  const Request request(given);
  const fs::path earlier = from_bytes(resume);
  const bool wants_epochs = nb::cast<bool>(listener.attr("wants_epochs"));
  std::optional<Computing> computing(std::in_place);
  if (!earlier.empty() && !holds_run(earlier)) {
    throw InputError("'{}' holds no run to resume", earlier.string());
  }
  const Config config = config_of(request);
  Team team(request.threads);
  const RunData data = data_of(request, config, earlier, control, team);
  check_run(config, data);
  tell(listener, "note", cli::data_summary(data) + cli::plan_notes(config, data, earlier));
  tell_first_of_each_class(listener, *data.source);

  RunOptions options{.folder = request.folder};
  options.resume = !earlier.empty() && earlier == request.folder;
  if (!options.resume) options.continues = earlier;
  options.checkpoint_every_epoch = kept;
  options.seconds_before = clock.seconds();
  options.stop = &control.stop;
  options.on_progress = [&](const RunProgress& now) { control.report(now.done, now.total); };
  const bool uneven = describe_data(data).uneven;
  options.on_epoch = [&](EpochRecord& row, const Model& model) {
    tell(listener, "status", cli::epoch_line(row, config, uneven));
    if (!wants_epochs || row.epoch == 0) return;
    const nlohmann::ordered_json record = RunRecord{.epochs = {row}};
    Computing::pause_for([&] {
      listener.attr("epoch")(to_str(json_text(record["epochs"][0])), ScoringModel(model));
    });
  };
  control.report(0, 0);
  tell(listener, "begin", "training");
  Run run = kept ? train_with_live_report(config, data, team, options)
                 : train(config, data, team, options);
  if (!request.folder.empty()) write_run_report(request.folder, config, data, run, team);
  const std::string result = cli::result_text(run, request.folder);
  const std::string advice = cli::advice_text(run.record, request.folder);
  computing.reset();
  return nb::make_tuple(ScoringModel(std::move(run.model)), to_str(json_text(run.record)),
                        to_str(printable(result)), to_str(printable(advice)));
}

/// Gives summary.json, and the summary for people.
nb::tuple run_plan(nb::handle given, Control& control, nb::handle listener) {
  const Request request(given);
  std::optional<Computing> computing(std::in_place);
  Team team(request.threads);
  Sweep sweep(request.is_text ? parse_plan(request.source, "sweep", request.overrides)
                              : read_plan(request.source, request.overrides),
              request.folder, team, loading_progress(control), request.arrays);
  for (const RunData* data : sweep.data()) tell(listener, "note", cli::data_summary(*data));
  tell(listener, "note", workload_line(sweep.plan(), sweep.workload()) + '\n');

  SweepOptions options{.stop = &control.stop};
  options.on_progress = [&](const SweepProgress& now) {
    control.report(now.images_done, now.images);
  };
  options.on_note = [&](const std::string& line) {
    tell(listener, "note", fmt::format("Note: {}\n", line));
  };
  control.report(0, 0);
  tell(listener, "begin", sweep.plan().name);
  const Summary summary = run_sweep(sweep, with_reports(options));
  computing.reset();
  return nb::make_tuple(to_str(to_json_text(summary)), to_str(to_text(summary)));
}

}  // namespace

void bind_runs(nb::module_& module) {
  module.attr("ARRAYS") = to_str(arrays_source);
  module.def("quote_value",
             [](const nb::bytes& text) { return to_bytes(quote_value(from_bytes(text))); });
  module.def("train", train_run);
  module.def("sweep", run_plan);
}

}  // namespace convnet::python
