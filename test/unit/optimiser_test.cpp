#include "tools/attach/optimiser.hpp"

#include <gtest/gtest.h>

#include <functional>

namespace sluice::attach {
namespace {

/// Returns the last values and the number of passes. Each pass has 5% of noise, and one in twenty is held up.
std::pair<Values, int> settle(const Place& place, const Values& start, const std::function<double(const Values&)>& time,
                              std::uint64_t seed) {
  search::RandomSource random(seed);
  Optimiser optimiser(place, start);
  int passes = 0;
  for (; !optimiser.is_over(); ++passes) {
    optimiser.add(time(optimiser.values().value_or(start)) * (1 + (0.05 * random.fraction())) *
                  (random.below(20) == 0 ? 3 : 1));
    if (optimiser.has_enough()) optimiser.next_round();
  }
  return {optimiser.values().value_or(start), passes};
}

TEST(Optimiser, LeavesALocalMinimumAndSettlesWithin500Passes) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const std::int64_t most = seed % 2 == 0 ? 1000 : 1'000'000'000;
    const double best = 0.3 + (0.7 * search::RandomSource(seed).fraction());
    const auto time = [&](const Values& values) {
      const double x = static_cast<double>(values[0]) / static_cast<double>(most);
      return std::min(2 + std::abs(x - 0.1), 1 + (40 * std::abs(x - best)));
    };
    const auto [values, passes] = settle({"", {{"x", 1, most}}}, {most / 10}, time, seed);
    EXPECT_LT(time(values), 1.1) << seed;
    EXPECT_LE(passes, 500);
  }
}

TEST(Optimiser, EveryStrategyEndsInRangeAndNearTheBest) {
  const auto time = [](const Values& values) { return 1 + (std::hypot(values[0] - 24, values[1] + 6) / 20); };
  for (const std::string_view name : search::strategy_names) {
    const Values values =
        settle({"", {{"x", 4, 64, 4}, {"y", -10, 10}}, false, {std::string(name)}}, {500, 0}, time, 1).first;
    EXPECT_EQ(values[0] % 4, 0) << name;
    EXPECT_LT(time(values), 1.3) << name;
  }
}

TEST(Optimiser, FollowsTheSettingsOfItsSearch) {
  const auto passes_with = [](const search::Strategy& strategy, std::size_t rounds) {
    const auto time = [](const Values& values) { return 1 + (std::abs(static_cast<double>(values[0]) - 700) / 1e4); };
    return settle({"", {{"x", 1, 1000}}, false, strategy, 1, rounds}, {1}, time, 1).second;
  };
  constexpr int race = 30;
  EXPECT_NEAR(passes_with({.name = "anneal", .cooling = {.trials = 300}}, 1000), 600 + race, 5);
  EXPECT_NEAR(passes_with({.name = "random"}, 50), 50 + race, 5);
  EXPECT_NEAR(passes_with({.survey = {.grid = 199, .refinements = 0}}, 1000), 200 + race, 10);
}

TEST(Optimiser, KeepsTheBestSoFarWhenCutShort) {
  const Place place{"", {{"x", 1, 8}}};
  Optimiser optimiser(place, {8});
  std::int64_t least = 8;
  for (int round = 0; round < 4; ++round) {
    const std::int64_t value = optimiser.values().value_or(Values{8})[0];
    least = std::min(least, value);
    while (!optimiser.has_enough()) optimiser.add(static_cast<double>(value));
    optimiser.next_round();
  }
  optimiser.cut_short();
  EXPECT_EQ(optimiser.values(), Values{least});
}

}  // namespace
}  // namespace sluice::attach
