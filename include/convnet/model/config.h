#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convnet/config/activation.h"
#include "convnet/config/arithmetic.h"
#include "convnet/config/recipe.h"
#include "convnet/config/sections.h"
#include "convnet/config/views.h"
#include "convnet/core/names.h"
#include "convnet/core/preparation.h"
#include "convnet/core/shape.h"

namespace convnet {

enum class Normalize { unit, standard, symmetric };
template <>
inline constexpr auto names_of<Normalize> = name_list("unit", "standard", "symmetric");

enum class Init { automatic, he, xavier, lecun, orthogonal, uniform, normal, identity, whiten };
template <>
inline constexpr auto names_of<Init> = name_list("auto", "he", "xavier", "lecun", "orthogonal",
                                                 "uniform", "normal", "identity", "whiten");

/// A figure that models are judged by.
enum class Monitor { accuracy, loss, balanced_accuracy, auc };
template <>
inline constexpr auto names_of<Monitor> = name_list("accuracy", "loss", "balanced_accuracy", "auc");

enum class ClassWeights { none, balanced };
template <>
inline constexpr auto names_of<ClassWeights> = name_list("none", "balanced");

/// The [data] section.
struct DataConfig {
  /// A folder, a file or a name. Empty is full MNIST if present, else the bundled sample.
  std::string path;
  /// These five and `transpose` are DataRequest's; empty leaves the choice to the loader.
  std::string validation_path;
  std::string test_path;
  std::string labels_path;
  std::string subset;
  std::string label_column;
  std::optional<bool> transpose;
  /// A share of the training part below 1, else a count.
  double validation = 0.1;
  std::uint64_t split_seed = 0;
  /// How many samples to train on; 0 is all.
  int limit = 0;
  Normalize normalize = Normalize::unit;
  /// Nothing leaves the data's own.
  std::optional<Extent> size;
  std::optional<int> channels;
  /// Nothing takes it from the training part.
  std::optional<PixelRange> range;
  Fit fit = Fit::stretch;
  /// DataRequest's. A group's pictures stay on one side of the split.
  std::string group;
  /// With 2 or more, the training part is cut into so many, and `fold` (from 1) is held out in
  /// place of `validation`.
  int folds = 0;
  int fold = 1;

  /// Every key that names a file or folder.
  std::array<std::string*, 4> paths() {
    return {&path, &validation_path, &test_path, &labels_path};
  }

  bool operator==(const DataConfig&) const = default;
};

enum class LayerKind { conv, pool, residual };
template <>
inline constexpr auto names_of<LayerKind> = name_list("conv", "pool", "residual");

enum class PoolType { max, average };
template <>
inline constexpr auto names_of<PoolType> = name_list("max", "average");

/// A layer's own name, its section such as "conv4", or "input". In lower case; empty is none.
struct LayerName {
  std::string name;
  /// Where it was typed, for messages.
  std::string place;
};

/// One [conv], [pool] or [residual] section, with the defaults from [net] filled in. Members that
/// are not keys of its kind keep their defaults.
struct LayerConfig {
  /// For `filters`: as many as its input has channels.
  static constexpr int same_filters = 0;

  /// Nothing is `classes`.
  std::optional<int> filters;
  /// Nothing is `full`.
  std::optional<Extent> size;
  Extent stride{1, 1};
  /// Nothing is `same`.
  std::optional<Extent> padding = Extent{};
  Extent dilation{1, 1};
  bool bias = true;
  double dropout = 0;
  Activation activation = Activation::relu;
  Init init = Init::automatic;
  double init_gain = 1;
  bool batch_norm = false;
  Algorithm algorithm = Algorithm::automatic;
  /// Where the section starts, for messages.
  std::string place;
  LayerKind kind = LayerKind::conv;
  PoolType type = PoolType::max;
  /// Nothing is `depthwise`.
  std::optional<int> groups = 1;
  /// `from` and `stride` apply to the first repeat, and `add` and `name` to the last.
  int repeat = 1;
  LayerName name;
  /// None is the section before.
  LayerName from;
  LayerName add;
};

/// Early stopping and keep-best, both on validation data.
struct Stopping {
  /// Epochs without a new best before the run ends; 0 never ends it early.
  int patience = 0;
  bool keep_best = false;
  Monitor monitor = Monitor::accuracy;
};

/// Every setting of a run, checked and with its defaults resolved. To change one and have those
/// that follow it change too, go through ConfigText::set.
struct Config {
  DataConfig data;
  /// [net]'s layer defaults. They have been applied to `layers`, and only to_text needs them.
  LayerConfig net;
  std::vector<LayerConfig> layers;
  Recipe recipe;
  Stopping stopping;
  std::uint64_t seed = 1;
  /// A model file or run folder to start from; empty for fresh weights.
  std::string init_from;
  /// Multiplies the filters of every layer but the last [conv].
  double width = 1;
  double batch_norm_momentum = 0.1;
  /// [augment]'s `test_` keys.
  Views views;
  ClassWeights class_weights = ClassWeights::none;
  /// The layers that are not trained. The name "hidden" is all but the last that has weights.
  std::vector<LayerName> freeze;

  /// The section that gives the scores, unless pooling follows. Throws InputError if there is none.
  const LayerConfig& last_conv() const;
};

/// A config as the user wrote it, with overrides on top. Cheap to copy: a sweep has one an arm.
class ConfigText {
 public:
  /// `source` names the text in messages.
  static ConfigText parse(std::string_view text, std::string_view source = "config");
  /// Reads a file, a run folder's config, or an installed experiment by name. Relative paths in the
  /// file start from the file's folder when they exist there.
  static ConfigText load(const std::filesystem::path& path_or_name);

  /// Overrides one setting, given as SECTION.KEY=VALUE. SECTION may be a layer's name, or one such
  /// as `conv4`, the fourth [conv]. `place` says where it came from in messages. An unknown section
  /// or key is refused at once.
  ConfigText& set(std::string_view assignment, std::string place = "--set");
  /// The same, for an entry whose key is SECTION.KEY.
  ConfigText& set(Entry entry);

  /// Checks every value and fills in the defaults.
  Config resolve() const;

 private:
  ConfigText(std::vector<Section> sections, std::string_view source);

  std::vector<Section> sections_;
};

constexpr std::string_view config_file_name = "config.cfg";

/// The text of config.cfg: every setting. Two configs mean the same if their texts are equal.
std::string to_text(const Config& config);

struct Setting {
  /// As --set takes it, such as "conv2.filters".
  std::string key;
  /// In its one standard spelling.
  std::string value;

  bool operator==(const Setting&) const = default;
};

/// The value in effect for every key, in the order of config.cfg.
std::vector<Setting> settings(const Config& config);

/// Whether a config may have a section of this name.
bool is_config_section(std::string_view name);

/// The SECTION.KEY that a bare name stands for, here or in other tools: "train.learning_rate" for
/// "lr".
std::optional<std::string> setting_named(std::string_view name);

/// A line for each setting that differs, such as "train.epochs was 5 and is now 6".
std::vector<std::string> differences(const Config& before, const Config& now);

/// The tables of keys in docs/config.md.
std::string key_reference();

}  // namespace convnet
