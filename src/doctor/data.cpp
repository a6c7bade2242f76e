#include "doctor/data.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/random.h"
#include "core/text.h"
#include "data/split.h"
#include "data/statistics.h"
#include "io/checksum.h"
#include "io/file.h"

namespace convnet::doctor {
namespace {

constexpr Index examined_pictures = 4000;
constexpr Index memorised_pictures = 32;
constexpr int label_shuffles = 8;

struct ClassMeans {
  std::vector<std::vector<float>> pictures;
  std::vector<Index> counts;
};

ClassMeans class_means(const Samples& samples, std::span<const std::int32_t> labels, int classes) {
  ClassMeans means{std::vector(classes, std::vector<float>(samples.data->shape.size())),
                   std::vector<Index>(classes)};
  for (Index i = 0; i < samples.size(); ++i) {
    std::vector<float>& sum = means.pictures[labels[i]];
    std::ranges::transform(sum, samples.data->image(samples.ids[i]), sum.begin(), std::plus());
    ++means.counts[labels[i]];
  }
  for (int label = 0; label < classes; ++label) {
    for (float& value : means.pictures[label]) value /= std::max<Index>(means.counts[label], 1);
  }
  return means;
}

template <typename T>
float squared_distance(const std::vector<float>& mean, const T& picture) {
  return std::transform_reduce(mean.begin(), mean.end(), picture.begin(), 0.0F, std::plus(),
                               [](float a, float b) { return (a - b) * (a - b); });
}

/// The between-class sum of squares of an analysis of variance, over all pixels.
double scatter_of(const ClassMeans& means, const std::vector<float>& overall) {
  double sum = 0;
  for (std::size_t label = 0; label < means.counts.size(); ++label) {
    sum += means.counts[label] * squared_distance(means.pictures[label], overall);
  }
  return sum;
}

bool beats_shuffling(const Samples& samples, const ClassMeans& means) {
  const std::vector<float> overall =
      class_means(samples, std::vector<std::int32_t>(samples.size()), 1).pictures.front();
  std::vector<std::int32_t> labels = samples.labels();
  double by_luck = 0;
  for (int shuffle = 0; shuffle < label_shuffles; ++shuffle) {
    Random(shuffle, Purpose::synthetic).shuffle(std::span(labels));
    by_luck = std::max(
        by_luck,
        scatter_of(class_means(samples, labels, static_cast<int>(means.counts.size())), overall));
  }
  return scatter_of(means, overall) > 1.5 * by_luck;
}

double nearest_mean_accuracy(const ClassMeans& means, const Samples& judged) {
  Index correct = 0;
  std::vector<float> distances(means.counts.size());
  for (const SampleId id : judged.ids) {
    for (std::size_t label = 0; label < distances.size(); ++label) {
      distances[label] = means.counts[label] == 0
                             ? std::numeric_limits<float>::infinity()
                             : squared_distance(means.pictures[label], judged.data->image(id));
    }
    correct += std::ranges::min_element(distances) - distances.begin() == judged.data->labels[id];
  }
  return static_cast<double>(correct) / judged.size();
}

/// No network can memorise one picture under two labels.
Samples without_repeats(const Samples& samples) {
  std::set<std::uint64_t> seen;
  Samples distinct{samples.data};
  for (const SampleId id : samples.ids) {
    if (seen.insert(hash_bytes(bytes_of(samples.data->image(id)))).second) {
      distinct.ids.push_back(id);
    }
  }
  return distinct;
}

}  // namespace

DataExam examine_data(const RunData& data, const Samples& pool, const Samples& judged) {
  const Samples some{pool.data, balanced_limit(*pool.data, pool.ids, examined_pictures, 0)};
  const Samples distinct = without_repeats(some);
  const ClassMeans means = class_means(some, some.labels(), data.classes());
  DataExam exam{
      .chance = majority_baseline(*judged.data, judged.ids),
      .nearest_mean = nearest_mean_accuracy(means, judged),
      .labels_matter = beats_shuffling(some, means),
      .few = {pool.data, balanced_limit(*pool.data, distinct.ids, memorised_pictures, 0)}};

  const auto [smallest, largest] =
      std::ranges::minmax(class_counts(*data.train.data, data.train.ids, data.classes()));
  std::string text = fmt::format(
      "{} classes of {} to {} pictures; the nearest class mean gets {:.1f}%, and chance is {:.1f}%",
      data.classes(), with_commas(smallest), with_commas(largest), 100 * exam.nearest_mean,
      100 * exam.chance);
  if (const Index repeats = some.size() - distinct.size(); repeats * 20 > some.size()) {
    text += fmt::format("; {} of {} pictures examined are repeats", with_commas(repeats),
                        with_commas(some.size()));
  }
  if (!exam.labels_matter) {
    text += "; the classes' mean pictures differ no more than with shuffled labels";
  }
  exam.check = {"data", exam.labels_matter && smallest > 0, text};
  return exam;
}

}  // namespace convnet::doctor
