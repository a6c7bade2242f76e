#pragma once

#include "convnet/core/function_ref.h"
#include "convnet/model/architecture.h"
#include "convnet/train/record.h"
#include "report/chart/chart.h"
#include "report/run/gallery.h"

// The parts of a run's report. Each is empty if the run has nothing for it.
namespace convnet::report {

/// The result, and what a reader must know beside it. A run that is going has a `share_done`.
Markup run_result(const RunRecord& record, const Config& config, ShownPart shown,
                  std::optional<double> share_done);
Markup learning_curves(const RunRecord& record, const Config& config);
Markup layer_charts(const RunRecord& record, const Config& config,
                    const Architecture& architecture);

Ruler epoch_ruler();
using EpochValue = FunctionRef<std::optional<double>(const EpochRecord&)>;
/// `series` with a point for each epoch that has a value.
Series epoch_series(const RunRecord& record, Series series, EpochValue value_of);

/// The confusion matrix, the per-class table and the ROC curves.
Markup class_figures(const Evaluation& evaluation);
Markup mistake_tiles(const Evaluation& evaluation, const Gallery& gallery);

/// "tanh, seed 3".
std::string run_name(std::string_view arm, std::uint64_t seed, int fold);
/// The config as a page may show it: paths tell of the machine and its user.
Config without_paths(Config config, const RunRecord& record);

}  // namespace convnet::report
