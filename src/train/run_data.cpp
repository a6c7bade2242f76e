#include "convnet/train/run_data.h"

#include <algorithm>
#include <utility>

#include "convnet/core/error.h"
#include "core/random.h"
#include "data/statistics.h"
#include "predict/fit.h"
#include "train/division.h"

namespace convnet {
namespace {

Normalization normalization_for(Normalize kind, const Samples& train, Team& team) {
  if (kind == Normalize::standard) {
    auto [mean, deviation] = channel_statistics(*train.data, train.ids, team);
    return {std::move(mean), std::move(deviation)};
  }
  const std::size_t channels = train.data->shape.channels;
  const bool unit = kind == Normalize::unit;
  return {std::vector(channels, unit ? 0.0F : 0.5F), std::vector(channels, unit ? 1.0F : 0.5F)};
}

std::shared_ptr<const Data> load_source(const DataConfig& config, Team& team,
                                        std::function<void(Index, Index)> progress,
                                        std::shared_ptr<const Arrays> arrays = {}) {
  DataRequest request = data_request(config);
  request.arrays = std::move(arrays);
  request.progress = std::move(progress);
  return std::make_shared<const Data>(load_data(request, team));
}

/// The section less the keys that only divide what was loaded.
DataConfig loading_keys(DataConfig config) {
  config.validation = 0;
  config.folds = config.fold = 0;
  config.split_seed = 0;
  config.limit = 0;
  config.normalize = {};
  return config;
}

}  // namespace

std::vector<std::int32_t> Samples::labels() const {
  std::vector<std::int32_t> labels(ids.size());
  std::ranges::transform(ids, labels.begin(), [this](SampleId id) { return data->labels[id]; });
  return labels;
}

Samples Samples::spread(Index count) const {
  if (size() <= count) return *this;
  // One from each stretch, at a random place: a fixed step could keep time with the classes.
  Random random(0, Purpose::limit);
  Samples some{.data = data, .hashes = hashes};
  for (Index i = 0; i < count; ++i) {
    const Index begin = i * size() / count;
    some.ids.push_back(ids[begin + random.below((i + 1) * size() / count - begin)]);
  }
  return some;
}

DataRequest data_request(const DataConfig& config) {
  return {.source = config.path,
          .validation = config.validation_path,
          .test = config.test_path,
          .subset = config.subset,
          .labels = config.labels_path,
          .label_column = config.label_column,
          .size = config.size,
          .channels = config.channels,
          .range = config.range,
          .fit = config.fit,
          .transpose = config.transpose,
          .group = config.group};
}

RunData prepare_data(std::shared_ptr<const Data> source, const DataConfig& config, Team& team) {
  if (source->classes.size() < 2) {
    throw InputError("{} has only {} class, and a classifier needs two or more", source->name,
                     source->classes.size());
  }
  RunData data = divide(std::move(source), config, Copies::together, team);
  const Dataset& pictures = *data.train.data;
  data.normalization = normalization_for(config.normalize, data.train, team);
  data.framing = measure_framing(pictures, data.train.ids);
  const std::vector<bool> copied = find_copies(data.train, data.test, team);
  data.overlap = std::count(copied.begin(), copied.end(), true);
  return data;
}

RunData load_run_data(const DataConfig& config, Team& team,
                      std::function<void(Index, Index)> progress) {
  return prepare_data(load_source(config, team, std::move(progress)), config, team);
}

const RunData& DataCache::get(const DataConfig& config, Team& team,
                              const std::function<void(Index, Index)>& progress) {
  std::shared_ptr<const Data> source;
  for (const auto& [known, data] : prepared_) {
    if (known == config) return *data;
    if (loading_keys(known) == loading_keys(config)) source = data->source;
  }
  if (!source) source = load_source(config, team, progress, arrays_);
  auto data = std::make_unique<RunData>(prepare_data(source, config, team));
  return *prepared_.emplace_back(config, std::move(data)).second;
}

}  // namespace convnet
