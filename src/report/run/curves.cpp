#include <algorithm>
#include <array>

#include "report/chart/chart.h"
#include "report/run/sections.h"
#include "train/layer_statistics.h"

namespace convnet::report {
namespace {

using EpochValue = FunctionRef<std::optional<double>(const EpochRecord&)>;

Series epoch_series(const RunRecord& record, Series series, EpochValue value_of) {
  for (const EpochRecord& row : record.epochs) {
    if (const auto value = value_of(row))
      series.line.push_back({static_cast<double>(row.epoch), *value});
  }
  if (series.line.empty()) series.name.clear();
  return series;
}

Markup by_epoch(const Ruler& y, std::span<const Series> series) {
  return line_chart({.title = "epoch", .whole_numbers = true, .includes = {0, 1}}, y, series);
}

Markup both_parts(const RunRecord& record, const Ruler& y, EpochValue training,
                  EpochValue validation) {
  return by_epoch(y, std::array{epoch_series(record, {"training", 0, true}, training),
                                epoch_series(record, {"validation", 1}, validation)});
}

Markup balanced_curves(const RunRecord& record) {
  const auto chart = [&](Monitor figure, const Ruler& y) {
    return by_epoch(
        y, std::array{epoch_series(record, {"validation", 1}, [figure](const EpochRecord& row) {
          return row.validation(figure);
        })});
  };
  return cards(
      card("Balanced accuracy",
           chart(Monitor::balanced_accuracy,
                 {.title = "balanced accuracy", .percent = true, .includes = {0, 1}}),
           "The mean of the classes' recalls, so a rare class counts as much as a common one.") +
      card("AUC", chart(Monitor::auc, {.title = "AUC", .includes = {0.5, 1}}),
           "The mean over the classes, each against the rest. Chance is 0.5."));
}

struct StatisticCard {
  Statistic statistic;
  const char* title;
  Ruler ruler;
  const char* caption;
};

}  // namespace

Markup learning_curves(const RunRecord& record, Monitor monitor) {
  using Row = const EpochRecord&;
  const Markup loss = both_parts(
      record, {.title = "loss, log scale", .logarithmic = true},
      [](Row row) { return row.train_loss; }, [](Row row) { return row.validation_loss; });
  const Markup accuracy = both_parts(
      record, {.title = "accuracy", .percent = true, .includes = {0, 1}},
      [](Row row) { return row.train_accuracy; }, [](Row row) { return row.validation_accuracy; });
  const Markup error = both_parts(
      record, {.title = "error, log scale", .logarithmic = true, .percent = true},
      [](Row row) { return 1 - row.train_accuracy; },
      [](Row row) {
        return row.validation_accuracy ? std::optional(1 - *row.validation_accuracy) : std::nullopt;
      });
  return cards(card("Loss", loss, "Epoch 0 is the model before training.") +
               card("Accuracy", accuracy, "Training figures are means over the epoch's batches.") +
               card("Error", error, "The same, enlarged where it matters. Zero is left out.")) +
         (record.data.uneven || monitor == Monitor::balanced_accuracy || monitor == Monitor::auc
              ? balanced_curves(record)
              : Markup());
}

Markup layer_charts(const RunRecord& record, const Architecture& architecture) {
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
    code += card(one.title, by_epoch(one.ruler, series), one.caption);
  }
  if (code.empty() || layers.size() == weighted.size()) return cards(code);
  return html("<p>{} of the {} convolutions are shown; metrics.csv has them all.</p>{}",
              layers.size(), weighted.size(), cards(code));
}

}  // namespace convnet::report
