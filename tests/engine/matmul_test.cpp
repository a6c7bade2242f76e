#include "engine/matmul.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "convnet/core/buffer.h"
#include "convnet/core/team.h"
#include "core/random.h"
#include "engine/doubles.h"

namespace convnet::testing {
namespace {

using engine::Matrix;
using engine::Stack;
using engine::Write;

struct RandomStack {
  RandomStack(Random& random, Index count, Index rows, Index columns, bool column_major)
      : values(Stack::capacity(count, rows, columns, column_major)),
        stack(Stack::over(values.data(), count, rows, columns, column_major)) {
    for (float& value : values) value = random.normal();
  }

  Buffer<float> values;
  Stack stack;
};

Doubles entries_of(Stack stack) {
  Doubles entries;
  for (Index i = 0; i < stack.count; ++i) {
    for (Index row = 0; row < stack.first.rows; ++row) {
      for (Index column = 0; column < stack.first.columns; ++column)
        entries.push_back(stack[i].at(row, column));
    }
  }
  return entries;
}

Doubles product_of(Stack a, Stack b) {
  const Index rows = a.first.rows;
  const Index columns = b.first.columns;
  Doubles product(b.count * rows * columns);
  for (Index at = 0; at < std::ssize(product); ++at) {
    const Matrix left = a[at / (rows * columns)];
    const Matrix right = b[at / (rows * columns)];
    const float* row = &left.at(at / columns % rows, 0);
    const float* column = &right.at(0, at % columns);
    const Index across = left.column_step();
    const Index down = right.row_step();
    for (Index k = 0; k < left.columns; ++k)
      product[at] += double{row[k * across]} * column[k * down];
  }
  return product;
}

// The sizes lie on both sides of each limit at which another kernel or block takes over.
TEST(Matmul, MatchesDoublePrecisionInEveryLayout) {
  constexpr std::array sides{1, 2, 4, 7, 9, 15, 16, 23, 25, 31, 50, 65, 100, 150};
  constexpr std::array depths{1, 3, 9, 40, 127, 128, 201};
  for (std::uint32_t seed = 0; seed < 320; ++seed) {
    Random random(seed, Purpose::synthetic);
    const Index count = random.below(2) == 0 ? 1 : 3;
    const Index rows = sides[random.below(sides.size())];
    const Index columns = sides[random.below(sides.size())];
    const Index depth =
        rows * columns < 200 && seed % 3 == 0 ? 1700 : depths[random.below(depths.size())];
    const Write write = (seed & 8) != 0 ? Write::add : Write::assign;
    const RandomStack a(random, random.below(3) == 0 ? 1 : count, rows, depth, (seed & 1) != 0);
    const RandomStack b(random, count, depth, columns, (seed & 2) != 0);
    const RandomStack c(random, count, rows, columns, (seed & 4) != 0);

    Doubles expected = product_of(a.stack, b.stack);
    const Doubles before = entries_of(c.stack);
    for (std::size_t i = 0; write == Write::add && i < before.size(); ++i) expected[i] += before[i];
    Team(1).hold([&] { engine::matmul(c.stack, a.stack, b.stack, write); });
    EXPECT_LT(relative_error(entries_of(c.stack), expected), 1e-5) << "seed " << seed;
  }
}

TEST(Matmul, InBf16RoundsItsOperandsAndNothingElse) {
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    Random random(seed, Purpose::synthetic);
    RandomStack a(random, 1, 23, 50, (seed & 1) != 0);
    RandomStack b(random, 1, 50, 31, (seed & 2) != 0);
    const RandomStack c(random, 1, 23, 31, (seed & 4) != 0);
    Team(1).hold(
        [&] { engine::matmul(c.stack, a.stack, b.stack, Write::assign, Precision::bf16); });
    EXPECT_GT(relative_error(entries_of(c.stack), product_of(a.stack, b.stack)), 1e-3);
    for (RandomStack* operand : {&a, &b}) {
      for (float& value : operand->values) {
        int exponent = 0;
        const float eight_bits = std::nearbyint(256 * std::frexp(value, &exponent));
        value = std::ldexp(eight_bits, exponent - 8);
      }
    }
    EXPECT_LT(relative_error(entries_of(c.stack), product_of(a.stack, b.stack)), 1e-5);
  }
}

}  // namespace
}  // namespace convnet::testing
