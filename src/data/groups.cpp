#include "data/groups.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "core/random.h"
#include "data/statistics.h"

namespace convnet {
namespace {

struct GroupShare {
  std::int32_t label = 0;
  Index count = 0;
};

struct SampleGroup {
  SampleId leader = 0;
  Index size = 0;
  /// Of the classes that it has.
  std::vector<GroupShare> shares;
};

/// In a random order.
std::vector<SampleGroup> shuffled_groups(const Dataset& data, std::span<const SampleId> samples,
                                         std::span<const SampleId> leaders, std::uint64_t seed) {
  std::vector<SampleGroup> groups(samples.size());
  for (std::size_t place = 0; place < samples.size(); ++place) {
    auto& [leader, size, shares] = groups[leaders[place]];
    const std::int32_t label = data.labels[samples[place]];
    auto share = std::ranges::lower_bound(shares, label, {}, &GroupShare::label);
    if (share == shares.end() || share->label != label) share = shares.insert(share, {label});
    ++share->count;
    ++size;
    leader = leaders[place];
  }
  Random(seed, Purpose::split).shuffle(std::span(groups));
  std::erase_if(groups, [](const SampleGroup& group) { return group.size == 0; });
  return groups;
}

/// The variance of `count` whole numbers, times the square of `count`: exact, so that ties are.
Index scaled_variance(Index count, Index sum, Index sum_of_squares) {
  return count * sum_of_squares - sum * sum;
}

/// One class's samples in each fold.
class FoldCounts {
 public:
  explicit FoldCounts(int folds) : counts_(folds) {}

  /// In proportion to the deviation between folds, if `fold` got `count` more.
  double spread_with(int fold, Index count) const {
    return std::sqrt(static_cast<double>(
        scaled_variance(std::ssize(counts_), sum_ + count, squares_with(fold, count))));
  }

  void add(int fold, Index count) {
    squares_ = squares_with(fold, count);
    sum_ += count;
    counts_[fold] += count;
  }

 private:
  Index squares_with(int fold, Index count) const {
    return squares_ + count * (2 * counts_[fold] + count);
  }

  std::vector<Index> counts_;
  Index sum_ = 0;
  Index squares_ = 0;
};

}  // namespace

std::vector<SampleId> join_groups(const Dataset& data, std::span<const SampleId> samples,
                                  std::vector<SampleId> leaders) {
  if (data.groups.empty()) return leaders;
  // Union-find, in which every link points to an earlier place.
  const auto root = [&leaders](SampleId place) {
    while (leaders[place] != place) {
      leaders[place] = leaders[leaders[place]];
      place = leaders[place];
    }
    return place;
  };
  std::unordered_map<std::string_view, SampleId> first;
  for (SampleId place = 0; place < samples.size(); ++place) {
    const std::string& name = data.groups[samples[place]];
    if (name.empty()) continue;
    const SampleId ours = root(place);
    const SampleId theirs = root(first.try_emplace(name, place).first->second);
    leaders[std::max(ours, theirs)] = std::min(ours, theirs);
  }
  for (SampleId& leader : leaders) leader = leaders[leader];
  return leaders;
}

std::vector<bool> spread_over_groups(std::vector<bool> flags, std::span<const SampleId> leaders) {
  for (std::size_t place = 0; place < flags.size(); ++place) {
    if (flags[place]) flags[leaders[place]] = true;
  }
  for (std::size_t place = 0; place < flags.size(); ++place) flags[place] = flags[leaders[place]];
  return flags;
}

std::vector<Index> groups_by_class(const Dataset& data, std::span<const SampleId> samples,
                                   std::span<const SampleId> leaders) {
  std::vector<Index> counts(class_counts(data, samples).size());
  for (const SampleGroup& group : shuffled_groups(data, samples, leaders, 0)) {
    for (const GroupShare& share : group.shares) ++counts[share.label];
  }
  return counts;
}

std::vector<int> assign_folds(const Dataset& data, std::span<const SampleId> samples,
                              std::span<const SampleId> leaders, int folds, std::uint64_t seed) {
  const std::vector<Index> totals = class_counts(data, samples);
  const Index classes = std::ssize(totals) - std::ranges::count(totals, 0);
  std::vector<SampleGroup> groups = shuffled_groups(data, samples, leaders, seed);
  // The most lopsided are the hardest to place, then the largest. Taking equals class by class
  // keeps the sizes level.
  std::ranges::stable_sort(groups, {}, [classes](const SampleGroup& group) {
    Index squares = 0;
    for (const GroupShare& share : group.shares) squares += share.count * share.count;
    return std::tuple(-scaled_variance(classes, group.size, squares), -group.size,
                      group.shares.front().label);
  });

  std::vector counts(totals.size(), FoldCounts(folds));
  std::vector<Index> sizes(folds);
  std::vector<int> fold_of(samples.size());
  for (const SampleGroup& group : groups) {
    std::tuple best(std::numeric_limits<double>::infinity(), Index{0}, 0);
    for (int fold = 0; fold < folds; ++fold) {
      double spread = 0;
      for (const auto [label, count] : group.shares) {
        spread += counts[label].spread_with(fold, count) / static_cast<double>(totals[label]);
      }
      best = std::min(best, std::tuple(spread, sizes[fold], fold));
    }
    const int fold = fold_of[group.leader] = std::get<int>(best);
    for (const auto [label, count] : group.shares) counts[label].add(fold, count);
    sizes[fold] += group.size;
  }
  for (std::size_t place = 0; place < samples.size(); ++place) {
    fold_of[place] = fold_of[leaders[place]];
  }
  return fold_of;
}

Split hold_out_groups(const Dataset& data, std::span<const SampleId> samples,
                      std::span<const SampleId> leaders, Index count, std::uint64_t seed) {
  const std::vector<Index> totals = class_counts(data, samples);
  const double wanted = static_cast<double>(count) / static_cast<double>(samples.size());
  std::vector<Index> held(totals.size());
  std::vector<bool> chosen(samples.size());
  const auto take_if_spare = [&](const SampleGroup& group) {
    const auto spare = [&](GroupShare it) { return held[it.label] + it.count < totals[it.label]; };
    if (!std::ranges::all_of(group.shares, spare)) return;
    for (const auto [label, size] : group.shares) held[label] += size;
    chosen[group.leader] = true;
  };
  const auto squared_miss = [&](std::int32_t label, Index more) {
    const double miss =
        static_cast<double>(held[label] + more) / static_cast<double>(totals[label]) - wanted;
    return miss * miss;
  };

  std::vector<SampleGroup> groups = shuffled_groups(data, samples, leaders, seed);
  for (const SampleGroup& group : groups) {
    double gain = 0;
    for (const auto [label, size] : group.shares) {
      gain += squared_miss(label, 0) - squared_miss(label, size);
    }
    if (gain > 0) take_if_spare(group);
  }
  // A class whose groups are all too large gives the smallest.
  std::ranges::stable_sort(groups, {}, &SampleGroup::size);
  for (const SampleGroup& group : groups) {
    const auto lacking = [&](GroupShare it) { return held[it.label] == 0; };
    if (std::ranges::any_of(group.shares, lacking)) take_if_spare(group);
  }
  return split_by(samples, spread_over_groups(std::move(chosen), leaders));
}

std::vector<bool> draw_groups(const Dataset& data, std::span<const SampleId> samples,
                              std::span<const SampleId> leaders, const std::vector<bool>& barred,
                              std::vector<Index> owed, std::uint64_t seed) {
  const std::vector<bool> group_barred = spread_over_groups(barred, leaders);
  std::vector<bool> drawn(samples.size());
  for (const SampleGroup& group : shuffled_groups(data, samples, leaders, seed)) {
    const auto is_owed = [&](GroupShare it) { return owed[it.label] > 0; };
    if (group_barred[group.leader] || std::ranges::none_of(group.shares, is_owed)) continue;
    for (const auto [label, count] : group.shares) owed[label] -= count;
    drawn[group.leader] = true;
  }
  return spread_over_groups(std::move(drawn), leaders);
}

}  // namespace convnet
