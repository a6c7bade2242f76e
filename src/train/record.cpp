#include "convnet/train/record.h"

#include <array>
#include <set>

#include <fmt/format.h>

#include "convnet/io/csv_writer.h"

namespace convnet {

std::string_view to_string(RunStatus status) {
  constexpr std::array names{"running", "stopped", "done", "collapsed", "diverged"};
  return names.at(static_cast<std::size_t>(status));
}

std::string metrics_csv(const RunRecord& record) {
  std::set<std::string> extras;
  for (const EpochRecord& row : record.epochs) {
    for (const auto& [name, value] : row.extra) extras.insert(name);
  }
  std::string text =
      "epoch,train_loss,train_accuracy,validation_loss,validation_accuracy,learning_rate,seconds";
  for (const std::string& name : extras) text += ',' + csv_field(name);
  const auto cell = [](std::optional<double> value) { return value ? fmt::to_string(*value) : ""; };
  for (const EpochRecord& row : record.epochs) {
    text += fmt::format("\n{},{},{},{},{},{},{:.6f}", row.epoch, row.train_loss, row.train_accuracy,
                        cell(row.validation_loss), cell(row.validation_accuracy), row.learning_rate,
                        row.seconds);
    for (const std::string& name : extras) {
      text += row.extra.contains(name) ? fmt::format(",{:.6g}", row.extra.at(name)) : ",";
    }
  }
  return text + '\n';
}

bool holds_run(const std::filesystem::path& folder) {
  std::error_code ignored;
  return exists(folder / config_file_name, ignored);
}

}  // namespace convnet
