#include "engine/sharing.h"

#include <gtest/gtest.h>

namespace convnet::engine {
namespace {

/// How many of 1,024 passes are shared, on a machine with these times.
int shared_passes(Sharing& sharing, double alone, double shared) {
  int count = 0;
  for (int pass = 0; pass < 1024; ++pass) {
    sharing.begin_pass(sharing.shares() ? shared : alone);
    count += sharing.shares() ? 1 : 0;
  }
  return count;
}

TEST(Sharing, FollowsWhicheverWayIsFasterNow) {
  Sharing sharing;
  EXPECT_GT(shared_passes(sharing, 2e-4, 1e-4), 1000);
  EXPECT_LT(shared_passes(sharing, 1e-4, 2e-4), 24);
  EXPECT_GT(shared_passes(sharing, 2e-4, 1e-4), 1000);
}

TEST(Sharing, NeverTriesALongPassAlone) {
  Sharing sharing;
  EXPECT_EQ(shared_passes(sharing, 0.2, 0.1), 1024);
}

}  // namespace

}  // namespace convnet::engine
