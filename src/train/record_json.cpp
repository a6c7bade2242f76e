#include "convnet/train/record.h"
#include "io/json_form.h"
#include "train/record_text.h"

namespace convnet {

template <>
struct JsonForm<EpochRecord> {
  static void members(const auto& member, auto& row) {
    member("epoch", row.epoch);
    member("train_loss", row.train_loss);
    member("train_accuracy", row.train_accuracy);
    member("validation_loss", row.validation_loss);
    member("validation_accuracy", row.validation_accuracy);
    member("validation_balanced_accuracy", row.validation_balanced_accuracy);
    member("validation_auc", row.validation_auc);
    member("validation_cross_entropy", row.validation_cross_entropy);
    member("learning_rate", row.learning_rate);
    member("seconds", row.seconds);
    member("extra", row.extra);
  }
};

template <>
struct JsonForm<DataRecord> {
  static void members(const auto& member, auto& data) {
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
    member("copies_together", data.copies_together);
    member("majority_baseline", data.majority_baseline);
    member("validation_baseline", data.validation_baseline);
    member("class_counts", data.class_counts);
    member("uneven", data.uneven);
    member("group_overlap", data.group_overlap);
    member("folds", data.folds);
    member("fold", data.fold);
    member("skipped", data.skipped);
    member("skipped_pictures", data.skipped_pictures);
  }
};

template <>
struct JsonForm<RunRecord> {
  static void members(const auto& member, auto& record) {
    member("status", record.status);
    member("test_accuracy", record.test_accuracy);
    member("test_accuracy_unseen", record.test_accuracy_unseen);
    member("test_balanced_accuracy", record.test_balanced_accuracy);
    member("test_auc", record.test_auc);
    member("test_loss", record.test_loss);
    member("views", record.views);
    member("test_accuracy_single_view", record.test_accuracy_single_view);
    member("validation_accuracy", record.validation_accuracy);
    member("validation_balanced_accuracy", record.validation_balanced_accuracy);
    member("validation_auc", record.validation_auc);
    member("validation_loss", record.validation_loss);
    member("validation_cross_entropy", record.validation_cross_entropy);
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
    member("data", record.data);
    member("epochs", record.epochs);
  }
};

namespace {

constexpr int run_format_version = 2;

/// Gives those of `names` that an earlier file lacks the values of a new record.
template <typename Record>
void supply_members(nlohmann::json& json, std::initializer_list<const char*> names) {
  static const nlohmann::json fresh = write_json(Record{});
  for (const char* name : names) json.emplace(name, fresh.at(name));
}

}  // namespace

void to_json(nlohmann::ordered_json& json, const DataRecord& data) {
  write_members(json, data);
  json["classes"] = data.class_names.size();
}

void to_json(nlohmann::ordered_json& json, const RunRecord& record) {
  json = {{"format_version", run_format_version}};
  write_members(json, record);
  json["data"] = record.data;  // with the count of classes, which is not read back
}

std::string record_text(const RunRecord& record) { return json_text(record, 2) + '\n'; }

RunRecord parse_record(std::string_view text, std::string_view name) {
  return parse_json_with(text, name, [](nlohmann::json json) {
    if (check_format_version(json, run_format_version) == 1) {
      nlohmann::json& data = json.at("data");
      data["copies_together"] = false;
      json["test_accuracy_unseen"] = data.at("overlap") == 0 ? json.at("test_accuracy") : nullptr;
    }
    supply_members<RunRecord>(json, {"test_balanced_accuracy", "test_auc", "test_loss", "views",
                                     "test_accuracy_single_view", "validation_balanced_accuracy",
                                     "validation_auc", "validation_cross_entropy"});
    supply_members<DataRecord>(json.at("data"), {"validation_baseline", "class_counts", "uneven",
                                                 "group_overlap", "folds", "fold"});
    for (nlohmann::json& row : json.at("epochs")) {
      supply_members<EpochRecord>(
          row, {"validation_balanced_accuracy", "validation_auc", "validation_cross_entropy"});
    }
    RunRecord record;
    read_json(record, json);
    return record;
  });
}

}  // namespace convnet
