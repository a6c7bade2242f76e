// Each record lists its members once, for both writing and reading.

#include <cmath>
#include <map>

#include <nlohmann/json.hpp>

#include "convnet/core/error.h"
#include "convnet/io/file.h"
#include "convnet/io/json.h"
#include "convnet/train/record.h"
#include "train/record_text.h"

namespace convnet {
namespace {

using RecordJson = nlohmann::ordered_json;

constexpr int run_format_version = 1;

struct MemberWriter {
  RecordJson& json;

  template <typename T>
  void operator()(const char* key, const T& value) const {
    json[key] = value;
  }
  void operator()(const char* key, const std::optional<double>& value) const {
    json[key] = value ? RecordJson(*value) : RecordJson();
  }
};

/// JSON writes NaN as null.
double number_or_nan(const RecordJson& json) { return json.is_null() ? NAN : json.get<double>(); }

struct MemberReader {
  const RecordJson& json;

  template <typename T>
  void operator()(const char* key, T& value) const {
    json.at(key).get_to(value);
  }
  void operator()(const char* key, double& value) const { value = number_or_nan(json.at(key)); }
  void operator()(const char* key, std::optional<double>& value) const {
    value = json.at(key).is_null() ? std::nullopt : std::optional(json.at(key).get<double>());
  }
  void operator()(const char* key, std::map<std::string, double>& values) const {
    for (const auto& item : json.at(key).items()) values[item.key()] = number_or_nan(item.value());
  }
};

void class_members(auto member, auto& metrics) {
  member("name", metrics.name);
  member("support", metrics.support);
  member("precision", metrics.precision);
  member("recall", metrics.recall);
  member("f1", metrics.f1);
  member("auc", metrics.auc);
  member("false_positive_rate", metrics.roc.false_positive_rate);
  member("true_positive_rate", metrics.roc.true_positive_rate);
}

void evaluation_members(auto member, auto& evaluation) {
  member("correct", evaluation.correct);
  member("total", evaluation.total);
  member("majority_baseline", evaluation.majority_baseline);
  member("loss", evaluation.loss);
  member("calibration_error", evaluation.calibration_error);
  member("top_k", evaluation.top_k);
  member("macro_precision", evaluation.macro_precision);
  member("macro_recall", evaluation.macro_recall);
  member("macro_f1", evaluation.macro_f1);
  member("macro_auc", evaluation.macro_auc);
  member("confusion", evaluation.confusion);
}

void epoch_members(auto member, auto& row) {
  member("epoch", row.epoch);
  member("train_loss", row.train_loss);
  member("train_accuracy", row.train_accuracy);
  member("validation_loss", row.validation_loss);
  member("validation_accuracy", row.validation_accuracy);
  member("learning_rate", row.learning_rate);
  member("seconds", row.seconds);
  member("extra", row.extra);
}

void data_members(auto member, auto& data) {
  member("name", data.name);
  member("train", data.train);
  member("validation", data.validation);
  member("test", data.test);
  member("class_names", data.class_names);
  member("channels", data.shape.channels);
  member("height", data.shape.height);
  member("width", data.shape.width);
  member("checksum", data.checksum);
  member("overlap", data.overlap);
  member("majority_baseline", data.majority_baseline);
  member("skipped", data.skipped);
  member("skipped_pictures", data.skipped_pictures);
}

void run_members(auto member, auto& record) {
  member("test_accuracy", record.test_accuracy);
  member("validation_accuracy", record.validation_accuracy);
  member("validation_loss", record.validation_loss);
  member("at_chance", record.at_chance);
  member("model_epoch", record.model_epoch);
  member("stopped_early", record.stopped_early);
  member("steps", record.steps);
  member("seed", record.seed);
  member("parameters", record.parameters);
  member("train_images_per_second", record.train_images_per_second);
  member("train_seconds", record.train_seconds);
  member("seconds", record.seconds);
  member("threads", record.threads);
  member("instruction_set", record.instruction_set);
  member("version", record.version);
  member("onednn_version", record.onednn_version);
}

RunStatus status_named(const std::string& name) {
  for (const RunStatus status : {RunStatus::running, RunStatus::stopped, RunStatus::done,
                                 RunStatus::collapsed, RunStatus::diverged}) {
    if (to_string(status) == name) return status;
  }
  throw InputError("'{:.40}' is not a status", name);
}

template <typename Record>
Record parse_as(std::string_view text, std::string_view name) {
  const RecordJson json = parse_json(text, name);
  try {
    return json.get<Record>();
  } catch (const std::exception& error) {
    throw InputError("{} cannot be read: {:.200}", name, error.what());
  }
}

template <typename Record>
std::optional<Record> read_if_present(const std::filesystem::path& file) {
  std::error_code ignored;
  // These files are not flushed to the disk, so a power cut can leave them empty.
  if (!exists(file, ignored) || file_size(file, ignored) == 0) return std::nullopt;
  return parse_as<Record>(read_file(file, Index{1} << 30), file.string());
}

}  // namespace

void to_json(RecordJson& json, const Evaluation& evaluation) {
  const Interval interval = evaluation.accuracy_interval();
  json = {{"accuracy", evaluation.accuracy()}, {"ci95", {interval.low, interval.high}}};
  evaluation_members(MemberWriter{json}, evaluation);
  json["per_class"] = RecordJson::array();
  for (const ClassMetrics& metrics : evaluation.per_class) {
    class_members(MemberWriter{json["per_class"].emplace_back()}, metrics);
  }
  // By column: a poor model makes thousands, and an object for each would cost milliseconds.
  const auto column = [&evaluation](auto Mistake::*member) {
    RecordJson values = RecordJson::array();
    for (const Mistake& mistake : evaluation.mistakes) values.emplace_back(mistake.*member);
    return values;
  };
  json["mistakes"] = {{"index", column(&Mistake::index)},
                      {"actual", column(&Mistake::actual)},
                      {"predicted", column(&Mistake::predicted)},
                      {"probability", column(&Mistake::probability)}};
}

void from_json(const RecordJson& json, Evaluation& evaluation) {
  evaluation = {};
  evaluation_members(MemberReader{json}, evaluation);
  for (const RecordJson& metrics : json.at("per_class")) {
    class_members(MemberReader{metrics}, evaluation.per_class.emplace_back());
  }
  const RecordJson& columns = json.at("mistakes");
  for (std::size_t i = 0; i < columns.at("index").size(); ++i) {
    evaluation.mistakes.push_back({columns.at("index").at(i), columns.at("actual").at(i),
                                   columns.at("predicted").at(i), columns.at("probability").at(i)});
  }

  // Readers index one list by another.
  const Index classes = std::ssize(evaluation.per_class);
  bool agree = std::ssize(evaluation.confusion) == classes && evaluation.total > 0;
  for (const auto& row : evaluation.confusion) agree = agree && std::ssize(row) == classes;
  for (const ClassMetrics& metrics : evaluation.per_class) {
    agree =
        agree && metrics.roc.false_positive_rate.size() == metrics.roc.true_positive_rate.size();
  }
  for (const auto& [index, actual, predicted, probability] : evaluation.mistakes) {
    agree = agree && index >= 0 && index < evaluation.total && std::min(actual, predicted) >= 0 &&
            std::max(actual, predicted) < classes;
  }
  if (!agree) throw InputError("its lists do not agree with each other");
}

void to_json(RecordJson& json, const DataRecord& data) {
  data_members(MemberWriter{json}, data);
  json["classes"] = data.class_names.size();
}

void to_json(RecordJson& json, const RunRecord& record) {
  json = {{"format_version", run_format_version}, {"status", to_string(record.status)}};
  run_members(MemberWriter{json}, record);
  json["data"] = record.data;
  json["epochs"] = RecordJson::array();
  for (const EpochRecord& row : record.epochs) {
    epoch_members(MemberWriter{json["epochs"].emplace_back()}, row);
  }
}

void from_json(const RecordJson& json, RunRecord& record) {
  if (const int version = json.at("format_version"); version != run_format_version) {
    throw InputError("it has format version {}, and this build reads version {}", version,
                     run_format_version);
  }
  record = {.status = status_named(json.at("status"))};
  run_members(MemberReader{json}, record);
  data_members(MemberReader{json.at("data")}, record.data);
  for (const RecordJson& row : json.at("epochs")) {
    epoch_members(MemberReader{row}, record.epochs.emplace_back());
  }
}

std::string record_text(const RunRecord& record) { return json_text(record, 2) + '\n'; }
std::string evaluation_text(const Evaluation& evaluation) { return json_text(evaluation) + '\n'; }

RunRecord parse_record(std::string_view text, std::string_view name) {
  return parse_as<RunRecord>(text, name);
}

std::optional<RunRecord> read_record(const std::filesystem::path& folder) {
  return read_if_present<RunRecord>(folder / record_file_name);
}

std::optional<Evaluation> read_evaluation(const std::filesystem::path& folder) {
  return read_if_present<Evaluation>(folder / evaluation_file_name);
}

}  // namespace convnet
