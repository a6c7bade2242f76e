#include "train/division.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/copies.h"
#include "data/groups.h"
#include "data/statistics.h"

namespace convnet {
namespace {

/// With fewer, one picture moves its class's recall by over ten points.
constexpr Index fewest_of_a_class = 10;

Samples whole_part(const Dataset& part, Team& team) {
  Samples all{&part, all_samples(part)};
  all.hashes =
      std::make_shared<const std::vector<std::uint64_t>>(picture_hashes(part, all.ids, team));
  return all;
}

/// How many to hold out of a training part of so many samples, if it gives the validation part.
Index validation_count(const DataConfig& config, Index samples) {
  const bool limited = config.limit > 0 && config.limit < samples;
  if (config.folds > 0) {
    return limited ? ceil_div(config.limit, config.folds - 1) : samples / config.folds;
  }
  if (config.validation >= 1) return static_cast<Index>(config.validation);
  return std::llround(config.validation * static_cast<double>(limited ? config.limit : samples));
}

Index count_leaders(std::span<const SampleId> leaders) {
  Index count = 0;
  for (SampleId place = 0; place < leaders.size(); ++place) count += leaders[place] == place;
  return count;
}

std::unordered_set<std::string_view> group_names(const Samples& samples) {
  std::unordered_set<std::string_view> names;
  if (samples.empty() || samples.data->groups.empty()) return names;
  for (const SampleId sample : samples.ids) names.insert(samples.data->groups[sample]);
  names.erase("");
  return names;
}

/// For each of `probe`, whether one of `samples` is of its group.
std::vector<bool> find_groups(const Samples& samples, const Samples& probe) {
  std::vector<bool> found(probe.size());
  if (probe.empty() || probe.data->groups.empty()) return found;
  const auto names = group_names(samples);
  for (Index i = 0; i < probe.size(); ++i) {
    found[i] = names.contains(probe.data->groups[probe.ids[i]]);
  }
  return found;
}

void check_groups(const Samples& train, const Data& source, const std::string& group,
                  std::vector<std::string>& notes) {
  if (std::ssize(source.train.groups) != source.train.size()) {
    throw InputError("data.group = {:.60}, but {} gives no groups{}{}", group, source.name,
                     source.why_ungrouped.empty() ? "" : ": ", source.why_ungrouped);
  }
  if (const std::vector<std::string>& groups = source.train.groups;
      !groups.front().empty() && std::ranges::count(groups, groups.front()) == train.size()) {
    throw InputError(
        "data.group = {:.60}, but all training pictures of {} are of one group, '{:.60}'", group,
        source.name, groups.front());
  }
  if (const Index loose = std::ranges::count(source.train.groups, ""); loose > 0) {
    notes.push_back(
        fmt::format("{} of the {} training pictures have no group, and may fall on either side",
                    with_commas(loose), with_commas(train.size())));
  }
  for (const Part part : {Part::validation, Part::test}) {
    if (source[part].size() == 0 || !source[part].groups.empty()) continue;
    notes.push_back(
        fmt::format("the {} part gives no groups, so it may share some with the training part",
                    to_string(part)));
  }
}

void note_copies(const Samples& pool, std::vector<std::string>& notes, Team& team) {
  const Index distinct = count_leaders(first_copies(hashes_of(pool, team)));
  if (distinct == pool.size()) return;
  notes.push_back(
      fmt::format("of {} pictures, {} differ; copies stay on one side of the validation split",
                  with_commas(pool.size()), with_commas(distinct)));
}

/// A fold without one of the classes would have figures that mean something else than the others'.
void check_fold_count(const Samples& pool, std::span<const SampleId> leaders, const Data& source,
                      int folds) {
  const std::vector<Index> counts = groups_by_class(*pool.data, pool.ids, leaders);
  const auto rarest = std::ranges::min_element(
      counts, {}, [](Index count) { return std::pair(count == 0, count); });
  if (*rarest >= folds) return;
  const Index label = rarest - counts.begin();
  const bool has_copies = class_counts(*pool.data, pool.ids)[label] > *rarest;
  throw InputError("data.folds = {} is too many for the class '{}' of {}, which has only {}; {}",
                   folds, source.classes[label], source.name,
                   counted(*rarest, !pool.data->groups.empty() ? "group"
                                    : has_copies               ? "different picture"
                                                               : "picture"),
                   *rarest > 1 ? fmt::format("use {} folds or fewer", *rarest)
                               : "it needs two to be both trained on and held out");
}

Split hold_out_fold(const Samples& pool, const Data& source, const DataConfig& config, Team& team) {
  const std::vector<SampleId> leaders = leaders_of(pool, team);
  check_fold_count(pool, leaders, source, config.folds);
  const std::vector<int> folds =
      assign_folds(*pool.data, pool.ids, leaders, config.folds, config.split_seed);
  std::vector<bool> held_out(folds.size());
  for (std::size_t i = 0; i < folds.size(); ++i) held_out[i] = folds[i] + 1 == config.fold;
  Split split = split_by(pool.ids, held_out);
  if (split.held_out.empty()) {
    throw InputError("the groups of {} leave fold {} empty; use fewer folds", source.name,
                     config.fold);
  }
  return split;
}

/// Takes out of a supplied validation part those that are flagged as `what`.
void leave_out_of_validation(RunData& data, const std::vector<bool>& flags, std::string_view what) {
  Split split = split_by(data.validation.ids, flags);
  if (split.held_out.empty()) return;
  if (split.kept.empty()) {
    throw InputError(
        "all validation pictures of {} are {}; name others with data.validation_path, or set "
        "data.validation=0",
        data.source->name, what);
  }
  data.notes.push_back(fmt::format("{} of the {} validation pictures are {}, and are not scored",
                                   with_commas(std::ssize(split.held_out)),
                                   with_commas(data.validation.size()), what));
  data.validation.ids = std::move(split.kept);
}

void note_groups(RunData& data) {
  const auto trained = group_names(data.train);
  if (trained.empty()) return;
  std::vector<std::string> names(trained.begin(), trained.end());
  std::ranges::sort(names);
  data.notes.push_back(fmt::format("{} for training ({}) and {} for validation",
                                   counted(std::ssize(names), "group"), list_some(names, 3),
                                   with_commas(std::ssize(group_names(data.validation)))));
}

/// With uneven classes the rarest decides the balanced figures, and may be all but absent.
void note_rarest_class(RunData& data, bool is_fold) {
  const std::vector<Index> trained = class_counts(*data.train.data, data.train.ids, data.classes());
  if (data.validation.empty() || !far_from_even(trained)) return;
  const std::vector<Index> held =
      class_counts(*data.validation.data, data.validation.ids, data.classes());
  const auto rarest = std::min_element(held.begin(), held.begin() + data.classes());
  if (*rarest >= (is_fold ? 1 : fewest_of_a_class)) return;
  data.notes.push_back(
      fmt::format("validation has {} of the class '{}', too few to judge it by{}",
                  counted(*rarest, "picture"), data.source->classes[rarest - held.begin()],
                  is_fold ? "" : "; a sweep with folds holds out every picture in turn"));
}

}  // namespace

std::vector<std::uint64_t> hashes_of(const Samples& samples, Team& team) {
  if (samples.empty()) return {};
  if (!samples.hashes) return picture_hashes(*samples.data, samples.ids, team);
  std::vector<std::uint64_t> hashes(samples.ids.size());
  std::ranges::transform(samples.ids, hashes.begin(),
                         [&](SampleId id) { return (*samples.hashes)[id]; });
  return hashes;
}

std::vector<SampleId> leaders_of(const Samples& samples, Team& team) {
  return join_groups(*samples.data, samples.ids, first_copies(hashes_of(samples, team)));
}

Split hold_out(const Samples& samples, Index count, std::uint64_t seed, Team& team) {
  // Copies are few and of one class, so counting their groups is enough.
  const auto split = samples.data->groups.empty() ? grouped_split : hold_out_groups;
  return split(*samples.data, samples.ids, leaders_of(samples, team), count, seed);
}

std::vector<bool> find_copies(const Samples& samples, const Samples& probe, Team& team) {
  if (probe.empty()) return {};
  return find_hashes(hashes_of(samples, team), hashes_of(probe, team));
}

Index group_overlap(const RunData& data) {
  const std::vector<bool> shared = find_groups(data.train, data.test);
  return std::count(shared.begin(), shared.end(), true);
}

RunData divide(std::shared_ptr<const Data> source, const DataConfig& config, Copies copies,
               Team& team) {
  if (config.folds != 0 && (config.folds < 2 || config.fold < 1 || config.fold > config.folds)) {
    throw InputError("there is no fold {} of {}", config.fold, config.folds);
  }
  RunData data{.source = std::move(source)};
  const Dataset& all = data.source->train;
  const bool has_own = data.source->validation.size() > 0;
  const bool supplied = has_own && config.validation > 0 && config.folds == 0;
  const bool limited = config.limit > 0 && config.limit < all.size();
  const Index wanted = supplied ? 0 : validation_count(config, all.size());
  if (config.folds == 0 && config.validation >= 1 && wanted >= all.size()) {
    throw InputError("data.validation = {} leaves nothing to train on: {} has {} training samples",
                     wanted, data.source->name, all.size());
  }
  Samples& pool = data.train = whole_part(all, team);
  if (!config.group.empty()) check_groups(pool, *data.source, config.group, data.notes);
  if (limited) pool.ids = balanced_limit(all, pool.ids, config.limit + wanted, config.split_seed);
  const bool keeps_copies = wanted > 0 && copies == Copies::together;
  if (keeps_copies) note_copies(pool, data.notes, team);
  Split split = config.folds > 0 ? hold_out_fold(pool, *data.source, config, team)
                : keeps_copies   ? hold_out(pool, wanted, config.split_seed, team)
                                 : stratified_split(all, pool.ids, wanted, config.split_seed);
  // Classes too small to give their share leave more than the limit.
  if (limited && std::ssize(split.kept) > config.limit) {
    split.kept = balanced_limit(all, split.kept, config.limit, config.split_seed);
  }
  data.train.ids = std::move(split.kept);
  data.validation = supplied ? whole_part(data.source->validation, team)
                             : Samples{&all, std::move(split.held_out), data.train.hashes};
  data.test = whole_part(data.source->test, team);
  if (supplied && copies == Copies::together) {
    leave_out_of_validation(data, find_copies(data.train, data.validation, team),
                            "also training pictures");
  }
  if (supplied) {
    leave_out_of_validation(data, find_groups(data.train, data.validation),
                            "of groups that are trained on");
  }

  if (config.folds > 0 && has_own) {
    data.notes.emplace_back(
        "the folds are cut from the training part, and the data's own validation part is not used");
  }
  if (config.validation > 0 && data.validation.empty()) {
    data.notes.push_back(fmt::format("too few {} to split, so nothing was held out for validation",
                                     all.groups.empty() ? "samples" : "groups"));
  }
  note_groups(data);
  note_rarest_class(data, config.folds > 0);
  if (data.test.empty()) {
    data.notes.emplace_back("the data has no test part; data.test_path can name one");
  }
  return data;
}

}  // namespace convnet
