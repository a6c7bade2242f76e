#include "sweep/curves.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <tuple>

#include "sweep/statistics.h"
#include "sweep/trial_result.h"

namespace convnet {
namespace {

bool same_losses(const EpochRecord& one, const EpochRecord& other) {
  // The order of the samples within one whole-data batch changes only the rounding of sums.
  const auto same = [](double x, double y) { return std::abs(x - y) <= 1e-5 * std::abs(x); };
  return same(one.train_loss, other.train_loss) &&
         same(one.validation_loss.value_or(0), other.validation_loss.value_or(0));
}

}  // namespace

ArmCurves curves_of(Metric metric, std::span<const SeedResult> runs,
                    std::span<const std::optional<RunRecord>> records) {
  // Folds differ from one another, whatever the seed does.
  ArmCurves curves{.repeated = runs.size() > 1 && runs.front().fold == 0};
  const std::vector<EpochRecord>* first = nullptr;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::optional<RunRecord>& record = records[i];
    if (runs[i].failed || !record) {
      curves.repeated = false;
      continue;
    }
    if (first == nullptr) first = &record->epochs;
    curves.repeated = curves.repeated && std::ranges::equal(*first, record->epochs, same_losses);
    for (const EpochRecord& row : record->epochs) {
      const std::optional<double> value = figures_after(row)[metric.figure];
      if (row.epoch > 0 && value) curves.validation[{runs[i].seed, runs[i].fold}].push_back(*value);
    }
  }
  return curves;
}

std::vector<EpochLead> lead_by_epoch(const Summary& summary, const ArmCurves& a,
                                     const ArmCurves& b) {
  constexpr Index most_epochs = 10;
  std::vector<std::tuple<std::uint64_t, std::span<const double>, std::span<const double>>> pairs;
  Index epochs = std::numeric_limits<Index>::max();
  for (const auto& [run, curve] : a.validation) {
    const auto other = b.validation.find(run);
    if (other == b.validation.end()) continue;
    pairs.emplace_back(summary.unit_of({run.first, run.second}), curve, other->second);
    epochs = std::min({epochs, std::ssize(curve), std::ssize(other->second)});
  }
  std::vector<EpochLead> leads;
  const Index count = pairs.empty() ? 0 : std::min(epochs, most_epochs);
  for (Index nth = 0; nth < count; ++nth) {
    const Index at = nth * (epochs - 1) / std::max<Index>(count - 1, 1);
    EpochLead& lead = leads.emplace_back(EpochLead{.epoch = static_cast<int>(at) + 1});
    UnitMeans means;
    for (const auto& [unit, one, other] : pairs) means.add(unit, one[at] - other[at]);
    const std::vector<double> differences = means.values();
    for (const double it : differences) {
      if (it != 0) ++(summary.metric.gain(it) > 0 ? lead.wins : lead.losses);
    }
    const Spread spread =
        spread_within(differences, summary.metric.difference_limits(), summary.folds);
    lead.difference = spread.mean.value_or(0);
    lead.ci95 = spread.ci95;
  }
  return leads;
}

}  // namespace convnet
