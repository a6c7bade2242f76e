#include "report/run/run_report.h"

#include <atomic>
#include <utility>

#include "convnet/model/build.h"
#include "convnet/model/model_file.h"
#include "convnet/train/scorer.h"
#include "core/ticker.h"
#include "io/file.h"
#include "io/folder_lock.h"
#include "report/pictures.h"
#include "report/run/diagram.h"
#include "report/run/sections.h"
#include "sweep/grid.h"
#include "sweep/sweep.h"

namespace convnet {
namespace report {
namespace {

struct RunView {
  const Config& config;
  const RunRecord& record;
  ShownPart shown;
  const Gallery& gallery;
  /// Null unless the run left one.
  const Model* model = nullptr;
  std::optional<PlaceInSweep> place;
  /// Only while it is going.
  std::optional<double> share_done;
};

bool has_model(const RunRecord& record) {
  return record.finished() && record.status != RunStatus::diverged;
}

Markup inside_view(const Model& model, const Gallery& gallery, Team& team) {
  const Layer& first = model.architecture.layers()[model.architecture.weighted_layers().front()];
  const int channels = first.input.channels / first.groups;
  Markup kernels =
      card("First-layer kernels", kernel_tiles(model),
           channels == 3 ? "In the colours that they respond to; grey is zero."
                         : fmt::format("Orange is positive and blue negative.{}",
                                       channels > 1 ? " Only the first channel is shown." : ""));
  if (gallery.example.empty()) return kernels;
  const auto maps = Scorer(model, team, 1).maps(gallery.example);
  return cards(kernels + card("One picture", prediction(model, gallery.example, maps.back()))) +
         card("Its maps, layer by layer", layer_maps(model.architecture, maps),
              "Orange is positive and blue negative, on a scale for each layer.");
}

Markup repeat_view(const Config& config, const RunRecord& record) {
  return html(
      "<p>In the run's folder, this gives the same weights bit for bit, with any number of "
      "threads:</p>"
      "<pre class='copy'>convnet-train --arch config.cfg</pre>"
      "<p>That takes the same build and kind of processor (convnet {}, oneDNN {}, {}) and the same "
      "data (checksum <code>{}</code>). Threads used: {}.</p>{}",
      record.version, record.onednn_version, record.instruction_set, record.data.checksum,
      record.threads,
      folded("Every setting, with paths cut to their names",
             html("<pre>{}</pre>", to_text(without_paths(config, record)))));
}

/// Its confirmation runs lie three folders below a sweep's.
constexpr const char* up_to_sweep = "../../..";

/// As the sweep's summary has it, which need not yet know of the run.
std::optional<PlaceInSweep> find_place_in_sweep(const std::filesystem::path& run) {
  const std::filesystem::path sweep = canonical(run / up_to_sweep);
  const std::string folder = canonical(run).lexically_relative(sweep);
  if (!folder.starts_with(to_string(Stage::confirm)) || !holds_sweep(sweep) ||
      !exists(sweep / summary_file_name)) {
    return std::nullopt;
  }
  const Summary summary = read_summary(sweep);
  for (const ArmSummary& arm : summary.arms) {
    std::vector<PlannedRun> runs = arm.runs_left;
    for (const SeedResult& it : arm.runs) runs.push_back({it.seed, it.fold, it.folder});
    const auto found = std::ranges::find(runs, folder, &PlannedRun::folder);
    if (found != runs.end()) return PlaceInSweep{summary.name, arm.name, *found};
  }
  return std::nullopt;
}

void write_run_page(const std::filesystem::path& folder, const RunView& run, Team& team) {
  const RunRecord& record = run.record;
  const Architecture architecture = build_architecture(
      run.config, record.data.shape, static_cast<int>(record.data.class_names.size()));
  std::string name = canonical(folder).filename();
  Markup origin = html("Run");
  if (const auto& place = run.place) {
    name = run_name(place->arm, place->run.seed, place->run.fold);
    origin =
        link(std::filesystem::path(up_to_sweep) / report_file_name, html("Sweep {}", place->sweep));
  }
  Markup body = html("<header><p class='name'>{} · {}</p>{}</header>\n", origin, name,
                     run_result(record, run.config, run.shown, run.share_done));
  body += section("Network", card("Architecture", architecture_diagram(architecture),
                                  diagram_caption(architecture)));
  body += section("Learning", learning_curves(record, run.config));
  body += section("Layers", layer_charts(record, run.config, architecture));
  if (const Evaluation* evaluation = run.shown.evaluation) {
    const std::string where = run.shown.part == Part::test ? "" : " in validation";
    body += section("Classes" + where, class_figures(*evaluation));
    body += section("Mistakes" + where, mistake_tiles(*evaluation, run.gallery));
  }
  if (run.model != nullptr) body += section("Inside", inside_view(*run.model, run.gallery, team));
  body += section("Repeat it", repeat_view(run.config, record));
  write_file(folder / report_file_name, page(name + " · convnet run", body));
}

}  // namespace

Config without_paths(Config config, const RunRecord& record) {
  for (std::string* path : config.data.paths()) *path = last_name(*path);
  config.init_from = last_name(config.init_from);
  config.data.path = record.data.name;
  return config;
}

std::string run_name(std::string_view arm, std::uint64_t seed, int fold) {
  return fmt::format("{}, seed {}{}", arm, seed, fold > 0 ? fmt::format(", fold {}", fold) : "");
}

}  // namespace report

Run train_with_live_report(const Config& config, const RunData& data, Team& team,
                           RunOptions options) {
  if (options.folder.empty()) return train(config, data, team, options);
  std::atomic<double> share_done = 0;
  const auto refresh = [&] {
    const std::optional<RunRecord> record = read_record(options.folder);
    if (!record || record->finished()) return;
    Team alone(1);
    report::write_run_page(
        options.folder,
        {.config = config, .record = *record, .gallery = {}, .share_done = share_done.load()},
        alone);
  };
  std::optional<Ticker> ticker;
  options.on_progress = [&, pass_on = std::move(options.on_progress)](const RunProgress& now) {
    share_done = static_cast<double>(now.done) / static_cast<double>(now.total);
    // Only now is it certain that the folder is this run's.
    if (!ticker) ticker.emplace(refresh);
    if (pass_on) pass_on(now);
  };
  return train(config, data, team, options);
}

void write_run_report(const std::filesystem::path& folder, const Config& config,
                      const RunData& data, const Run& run, Team& team,
                      const std::optional<PlaceInSweep>& place) {
  const report::ShownPart shown = report::shown_part(run.test, run.validation);
  const report::Gallery gallery = report::collect_gallery(data, shown);
  report::save_gallery(folder, gallery);
  const Model* model = report::has_model(run.record) ? &run.model : nullptr;
  report::write_run_page(folder, {config, run.record, shown, gallery, model, place}, team);
}

void write_run_report(const std::filesystem::path& folder, Team& team) {
  const std::optional<RunRecord> record = read_record(folder);
  if (!record || (report::has_model(*record) && record->epochs.empty())) {
    throw InputError("{} has no results yet; continue the run with convnet-train --resume",
                     folder.string());
  }
  std::optional<Model> model;
  if (report::has_model(*record)) model = load_model(folder);
  if (model && model->architecture.input() != record->data.shape) {
    throw InputError("the model in {} is not of the run that {} describes", folder.string(),
                     record_file_name);
  }
  const std::optional<Evaluation> test = model ? read_evaluation(folder) : std::nullopt;
  const std::optional<Evaluation> validation = model ? read_validation(folder) : std::nullopt;
  const Config config = ConfigText::load(folder).resolve();
  std::optional<double> share_done;
  if (!record->finished() && FolderLock::is_held(folder)) {
    share_done =
        (static_cast<double>(record->epochs.size()) - 1) / std::max(config.recipe.epochs, 1);
  }
  report::write_run_page(
      folder,
      {config, *record, report::shown_part(test, validation),
       report::load_gallery(folder, record->data.shape), model ? &*model : nullptr,
       report::find_place_in_sweep(folder), share_done},
      team);
}

}  // namespace convnet
