#include "report/run/run_report.h"

#include "convnet/model/build.h"
#include "convnet/model/model_file.h"
#include "convnet/train/scorer.h"
#include "io/file.h"
#include "report/pictures.h"
#include "report/run/diagram.h"
#include "report/run/sections.h"

namespace convnet {
namespace report {
namespace {

struct RunView {
  const Config& config;
  const RunRecord& record;
  ShownPart shown;
  const Gallery& gallery;
  /// Null unless the run left one.
  const Model* model;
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

Markup repeat_view(Config config, const RunRecord& record) {
  // Reports get passed around, and paths tell of the machine and its user.
  const auto cut = [](std::string& path) { path = std::filesystem::path(path).filename(); };
  for (std::string* path : config.data.paths()) cut(*path);
  cut(config.init_from);
  config.data.path = record.data.name;
  return html(
      "<p>In the run's folder, this gives the same weights bit for bit, with any number of "
      "threads:</p>"
      "<pre class='copy'>convnet-train --arch config.cfg</pre>"
      "<p>That takes the same build and kind of processor (convnet {}, oneDNN {}, {}) and the same "
      "data "
      "(checksum <code>{}</code>). Threads used: {}.</p>{}",
      record.version, record.onednn_version, record.instruction_set, record.data.checksum,
      record.threads,
      folded("Every setting, with paths cut to their names",
             html("<pre>{}</pre>", to_text(config))));
}

void write_run_page(const std::filesystem::path& folder, const RunView& run, Team& team) {
  const RunRecord& record = run.record;
  const Architecture architecture = build_architecture(
      run.config, record.data.shape, static_cast<int>(record.data.class_names.size()));
  const std::string name = canonical(folder).filename();
  Markup body = html("<header><p class='name'>Run · {}</p>{}</header>\n", name,
                     run_result(record, run.shown));
  body += section("Network", card("Architecture", architecture_diagram(architecture),
                                  diagram_caption(architecture)));
  body += section("Learning", learning_curves(record, run.config.stopping.monitor));
  body += section("Layers", layer_charts(record, architecture));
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
}  // namespace report

void write_run_report(const std::filesystem::path& folder, const Config& config,
                      const RunData& data, const Run& run, Team& team) {
  const report::ShownPart shown = report::shown_part(run.test, run.validation);
  const report::Gallery gallery = report::collect_gallery(data, shown);
  report::save_gallery(folder, gallery);
  const Model* model = report::has_model(run.record) ? &run.model : nullptr;
  report::write_run_page(folder, {config, run.record, shown, gallery, model}, team);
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
  report::write_run_page(
      folder,
      {ConfigText::load(folder).resolve(), *record, report::shown_part(test, validation),
       report::load_gallery(folder, record->data.shape), model ? &*model : nullptr},
      team);
}

}  // namespace convnet
