#include <algorithm>
#include <array>

#include "core/text.h"
#include "report/chart/chart.h"
#include "report/run/sections.h"
#include "train/freezing.h"
#include "train/layer_statistics.h"

namespace convnet::report {
namespace {

/// A run's charts against the epoch, each with the place at which it diverged, if it did.
class EpochCharts {
 public:
  EpochCharts(const RunRecord& record, const Config& config) : record_(record) {
    if (record.status != RunStatus::diverged || record.data.train == 0) return;
    const Index steps_per_epoch = ceil_div(record.data.train, config.recipe.batch_size);
    failure_ = {static_cast<double>(record.steps) / static_cast<double>(steps_per_epoch),
                fmt::format("diverged in step {}", with_commas(record.steps))};
  }

  Markup chart(const Ruler& y, std::span<const Series> series) const {
    return line_chart(epoch_ruler(), y, series, failure_);
  }

  std::vector<Series> both_parts(EpochValue training, EpochValue validation) const {
    return {epoch_series(record_, {"training", 0, true}, training),
            epoch_series(record_, {"validation", 1}, validation)};
  }

  Markup on_validation(Monitor figure, const Ruler& y) const {
    const auto value = [figure](const EpochRecord& row) { return row.validation(figure); };
    return chart(y, std::array{epoch_series(record_, {"validation", 1}, value)});
  }

 private:
  const RunRecord& record_;
  std::optional<Failure> failure_;
};

Markup balanced_curves(const EpochCharts& charts) {
  return cards(
      card(
          "Balanced accuracy",
          charts.on_validation(Monitor::balanced_accuracy,
                               {.title = "balanced accuracy", .percent = true, .includes = {0, 1}}),
          "The mean of the classes' recalls, so a rare class counts as much as a common one.") +
      card("AUC", charts.on_validation(Monitor::auc, {.title = "AUC", .includes = {0.5, 1}}),
           "The mean over the classes, each against the rest. Chance is 0.5."));
}

/// Of the last step that was measured. Frozen layers have no gradient to lose.
Markup dead_layers(const RunRecord& record, const Config& config,
                   const Architecture& architecture) {
  const std::vector<bool> frozen = frozen_layers(config, architecture);
  std::vector<std::string> names;
  for (const Index layer : architecture.weighted_layers()) {
    std::optional<double> norm;
    for (const EpochRecord& row : record.epochs) {
      const auto own =
          find_statistic(row.extra, architecture.name(layer), Statistic::gradient_norm);
      if (own) norm = own;
    }
    if (norm == 0 && (frozen.empty() || !frozen[layer])) names.push_back(architecture.name(layer));
  }
  if (names.empty()) return {};
  return notice(fmt::format("In the last step that was measured, the gradient was zero in {}.",
                            list_some(names)));
}

struct StatisticCard {
  Statistic statistic;
  const char* title;
  Ruler ruler;
  const char* caption;
};

}  // namespace

Ruler epoch_ruler() { return {.title = "epoch", .whole_numbers = true, .includes = {0, 1}}; }

Series epoch_series(const RunRecord& record, Series series, EpochValue value_of) {
  for (const EpochRecord& row : record.epochs) {
    if (const auto value = value_of(row)) {
      series.line.push_back({static_cast<double>(row.epoch), *value});
    }
  }
  if (series.line.empty()) series.name.clear();
  return series;
}

Markup learning_curves(const RunRecord& record, const Config& config) {
  using Row = const EpochRecord&;
  const EpochCharts charts(record, config);
  const std::vector<Series> losses = charts.both_parts([](Row row) { return row.train_loss; },
                                                       [](Row row) { return row.validation_loss; });
  std::vector<Series> shares = charts.both_parts([](Row row) { return row.train_accuracy; },
                                                 [](Row row) { return row.validation_accuracy; });
  if (record.at_chance) {
    const double baseline = record.data.validation_baseline.value_or(record.data.majority_baseline);
    shares.push_back(epoch_series(record, {"chance, where it ended", 6, true},
                                  [&](Row /*row*/) { return baseline; }));
  }
  const Markup accuracy =
      charts.chart({.title = "accuracy", .percent = true, .includes = {0, 1}}, shares);
  for (Series& series : shares) {
    for (Point& point : series.line) point.y = 1 - point.y;
  }
  const Markup error =
      charts.chart({.title = "error, log scale", .logarithmic = true, .percent = true}, shares);
  const Monitor monitor = config.stopping.monitor;
  const bool balanced =
      record.data.uneven || monitor == Monitor::balanced_accuracy || monitor == Monitor::auc;
  return cards(card("Loss", charts.chart({.title = "loss, log scale", .logarithmic = true}, losses),
                    "Epoch 0 is the model before training.") +
               card("Accuracy", accuracy, "Training figures are means over the epoch's batches.") +
               card("Error", error, "The same, enlarged where it matters.")) +
         (balanced ? balanced_curves(charts) : Markup());
}

Markup layer_charts(const RunRecord& record, const Config& config,
                    const Architecture& architecture) {
  const EpochCharts charts(record, config);
  const Ruler share{.percent = true, .includes = {0, 0.1}};
  const auto titled = [](Ruler ruler, const char* title) {
    ruler.title = title;
    return ruler;
  };
  const Ruler wide_range{.logarithmic = true};
  const std::array<StatisticCard, 7> all{{
      {Statistic::mean,
       "Activation mean",
       {.title = "mean output", .includes = {0}},
       "Over a fixed few training pictures."},
      {Statistic::spread, "Activation spread", titled(wide_range, "standard deviation, log scale"),
       "It should neither vanish nor explode from layer to layer."},
      {Statistic::saturated, "Saturated outputs", titled(share, "share of outputs"),
       "On the flat ends of tanh or sigmoid, little gradient gets through."},
      {Statistic::dead, "Dead filters", titled(share, "share of filters"),
       "Filters that none of those pictures makes positive."},
      {Statistic::signal, "Signal", titled(wide_range, "deviation between pictures, log scale"),
       "Near zero, a layer no longer tells pictures apart."},
      {Statistic::gradient_norm, "Gradient norm", titled(wide_range, "norm, log scale"),
       "In the first step, then in the middle step of each epoch."},
      {Statistic::update_ratio, "Update to weight ratio",
       titled(wide_range, "ratio of norms, log scale"),
       "In the same steps. Layers that learn are mostly between 1e-4 and 0.1."},
  }};
  const std::span weighted = architecture.weighted_layers();
  const std::vector<Index> layers = evenly_spread(std::ssize(weighted), colour_count);
  Markup code;
  for (const StatisticCard& one : all) {
    std::vector<Series> series;
    series.reserve(layers.size());
    for (const Index layer : layers) {
      const std::string& name = architecture.name(weighted[layer]);
      series.push_back(epoch_series(
          record, {name, static_cast<int>(series.size())},
          [&](const EpochRecord& row) { return find_statistic(row.extra, name, one.statistic); }));
    }
    code += card(one.title, charts.chart(one.ruler, series), one.caption);
  }
  if (code.empty()) return code;
  const Markup omission =
      html("<p>{} of the {} convolutions are shown; metrics.csv has them all.</p>", layers.size(),
           weighted.size());
  return dead_layers(record, config, architecture) +
         (layers.size() < weighted.size() ? omission : Markup{}) + cards(code);
}

}  // namespace convnet::report
