#include "convnet/train/record.h"

#include <array>
#include <set>

#include <fmt/format.h>

#include "convnet/model/model_file.h"
#include "eval/evaluation_json.h"
#include "io/csv_writer.h"
#include "io/file.h"
#include "train/record_text.h"

namespace convnet {
namespace {

template <typename Parse>
auto read_if_present(const std::filesystem::path& file, Parse parse) {
  std::error_code ignored;
  // These files are not flushed to the disk, so a power cut can leave them empty.
  const bool present = exists(file, ignored) && file_size(file, ignored) > 0;
  return present ? std::optional(parse(read_file(file, Index{1} << 30), file.native()))
                 : std::nullopt;
}

std::optional<Evaluation> evaluation_in(const std::filesystem::path& file, Coverage coverage) {
  return read_if_present(file, [coverage](std::string_view text, std::string_view name) {
    return parse_evaluation(text, name, coverage);
  });
}

/// A part's figures, in the order of Monitor.
using Figures = std::array<std::optional<double>, names_of<Monitor>.size()>;

std::optional<double> pick_figure(Monitor figure, const Figures& figures) {
  return figures.at(static_cast<std::size_t>(figure));
}

}  // namespace

std::optional<double> EpochRecord::validation(Monitor figure) const {
  return pick_figure(
      figure, {validation_accuracy, validation_loss, validation_balanced_accuracy, validation_auc});
}

std::optional<double> RunRecord::validation(Monitor figure) const {
  return pick_figure(
      figure, {validation_accuracy, validation_loss, validation_balanced_accuracy, validation_auc});
}

std::optional<double> RunRecord::test(Monitor figure) const {
  return pick_figure(figure, {test_accuracy, test_loss, test_balanced_accuracy, test_auc});
}

std::optional<double> figure_of(const Evaluation& evaluation, Monitor figure) {
  return pick_figure(figure, {evaluation.accuracy(), evaluation.loss,
                              evaluation.balanced_accuracy(), evaluation.macro_auc});
}

std::string metrics_csv(const RunRecord& record) {
  std::set<std::string> extras;
  for (const EpochRecord& row : record.epochs) {
    for (const auto& [name, value] : row.extra) extras.insert(name);
  }
  std::string text =
      "epoch,train_loss,train_accuracy,validation_loss,validation_accuracy,learning_rate,seconds,"
      "validation_balanced_accuracy,validation_auc";
  for (const std::string& name : extras) text += ',' + csv_field(name);
  const auto cell = [](std::optional<double> value) { return value ? fmt::to_string(*value) : ""; };
  for (const EpochRecord& row : record.epochs) {
    text += fmt::format("\n{},{},{},{},{},{},{:.6f},{},{}", row.epoch, row.train_loss,
                        row.train_accuracy, cell(row.validation_loss),
                        cell(row.validation_accuracy), row.learning_rate, row.seconds,
                        cell(row.validation_balanced_accuracy), cell(row.validation_auc));
    for (const std::string& name : extras) {
      text += row.extra.contains(name) ? fmt::format(",{:.6g}", row.extra.at(name)) : ",";
    }
  }
  return text + '\n';
}

std::vector<std::filesystem::path> run_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const std::string_view name : {config_file_name, model_file_name, checkpoint_file_name,
                                      metrics_file_name, record_file_name, evaluation_file_name,
                                      validation_file_name, gallery_file_name, report_file_name}) {
    files.push_back(folder / name);
  }
  return files;
}

bool holds_run(const std::filesystem::path& folder) {
  std::error_code ignored;
  return exists(folder / config_file_name, ignored);
}

std::optional<RunRecord> read_record(const std::filesystem::path& folder) {
  return read_if_present(folder / record_file_name, parse_record);
}

std::optional<Evaluation> read_evaluation(const std::filesystem::path& folder) {
  return evaluation_in(folder / evaluation_file_name, Coverage::whole);
}

std::optional<Evaluation> read_validation(const std::filesystem::path& folder) {
  return evaluation_in(folder / validation_file_name, Coverage::some);
}

}  // namespace convnet
