#include "core/text.h"
#include "eval/scoring.h"
#include "report/run/sections.h"
#include "train/outcome.h"

namespace convnet::report {
namespace {

bool has_uneven_classes(const RunRecord& record, ShownPart shown) {
  return record.data.uneven || (shown.evaluation != nullptr && shown.part == Part::test &&
                                far_from_even(*shown.evaluation));
}

Markup scored_headline(const Evaluation& scored, Part part, bool uneven) {
  const Interval interval = scored.accuracy_interval();
  Markup title =
      html("{} <span>{} accuracy</span>", percentage(scored.accuracy()), to_string(part));
  Markup remarks;
  if (uneven) {
    title += html(" {} <span>balanced</span>", percentage(scored.balanced_accuracy()));
    remarks = html(" The classes are far from even, so look to the mean of their recalls: {}.",
                   balanced_text(scored));
  }
  if (part != Part::test) remarks += html(" No test data was scored.");
  return html(
      "<h1>{}</h1><p>{} of {} right; the 95% interval for a {} set of this size is {} to {}. "
      "Always naming the largest class gives {}.{} This is one seed: <code>convnet-sweep</code> "
      "tells a real difference from seed noise.</p>",
      title, with_commas(scored.correct), with_commas(scored.total), to_string(part),
      percentage(interval.low), percentage(interval.high), percentage(scored.majority_baseline),
      remarks);
}

Markup unfinished_headline(const RunRecord& record, const Config& config,
                           std::optional<double> share_done) {
  const std::string epochs =
      fmt::format("{} of {}", record.epochs.empty() ? 0 : record.epochs.back().epoch,
                  counted(config.recipe.epochs, "epoch"));
  if (share_done) {
    return html("<h1>Running <span>{} done; {}</span></h1>{}", percentage(share_done, 0), epochs,
                live_notice());
  }
  return html(
      "<h1>Unfinished <span>after {}</span></h1><p>It {} in step {}. Continue it with "
      "<code>convnet-train --resume .</code> in its folder.</p>",
      epochs, record.status == RunStatus::stopped ? "was stopped" : "was last saved",
      with_commas(record.steps));
}

Markup run_headline(const RunRecord& record, ShownPart shown) {
  if (record.status == RunStatus::diverged) {
    return html(
        "<h1>Diverged <span>in step {}</span></h1><p>The loss or a weight stopped being "
        "finite.</p>",
        with_commas(record.steps));
  }
  if (shown.evaluation != nullptr) {
    return scored_headline(*shown.evaluation, shown.part, has_uneven_classes(record, shown));
  }
  if (record.validation_accuracy) {
    return html("<h1>{} <span>validation accuracy</span></h1><p>No test data was scored.</p>",
                percentage(record.validation_accuracy));
  }
  return html(
      "<h1>{} <span>training accuracy</span></h1><p>Nothing was held out, so this says "
      "little about new pictures.</p>",
      percentage(record.epochs.back().train_accuracy));
}

Markup run_notices(const RunRecord& record) {
  Markup code;
  if (record.status == RunStatus::diverged || (record.at_chance && record.steps > 0)) {
    code += html(
        "<p class='notice'>{}To find out why, run <code>convnet-doctor --arch config.cfg</code> "
        "in this run's folder.</p>",
        record.status == RunStatus::diverged    ? ""
        : record.status == RunStatus::collapsed ? "The run collapsed to chance. "
                                                : "The run ended at chance. ");
  }
  if (record.data.overlap > 0) {
    code += notice(fmt::format(
        "In the test part, {}.",
        overlap_text(record.data.overlap, record.data.test, record.test_accuracy_unseen)));
  }
  if (record.data.group_overlap > 0) {
    code += notice(fmt::format("In the test part, {}.", group_overlap_text(record.data)));
  }
  if (record.test_accuracy_single_view) {
    code += html("<p>The test accuracy is {}.</p>", views_text(record));
  }
  if (record.data.validation == 0 && record.data.test > 0) {
    code += notice(
        "Nothing was held out for validation, so the curves are of training alone. To choose "
        "settings by the test accuracy would flatter it.");
  }
  if (record.data.skipped > 0) {
    code += notice(
        fmt::format("Damaged pictures that were left out: {}.", with_commas(record.data.skipped)));
  }
  return code;
}

std::string epochs_remark(const RunRecord& record) {
  const bool kept_earlier =
      record.validation_accuracy && record.model_epoch < record.epochs.back().epoch;
  return fmt::format("{}{}",
                     kept_earlier ? fmt::format("kept epoch {}", record.model_epoch)
                                  : with_commas(record.steps) + " steps",
                     record.stopped_early ? ", stopped early" : "");
}

}  // namespace

Markup run_result(const RunRecord& record, const Config& config, ShownPart shown,
                  std::optional<double> share_done) {
  const DataRecord& data = record.data;
  const bool uneven = has_uneven_classes(record, shown);
  Markup facts =
      fact("Data", data.name,
           fmt::format("{} in {} classes", with_commas(data.train), data.class_names.size()));
  if (data.folds > 0) {
    facts +=
        fact("Fold", fmt::format("{} of {}", data.fold, data.folds), "held out for validation");
  }
  if (shown.part == Part::test && record.validation_accuracy) {
    facts += fact("Validation", percentage(record.validation_accuracy),
                  with_commas(data.validation) + " pictures");
  }
  if (uneven && record.validation_balanced_accuracy &&
      (shown.part == Part::test || shown.evaluation == nullptr)) {
    facts += fact("Balanced validation", percentage(record.validation_balanced_accuracy),
                  "largest class " + percentage(data.validation_baseline, 1));
  }
  if (const Evaluation* scored = shown.evaluation) {
    if (uneven && scored->macro_auc) {
      facts += fact("AUC", with_decimals(scored->macro_auc, 4), "chance is 0.5");
    }
    facts += fact("Macro F1", percentage(scored->macro_f1),
                  "miscalibration " + percentage(scored->calibration_error, 1));
  }
  facts += fact("Parameters", with_commas(record.parameters), fmt::format("seed {}", record.seed));
  if (!record.epochs.empty()) {
    facts += fact("Epochs", fmt::to_string(record.epochs.back().epoch), epochs_remark(record));
  }
  facts += fact("Time", fmt::format("{:.{}f} s", record.seconds, record.seconds < 10 ? 2 : 0),
                with_commas(static_cast<Index>(record.train_images_per_second)) + " pictures/s");
  return (record.finished() ? run_headline(record, shown)
                            : unfinished_headline(record, config, share_done)) +
         run_notices(record) + html("<dl class='facts'>{}</dl>", facts);
}

}  // namespace convnet::report
