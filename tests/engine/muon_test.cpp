#include "engine/muon.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "convnet/core/team.h"
#include "engine/doubles.h"

namespace convnet::testing {
namespace {

using engine::Muon;

/// U diag(values) V', where U and V are the first columns of two cosine transforms. The published
/// iteration keeps U and V, and maps each singular value by itself.
Doubles with_singular_values(const Doubles& values, Index rows, Index columns) {
  const auto basis = [](Index size, Index vector) {
    Doubles entries(size);
    for (Index i = 0; i < size; ++i)
      entries[i] =
          std::sqrt(2.0 / size) * std::cos(std::numbers::pi / size * (i + 0.5) * (vector + 0.5));
    return entries;
  };
  Doubles matrix(rows * columns);
  for (Index term = 0; term < std::ssize(values); ++term) {
    const Doubles left = basis(rows, term);
    const Doubles right = basis(columns, columns - 1 - term);
    for (Index i = 0; i < rows * columns; ++i)
      matrix[i] += values[term] * left[i / columns] * right[i % columns];
  }
  return matrix;
}

/// Spread over four orders of magnitude.
Doubles falling_values(Index rank) {
  Doubles values(rank);
  for (Index i = 0; i < rank; ++i) values[i] = 3 * std::pow(1e-4, static_cast<double>(i) / rank);
  return values;
}

Doubles after_newton_schulz(Doubles values, int steps) {
  const double norm = relative_error(values, Doubles(values.size()));
  for (double& x : values) {
    x /= norm + 1e-7;
    for (int step = 0; step < steps; ++step)
      x = 3.4445 * x - 4.775 * std::pow(x, 3) + 2.0315 * std::pow(x, 5);
  }
  return values;
}

struct MuonTest : ::testing::Test {
  MuonTest() {
    for (const auto& [fan_in, filters] :
         {std::pair{36, 6}, {9, 20}, {1, 5}, {300, 70}, {275, 290}}) {
      kernels.push_back({floats, fan_in, filters});
      floats += Index{fan_in} * filters;
    }
  }

  static Doubles values_of(Muon::Kernel kernel) {
    return falling_values(std::min<Index>({kernel.fan_in, kernel.filters, 12}));
  }

  Buffer<float> stepped(float start, double rate, int steps, bool normalize, int threads) const {
    Muon muon(kernels, steps, normalize);
    for (Index i = 0; const Muon::Kernel kernel : kernels) {
      std::ranges::copy(with_singular_values(values_of(kernel), kernel.fan_in, kernel.filters),
                        muon.direction(i++).begin());
    }
    Buffer<float> weights(floats, start);
    Team team(threads, threads);
    muon.step(weights, rate,
              [&](Index count, FunctionRef<void(Index, int)> task) { team.for_each(count, task); });
    return weights;
  }

  std::vector<Muon::Kernel> kernels;
  Index floats = 0;
};

TEST_F(MuonTest, MapsEachSingularValueAsThePublishedIterationDoes) {
  for (const int steps : {1, 3, 5}) {
    const Buffer<float> weights = stepped(0, 0.5, steps, false, 1);
    for (const Muon::Kernel kernel : kernels) {
      const auto [offset, fan_in, filters] = kernel;
      Doubles values = after_newton_schulz(values_of(kernel), steps);
      for (double& value : values)
        value *= -0.5 * std::sqrt(std::max(1.0, static_cast<double>(filters) / fan_in));
      const auto found = std::span(weights).subspan(offset, fan_in * filters);
      EXPECT_LT(relative_error(Doubles(found.begin(), found.end()),
                               with_singular_values(values, fan_in, filters)),
                steps < 5 ? 1e-4 : 2e-3)
          << steps << " steps on " << fan_in << " x " << filters;
    }
  }
}

TEST_F(MuonTest, NormalizesTheWeightsBeforeItMovesThem) {
  const Buffer<float> moves = stepped(0, 0.1, 2, true, 1);
  const Buffer<float> weights = stepped(7, 0.1, 2, true, 1);
  for (const auto [offset, fan_in, filters] : kernels) {
    for (const Index i : {offset, offset + fan_in * filters - 1})
      EXPECT_NEAR(weights[i] - moves[i], 1 / std::sqrt(fan_in), 1e-5);
  }
}

TEST_F(MuonTest, DoesNotDependOnTheTeam) {
  EXPECT_TRUE(stepped(1, 0.1, 2, true, 1) == stepped(1, 0.1, 2, true, 3));
}

}  // namespace
}  // namespace convnet::testing
