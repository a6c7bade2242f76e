#include "data/split.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/random.h"

namespace convnet {

namespace {

/// For each class, its places in `samples`, shuffled.
std::vector<std::vector<SampleId>> shuffled_classes(const Dataset& data,
                                                    std::span<const SampleId> samples,
                                                    Random& random) {
  std::vector<std::vector<SampleId>> classes;
  for (SampleId place = 0; place < samples.size(); ++place) {
    const std::size_t label = data.labels[samples[place]];
    if (label >= classes.size()) classes.resize(label + 1);
    classes[label].push_back(place);
  }
  for (auto& places : classes) random.shuffle(std::span(places));
  random.shuffle(std::span(classes));  // so that ties do not always favour the first classes
  return classes;
}

/// Deals out `count` samples one at a time, each to the class whose next turn comes first.
/// `turn(taken, size)` is negative for a class that takes no more.
Split deal(const Dataset& data, std::span<const SampleId> samples, Index count, Random random,
           double (*turn)(Index taken, Index size)) {
  struct Ticket {
    double turn;
    SampleId tie_break;
    SampleId place;
    bool operator<(const Ticket& other) const {
      return std::tie(turn, tie_break) < std::tie(other.turn, other.tie_break);
    }
  };
  std::vector<Ticket> tickets;
  tickets.reserve(samples.size());
  for (const auto& places : shuffled_classes(data, samples, random)) {
    for (Index taken = 0; taken < std::ssize(places); ++taken) {
      const double when = turn(taken, std::ssize(places));
      if (when >= 0) {
        tickets.push_back({when, static_cast<SampleId>(tickets.size()), places[taken]});
      }
    }
  }
  const auto last = tickets.begin() + std::clamp<Index>(count, 0, std::ssize(tickets));
  std::nth_element(tickets.begin(), last, tickets.end());
  std::vector<bool> dealt(samples.size());
  std::for_each(tickets.begin(), last, [&](const Ticket& ticket) { dealt[ticket.place] = true; });
  return split_by(samples, dealt);
}

}  // namespace

std::vector<SampleId> all_samples(const Dataset& data) {
  std::vector<SampleId> samples(data.size());
  std::iota(samples.begin(), samples.end(), 0);
  return samples;
}

Split stratified_split(const Dataset& data, std::span<const SampleId> samples, Index count,
                       std::uint64_t seed) {
  if (count <= 0) return {{samples.begin(), samples.end()}, {}};
  // Sainte-Laguë's apportionment, which favours neither large classes nor small ones.
  return deal(data, samples, count, Random(seed, Purpose::split),
              [](Index taken, Index size) { return taken + 1 < size ? (taken + 0.5) / size : -1; });
}

Split split_by(std::span<const SampleId> samples, const std::vector<bool>& held_out) {
  Split split;
  for (std::size_t place = 0; place < samples.size(); ++place) {
    (held_out[place] ? split.held_out : split.kept).push_back(samples[place]);
  }
  return split;
}

Split grouped_split(const Dataset& data, std::span<const SampleId> samples,
                    std::span<const SampleId> leaders, Index count, std::uint64_t seed) {
  std::vector<SampleId> groups;
  for (SampleId place = 0; place < samples.size(); ++place) {
    if (leaders[place] == place) groups.push_back(samples[place]);
  }
  const Index share = count > 0 ? ceil_div(count * std::ssize(groups), std::ssize(samples)) : 0;
  std::vector<bool> chosen(data.labels.size());
  for (const SampleId sample : stratified_split(data, groups, share, seed).held_out) {
    chosen[sample] = true;
  }
  std::vector<bool> held_out(samples.size());
  for (std::size_t place = 0; place < samples.size(); ++place) {
    held_out[place] = chosen[samples[leaders[place]]];
  }
  return split_by(samples, held_out);
}

std::vector<SampleId> balanced_limit(const Dataset& data, std::span<const SampleId> samples,
                                     Index count, std::uint64_t seed) {
  return deal(data, samples, count, Random(seed, Purpose::limit),
              [](Index taken, Index /*size*/) { return static_cast<double>(taken); })
      .held_out;
}

}  // namespace convnet
