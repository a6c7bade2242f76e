#include "eval/probabilities.h"

#include "eval/log_softmax.h"

namespace convnet {

int best_class(std::span<const float> scores) {
  return static_cast<int>(std::ranges::max_element(scores) - scores.begin());
}

std::vector<double> softmax(std::span<const float> scores) {
  const LogSoftmax logs(scores);
  std::vector<double> probabilities(scores.size());
  for (Index i = 0; i < std::ssize(scores); ++i) probabilities[i] = std::exp(logs[i]);
  return probabilities;
}

std::vector<float> ensemble_scores(std::span<const std::vector<float>> members, int classes) {
  if (members.size() == 1) return members.front();
  std::vector<float> scores(members.front().size());
  std::vector<LogSoftmax> votes;
  for (std::size_t start = 0; start < scores.size(); start += classes) {
    votes.clear();
    for (const auto& member : members) {
      votes.emplace_back(std::span(member).subspan(start, classes));
    }
    for (int i = 0; i < classes; ++i) {
      double highest = -HUGE_VAL;
      for (const LogSoftmax& vote : votes) highest = std::max(highest, vote[i]);
      double sum = 0;
      for (const LogSoftmax& vote : votes) sum += std::exp(vote[i] - highest);
      scores[start + i] =
          static_cast<float>(highest + std::log(sum / static_cast<double>(votes.size())));
    }
  }
  return scores;
}

}  // namespace convnet
