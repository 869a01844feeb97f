#include "runtime/src/search/bandit.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include <sluice/tuning/random_source.hpp>

namespace sluice::detail {
namespace {

/// Gives batches of 400 us to the alternatives that a bandit chooses.
class Casino {
 public:
  explicit Casino(double noise, std::uint64_t seed = 1) : noise_(noise), random_(seed) {}

  /// Returns the elements done, as a share of what the cheapest alternative would have done. Costs are in us.
  double play(const std::vector<double>& costs, double seconds) {
    double elements = 0;
    double time = 0;
    while (time < seconds * 1e6) {
      const int leader = bandit.leader();
      const int arm = bandit.choose(static_cast<int>(costs.size()));
      const double batch = std::ceil(400 / costs.at(arm));
      const double busy = batch * costs[arm];
      const double interruption = noise_ > 0 && random_.below(50) == 0 ? 3000 : 0;
      const double seen = (busy * (1 + (noise_ * random_.fraction()))) + interruption;
      bandit.observe(arm, batch, Nanoseconds(std::llround(seen * 1000)));
      changes_of_leader += bandit.leader() != leader ? 1 : 0;
      elements += batch;
      time += busy;
    }
    return elements * std::ranges::min(costs) / time;
  }

  Bandit bandit{0};
  int changes_of_leader = 0;

 private:
  double noise_;
  RandomSource random_;
};

/// The seconds that batches of 1,000 elements take, if every 40th has one more that costs `rare`. Costs are in us.
double with_rare_elements(const std::vector<double>& usual, const std::vector<double>& rare) {
  Bandit bandit(0);
  double time = 0;
  for (int batch = 1; batch <= 4000; ++batch) {
    const int arm = bandit.choose(2);
    const double busy = (1000 * usual[arm]) + (batch % 40 == 0 ? rare[arm] : 0);
    bandit.observe(arm, 1000, Nanoseconds(std::llround(busy * 1000)));
    time += busy;
  }
  return time / 1e6;
}

TEST(Bandit, LeavesWhatIsQuickOnlyOnTheUsualElements) {
  EXPECT_LT(with_rare_elements({0.3, 0.1}, {2000, 1e6}), 3);  // the first alone takes 1.4, the second 100
  EXPECT_LT(with_rare_elements({0.1, 0.3}, {1e6, 2000}), 3);
}

TEST(Bandit, StaysIfRareElementsAreSlowWithAll) {
  EXPECT_LT(with_rare_elements({0.1, 0.5}, {50'000, 50'000}), 1.05 * 5.4);
}

TEST(Bandit, FindsTheCheapestAndChecksTheOthersCheaply) {
  Casino casino(0.1);
  EXPECT_GT(casino.play({20, 40, 5, 10}, 3), 0.975);
  EXPECT_EQ(casino.bandit.leader(), 2);
}

TEST(Bandit, ChecksAVerySlowLoserRarely) { EXPECT_GT(Casino(0.1).play({5, 50'000}, 30), 0.98); }

TEST(Bandit, FollowsWhenTheLeaderSlowsDown) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Casino casino(0.1, seed);
    casino.play({5, 20}, 1.5);
    EXPECT_GT(casino.play({20, 5}, 1.5), 0.95) << "seed " << seed;
  }
}

TEST(Bandit, NoticesALoserThatHasBecomeFasterWhileTheLeaderIsUnchanged) {
  Casino casino(0.1);
  casino.play({5, 20}, 1);
  casino.play({5, 1}, 0.2);
  EXPECT_EQ(casino.bandit.leader(), 1);
}

TEST(Bandit, SeesASmallGainThroughNoise) {
  Casino casino(0.1);
  casino.play({10, 8.5}, 3);
  EXPECT_EQ(casino.bandit.leader(), 1);
}

TEST(Bandit, IgnoresADifferenceWithinTheNoise) {
  Casino casino(0.3);
  casino.play({10, 10, 10}, 10);
  EXPECT_LE(casino.changes_of_leader, 2);
}

TEST(Bandit, CopesWithABlockThatHasFewerAlternativesThisTime) {
  Casino casino(0);
  casino.play({20, 10, 5}, 0.1);
  ASSERT_EQ(casino.bandit.leader(), 2);
  casino.play({20, 10}, 0.1);
  EXPECT_EQ(casino.bandit.leader(), 1);
}

}  // namespace
}  // namespace sluice::detail
