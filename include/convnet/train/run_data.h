#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "convnet/core/team.h"
#include "convnet/data/load.h"
#include "convnet/model/config.h"
#include "convnet/model/model.h"

namespace convnet {

/// Some of a data set's samples.
struct Samples {
  const Dataset* data = nullptr;
  std::vector<SampleId> ids;
  /// Of every picture in `data`, if they have been worked out.
  std::shared_ptr<const std::vector<std::uint64_t>> hashes;

  Index size() const { return std::ssize(ids); }
  bool empty() const { return ids.empty(); }
  std::vector<std::int32_t> labels() const;
  /// At most `count` of them, drawn from all along the list; always the same ones.
  Samples spread(Index count) const;
};

/// The model that a run starts from.
struct Parent {
  /// As in Config::init_from.
  std::string name;
  /// Its `seen` is filled in even if its file has none.
  Model model;
};

/// Loaded data as one [data] section divides it, with all that runs need to know of it. Runs only
/// read it, so any number may share one.
struct RunData {
  /// Owns what the three parts point into.
  std::shared_ptr<const Data> source;
  Samples train;
  Samples validation;
  Samples test;
  Normalization normalization;
  Framing framing;
  /// Test samples with exactly the pixels of a training sample.
  Index overlap = 0;
  /// What dividing decided, such as that nothing could be held out. The source has its own notes.
  std::vector<std::string> notes;
  /// The model whose training pictures the validation part has been cleared of, if any.
  std::shared_ptr<const Parent> parent;

  Shape shape() const { return source->train.shape; }
  int classes() const { return static_cast<int>(source->classes.size()); }
};

/// What to load for this section.
DataRequest data_request(const DataConfig& config);

/// Holds out validation samples, applies the limit and measures the rest.
RunData prepare_data(std::shared_ptr<const Data> source, const DataConfig& config, Team& team);
/// Loads, then prepares.
RunData load_run_data(const DataConfig& config, Team& team,
                      std::function<void(Index done, Index total)> progress = {});

/// For many runs: loads each source once and prepares each [data] section once. Not thread-safe:
/// ask for every arm's data before the runs start.
class DataCache {
 public:
  /// `arrays` is as in DataRequest.
  explicit DataCache(std::shared_ptr<const Arrays> arrays = {}) : arrays_(std::move(arrays)) {}

  /// Valid as long as the cache.
  const RunData& get(const DataConfig& config, Team& team,
                     const std::function<void(Index done, Index total)>& progress = {});

 private:
  std::shared_ptr<const Arrays> arrays_;
  std::vector<std::pair<DataConfig, std::unique_ptr<RunData>>> prepared_;
};

}  // namespace convnet
