#include "sweep/anatomy.h"

#include <algorithm>
#include <vector>

#include "sweep/run_files.h"
#include "sweep/statistics.h"

namespace convnet {

std::optional<ImageAnatomy> image_anatomy(std::span<const SeedResult> runs,
                                          const std::filesystem::path& folder) {
  constexpr std::size_t most_examples = 100;
  ImageAnatomy anatomy;
  std::vector<Index> times_wrong;
  for (const SeedResult& run : runs) {
    if (run.failed || !run.test.accuracy) continue;
    const auto evaluation = intact_evaluation(folder / run.folder);
    if (!evaluation) continue;
    ++anatomy.runs;
    times_wrong.resize(evaluation->total);
    for (const Mistake& mistake : evaluation->mistakes) ++times_wrong[mistake.index];
  }
  if (anatomy.runs < 2) return std::nullopt;

  for (Index image = 0; image < std::ssize(times_wrong); ++image) {
    if (times_wrong[image] == anatomy.runs) {
      ++anatomy.always_wrong;
      if (anatomy.examples.size() < most_examples) anatomy.examples.push_back(image);
    } else if (times_wrong[image] > 0) {
      ++anatomy.seed_dependent;
    }
  }
  return anatomy;
}

std::optional<BestSeed> best_seed_of(std::span<const SeedResult> runs) {
  std::vector<std::uint64_t> seeds;
  std::vector<double> validation;
  std::vector<double> test;
  for (const SeedResult& run : runs) {
    if (run.failed || !run.validation.accuracy || !run.test.accuracy) continue;
    seeds.push_back(run.seed);
    validation.push_back(*run.validation.accuracy);
    test.push_back(*run.test.accuracy);
  }
  if (seeds.size() < 2) return std::nullopt;

  const Index best = std::ranges::max_element(validation) - validation.begin();
  return BestSeed{
      .seed = seeds[best],
      .validation_lead = validation[best] - spread_of(validation).mean.value_or(0),
      .test_lead = test[best] - spread_of(test).mean.value_or(0),
      .test_rank = 1 + std::ranges::count_if(test, [&](double it) { return it > test[best]; }),
      .correlation = correlation_of(validation, test)};
}

}  // namespace convnet
