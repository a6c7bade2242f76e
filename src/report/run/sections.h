#pragma once

#include "convnet/model/architecture.h"
#include "convnet/train/record.h"
#include "report/markup.h"
#include "report/run/gallery.h"

// The parts of a run's report. Each is empty if the run has nothing for it.
namespace convnet::report {

/// The result, and what a reader must know beside it.
Markup run_result(const RunRecord& record, ShownPart shown);
Markup learning_curves(const RunRecord& record, Monitor monitor);
Markup layer_charts(const RunRecord& record, const Architecture& architecture);

/// The confusion matrix, the per-class table and the ROC curves.
Markup class_figures(const Evaluation& evaluation);
Markup mistake_tiles(const Evaluation& evaluation, const Gallery& gallery);

}  // namespace convnet::report
