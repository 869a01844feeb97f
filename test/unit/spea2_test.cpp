#include "tools/search/spea2.hpp"

#include <gtest/gtest.h>

#include "tools/search/statistics.hpp"
#include "tools/search/strategies.hpp"

namespace sluice::search {
namespace {

constexpr int variables = 30;
constexpr int values = 101;
constexpr Dimension dimension{Dimension::Kind::integer, values};

/// The first problem of Zitzler, Deb and Thiele (2000). Its front is f2 = 1 - sqrt(f1).
Costs zdt1(const Point& point) {
  const double first = point[0] / (values - 1.0);
  const double g = 1 + (9 * std::accumulate(point.begin() + 1, point.end(), 0.0) / (values - 1) / (variables - 1));
  return {first, g * (1 - std::sqrt(first / g))};
}

/// The mean distance from the true front to the nearest that was found, which is small only if all of it is covered.
double distance_from_front(const std::vector<Costs>& found) {
  double sum = 0;
  for (int step = 0; step < values; ++step) {
    const Costs ideal{step / (values - 1.0), 1 - std::sqrt(step / (values - 1.0))};
    const auto away = [&](const Costs& each) { return distance(each, ideal); };
    sum += away(std::ranges::min(found, {}, away));
  }
  return sum / values;
}

Spea2 make_spea2(std::uint64_t seed) {
  return {std::vector(variables, Gene{dimension, values / 2, 2.0 / variables}), {2, 20, seed}};
}

TEST(Spea2, FindsTheFrontOfZdt1AndBeatsRandomSearch) {
  constexpr int budget = 6000;
  for (const std::uint64_t seed : {1, 2, 3}) {
    Spea2 search = make_spea2(seed);
    const auto random = make_search({"random", seed}, Space(variables, dimension), Point(variables, values / 2));
    std::vector<Costs> by_chance;
    for (int trial = 0; trial < budget; ++trial) {
      search.tell_costs(zdt1(search.ask()));
      by_chance.push_back(zdt1(random->ask()));
      random->tell(0);
    }
    std::vector<Costs> bred;
    for (const Spea2::Individual& each : search.archive()) bred.push_back(each.costs);
    RecordProperty("seed_" + std::to_string(seed), std::to_string(distance_from_front(bred)) + " against " +
                                                       std::to_string(distance_from_front(by_chance)));
    EXPECT_LT(distance_from_front(bred), 0.05);
    EXPECT_GT(distance_from_front(by_chance), 10 * distance_from_front(bred));
  }
}

TEST(Spea2, FollowsOneObjectiveAndKeepsNothingThatIsOut) {
  Spea2 search = make_spea2(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const Point point = search.ask();
    search.tell_costs(point[0] < 40 ? Costs() : Costs{std::accumulate(point.begin(), point.end(), 0.0)});
  }
  for (const Spea2::Individual& each : search.archive()) EXPECT_GE(each.point[0], 40);
  EXPECT_LT(search.archive()[0].costs[0], 150);
}

TEST(Spea2, AsksForNoPointTwiceAndEndsInASmallSpace) {
  Spea2 search({{{Dimension::Kind::boolean, 2}, 0, 0.5}, {{Dimension::Kind::unordered, 3}, 1, 0.5}}, {});
  EXPECT_EQ(search.ask(), (Point{0, 1}));
  std::set<Point> asked;
  for (; !search.is_over(); search.tell(1)) EXPECT_TRUE(asked.insert(search.ask()).second);
  EXPECT_EQ(asked.size(), 6);
}

TEST(Pareto, TheFrontHasWhatNothingDominates) {
  EXPECT_EQ(front_of({{3, 1}, {2, 2}, {2, 3}, {1, 4}, {2, 2}, {4, 1}}), (Indices{3, 1, 0}));
}

TEST(Pareto, ThinningKeepsTheExtremesAndOneOfEachCluster) {
  std::vector<Costs> front;
  for (const double cluster : {0, 30, 60, 90}) {
    for (const double offset : {0, 1, 2}) front.push_back({cluster + offset, 1e6 * (100 - cluster - offset)});
  }
  EXPECT_EQ(thin(front, 4), (Indices{0, 4, 7, 11}));
  EXPECT_EQ(thin(front, 1), (Indices{0, 11}));
}

TEST(Gain, IsSeldomSeenInNoiseAndMostlyWhereItIs) {
  RandomSource random(1);
  const auto count_real = [&](double factor) {
    int count = 0;
    for (int repeat = 0; repeat < 1000; ++repeat) {
      Samples ours;
      Samples theirs;
      for (int round = 0; round < 11; ++round) {
        ours.push_back(factor * (1 + (0.2 * random.fraction())));
        theirs.push_back(1 + (0.2 * random.fraction()));
      }
      count += gain_over(ours, theirs).is_real() ? 1 : 0;
    }
    return count;
  };
  EXPECT_LT(count_real(1), 45);
  EXPECT_GT(count_real(0.9), 950);
}

}  // namespace
}  // namespace sluice::search
