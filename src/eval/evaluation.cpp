#include "convnet/train/evaluation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "convnet/core/error.h"
#include "data/blocks.h"
#include "data/statistics.h"
#include "eval/log_softmax.h"
#include "eval/loss.h"
#include "eval/probabilities.h"
#include "eval/roc.h"
#include "eval/scoring.h"

namespace convnet {
namespace {

double ratio(Index part, Index whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<float> rows_of(std::span<const float> scores, Index width, Index first, Index count) {
  const std::span rows = scores.subspan(first * width, count * width);
  return {rows.begin(), rows.end()};
}

/// All that is kept of a sample's scores. The probabilities are logarithms.
struct ScoredSample {
  int predicted = 0;
  double confidence = 0;
  /// Of its own class, if the model knows that.
  Index rank = 0;
  double own = 0;
};

/// The log-probabilities of one stretch of samples at a time, first asked for in order.
class ScoreStretch {
 public:
  ScoreStretch(ScoreSource source, Index classes, Team& team)
      : source_(source), classes_(classes), team_(team) {}

  std::span<const LogSoftmax> at(Index first, Index count) {
    if (first != first_) load(first, count);
    return std::span(samples_).subspan(first, count);
  }

 private:
  void load(Index first, Index count) {
    first_ = first;
    scores_ = std::vector<float>();  // so that two stretches are never held at once
    scores_ = source_(first, count);
    if (!all_finite(scores_)) throw InputError("the model's scores overflow to NaN or infinity");
    const bool again = first < std::ssize(samples_);
    if (!again) samples_.resize(first + count);
    for_each_block(team_, count, classes_ * Index{sizeof(float)}, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const std::span<const float> own = std::span(scores_).subspan(i * classes_, classes_);
        if (!again) samples_[first + i] = LogSoftmax(own);
        samples_[first + i].move_to(own);
      }
    });
  }

  ScoreSource source_;
  Index classes_;
  Team& team_;
  Index first_ = -1;
  std::vector<float> scores_;
  std::vector<LogSoftmax> samples_;
};

double calibration_error(std::span<const ScoredSample> samples,
                         std::span<const std::int32_t> labels) {
  constexpr int bins = 15;
  std::array<double, bins> excess{};
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double confidence = std::exp(samples[i].confidence);
    const int bin = std::clamp(static_cast<int>(std::ceil(confidence * bins)) - 1, 0, bins - 1);
    excess[bin] += confidence - (samples[i].predicted == labels[i] ? 1 : 0);
  }
  double sum = 0;
  for (const double gap : excess) sum += std::abs(gap);
  return sum / static_cast<double>(samples.size());
}

void tally_samples(std::span<const ScoredSample> samples, std::span<const std::int32_t> labels,
                   Index classes, int top_k, Evaluation& result) {
  std::vector<Index> at_rank(classes);
  double loss = 0;
  for (Index i = 0; i < result.total; ++i) {
    const ScoredSample& sample = samples[i];
    ++result.per_class.at(labels[i]).support;
    if (sample.predicted != labels[i]) {
      result.mistakes.push_back({i, labels[i], sample.predicted, std::exp(sample.confidence)});
    }
    if (labels[i] >= classes) continue;
    loss -= sample.own;
    ++at_rank[sample.rank];
  }
  std::partial_sum(at_rank.begin(), at_rank.end(), at_rank.begin());
  result.correct = at_rank.front();
  if (at_rank.back() > 0) result.loss = loss / static_cast<double>(at_rank.back());
  for (Index k = 0; k < std::min<Index>(top_k, classes); ++k) {
    result.top_k.push_back(ratio(at_rank[k], result.total));
  }
}

void count_classes(Evaluation& result) {
  const Index classes = std::ssize(result.per_class);
  std::vector<Index> missed(classes);
  std::vector<Index> false_alarms(classes);
  for (const Mistake& mistake : result.mistakes) {
    ++missed[mistake.actual];
    ++false_alarms[mistake.predicted];
  }
  for (Index i = 0; i < classes; ++i) {
    ClassMetrics& metrics = result.per_class[i];
    const Index hits = metrics.support - missed[i];
    const Index predicted = hits + false_alarms[i];
    if (metrics.support + predicted == 0) continue;
    metrics.precision = ratio(hits, std::max<Index>(predicted, 1));
    metrics.f1 = ratio(2 * hits, metrics.support + predicted);
    if (metrics.support > 0) metrics.recall = ratio(hits, metrics.support);
  }
  if (classes > max_confusion_classes) return;
  std::vector<Index> all(classes);
  std::iota(all.begin(), all.end(), 0);
  result.confusion = confusion_among(result, all);
}

std::vector<RocCounts> positives_by_class(std::span<const ScoredSample> samples,
                                          std::span<const std::int32_t> labels, Index classes) {
  std::vector<std::vector<double>> positives(classes);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (labels[i] < classes) positives[labels[i]].push_back(samples[i].own);
  }
  return {std::make_move_iterator(positives.begin()), std::make_move_iterator(positives.end())};
}

void add_negatives(std::span<const LogSoftmax> samples, std::span<const std::int32_t> labels,
                   std::span<RocCounts> counts, Team& team) {
  // Up to a cache line of each sample's scores for a task.
  const Index classes = std::ssize(counts);
  const Index width = std::clamp<Index>(classes / 16, 1, 16);
  team.for_each(ceil_div(classes, width), [&](Index task, int /*worker*/) {
    for (std::size_t i = 0; i < samples.size(); ++i) {
      for (Index index = task * width; index < std::min(classes, (task + 1) * width); ++index) {
        if (labels[i] != index) counts[index].add_negative(samples[i][index]);
      }
    }
  });
}

void average_classes(Evaluation& result) {
  int counted = 0;
  int ranked = 0;
  double auc = 0;
  for (const ClassMetrics& metrics : result.per_class) {
    counted += metrics.f1 ? 1 : 0;
    ranked += metrics.auc ? 1 : 0;
    result.macro_precision += metrics.precision.value_or(0);
    result.macro_recall += metrics.recall.value_or(0);
    result.macro_f1 += metrics.f1.value_or(0);
    auc += metrics.auc.value_or(0);
    result.majority_baseline =
        std::max(result.majority_baseline, ratio(metrics.support, result.total));
  }
  result.macro_precision /= counted;
  result.macro_recall /= counted;
  result.macro_f1 /= counted;
  if (ranked > 0) result.macro_auc = auc / ranked;
}

}  // namespace

Interval wilson_interval(Index successes, Index trials) {
  if (trials == 0) return {};
  constexpr double z = 1.959963984540054;
  const auto count = static_cast<double>(trials);
  const double share = ratio(successes, trials);
  const double centre = share + z * z / (2 * count);
  const double reach = z * std::sqrt(share * (1 - share) / count + z * z / (4 * count * count));
  const double scale = 1 + z * z / count;
  return {successes == 0 ? 0 : (centre - reach) / scale,
          successes == trials ? 1 : (centre + reach) / scale};
}

double Evaluation::balanced_accuracy() const {
  double sum = 0;
  int occurring = 0;
  for (const ClassMetrics& metrics : per_class) {
    sum += metrics.recall.value_or(0);
    occurring += metrics.recall ? 1 : 0;
  }
  return sum / occurring;
}

double Evaluation::balanced_baseline() const {
  return ratio(1, std::ranges::count_if(per_class, &ClassMetrics::support));
}

bool all_finite(std::span<const float> values) {
  // No early exit, so that the loop is vectorised.
  int strays = 0;
  for (const float value : values) strays |= std::isfinite(value) ? 0 : 1;
  return strays == 0;
}

Index samples_per_stretch(Index classes) {
  constexpr Index most_scores = Index{1} << 24;
  constexpr Index batch = 256;
  return round_up(ceil_div(most_scores, classes), batch);
}

Evaluation evaluate(ScoreSource scores, std::span<const std::int32_t> labels,
                    std::span<const std::string> classes,
                    std::span<const std::string> unknown_classes, Team& team, int top_k,
                    Index stretch) {
  if (labels.empty()) throw InputError("there are no samples to score");
  const Index total = std::ssize(labels);
  const Index known = std::ssize(classes);
  if (stretch == 0) stretch = samples_per_stretch(known);
  ScoreStretch logs(scores, known, team);
  std::vector<ScoredSample> samples;
  samples.reserve(total);
  for (Index first = 0; first < total; first += stretch) {
    for (const LogSoftmax& sample : logs.at(first, std::min(stretch, total - first))) {
      const Index label = std::min<Index>(labels[samples.size()], known - 1);
      samples.push_back({sample.best(), sample[sample.best()], sample.rank(label), sample[label]});
    }
  }

  Evaluation result{.total = total, .calibration_error = calibration_error(samples, labels)};
  for (const auto& names : {classes, unknown_classes}) {
    for (const std::string& name : names) result.per_class.push_back({name});
  }
  tally_samples(samples, labels, known, top_k, result);
  count_classes(result);

  // A ROC curve needs every positive before any negative. Backwards, the last stretch is at hand.
  std::vector<RocCounts> counts = positives_by_class(samples, labels, known);
  for (Index first = (total - 1) / stretch * stretch; first >= 0; first -= stretch) {
    add_negatives(logs.at(first, std::min(stretch, total - first)), labels.subspan(first), counts,
                  team);
  }
  for (Index i = 0; i < known; ++i) {
    ClassMetrics& metrics = result.per_class[i];
    metrics.roc = counts[i].curve();
    if (!metrics.roc.true_positive_rate.empty()) metrics.auc = area_under(metrics.roc);
  }
  average_classes(result);
  return result;
}

Evaluation evaluate(std::span<const float> scores, std::span<const std::int32_t> labels,
                    std::span<const std::string> classes,
                    std::span<const std::string> unknown_classes, Team& team, int top_k) {
  const Index width = std::ssize(classes);
  if (std::ssize(scores) != std::ssize(labels) * width) {
    throw InputError("{} scores are not {} for each of {} samples", scores.size(), width,
                     labels.size());
  }
  return evaluate([&](Index first, Index count) { return rows_of(scores, width, first, count); },
                  labels, classes, unknown_classes, team, top_k);
}

LossAndAccuracy measure(std::span<const float> scores, std::span<const std::int32_t> labels,
                        const Recipe& recipe) {
  if (labels.empty()) throw InputError("there are no samples to score");
  const Index width = std::ssize(scores) / std::ssize(labels);
  MeanLoss loss(recipe);
  loss.add(scores, labels);
  Index correct = 0;
  for (Index i = 0; i < std::ssize(labels); ++i) {
    correct += best_class(scores.subspan(i * width, width)) == labels[i] ? 1 : 0;
  }
  return {loss.mean(), ratio(correct, std::ssize(labels))};
}

void identify_mistakes(Evaluation& evaluation, const Data& source, const Dataset& part,
                       std::span<const SampleId> samples) {
  for (Mistake& mistake : evaluation.mistakes) {
    const SampleId sample = samples[mistake.index];
    mistake.index = sample;
    mistake.file = source.file_name(part, sample);
  }
}

std::vector<Mistake> surest_mistakes(const Evaluation& evaluation, Index most) {
  std::vector<Mistake> surest(std::min(std::ssize(evaluation.mistakes), most));
  std::ranges::partial_sort_copy(
      evaluation.mistakes, surest, [](const Mistake& a, const Mistake& b) {
        return std::pair(-a.probability, a.index) < std::pair(-b.probability, b.index);
      });
  return surest;
}

bool far_from_even(const Evaluation& evaluation) {
  std::vector<Index> counts(evaluation.per_class.size());
  std::ranges::transform(evaluation.per_class, counts.begin(), &ClassMetrics::support);
  return far_from_even(counts);
}

std::optional<double> accuracy_without(const Evaluation& evaluation,
                                       const std::vector<bool>& left_out) {
  const Index rest = std::count(left_out.begin(), left_out.end(), false);
  if (rest == 0) return std::nullopt;
  const Index wrong = std::ranges::count_if(
      evaluation.mistakes, [&](const Mistake& mistake) { return !left_out[mistake.index]; });
  return ratio(rest - wrong, rest);
}

std::vector<std::vector<Index>> confusion_among(const Evaluation& evaluation,
                                                std::span<const Index> classes) {
  std::vector<std::vector<Index>> matrix(classes.size(), std::vector<Index>(classes.size()));
  std::vector<Index> places(evaluation.per_class.size(), -1);
  for (Index place = 0; place < std::ssize(classes); ++place) {
    places[classes[place]] = place;
    matrix[place][place] = evaluation.per_class[classes[place]].support;
  }
  for (const Mistake& mistake : evaluation.mistakes) {
    const Index row = places[mistake.actual];
    if (row < 0) continue;
    --matrix[row][row];
    if (places[mistake.predicted] >= 0) ++matrix[row][places[mistake.predicted]];
  }
  return matrix;
}

}  // namespace convnet
