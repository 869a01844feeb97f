#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "tools/profile/statistics.hpp"

namespace sluice::profile {
namespace {

using Draw = std::function<double(double)>;  // a count from a number between 0 and 1

double true_mean(const Draw& draw) {
  constexpr int steps = 1'000'000;
  double sum = 0;
  for (int step = 0; step < steps; ++step) sum += draw((step + 0.5) / steps);
  return sum / steps;
}

/// Of 400 intervals, each from samples up to the stopping rule.
int true_intervals(const Draw& draw, Accuracy accuracy, int least) {
  const double truth = true_mean(draw);
  const double quantile = normal_quantile(0.95);
  int held = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    std::mt19937_64 random(seed);
    Tally tally;
    for (int samples = 0; samples < least || !tally.has_converged(quantile, accuracy); ++samples)
      tally.add(draw(std::uniform_real_distribution<double>()(random)));
    held += tally.interval(quantile).low <= truth && truth <= tally.interval(quantile).high ? 1 : 0;
  }
  return held;
}

constexpr int enough = 372;  // 95%, less two deviations

TEST(Intervals, HoldTheMeanOfRareAndRarelySkippedBlocks) {
  for (const double chance : {0.002, 0.01, 0.05, 0.1, 0.2, 0.5}) {
    EXPECT_GE(true_intervals([&](double x) { return x < chance ? 1 : 0; }, {}, 0), enough) << chance;
    EXPECT_GE(true_intervals([&](double x) { return x < chance ? 0 : 1; }, {}, 0), enough) << chance;
    EXPECT_GE(true_intervals([&](double x) { return x < chance ? 0 : 500; }, {0.01, 0.1}, 0), enough) << chance;
  }
}

TEST(Intervals, HoldTheMeanOfHeavyTails) {
  const auto pareto = [](double shape) {
    return [=](double x) { return std::floor(std::min(std::pow(1 - x, -1 / shape), 1e4)); };
  };
  for (const double shape : {1.5, 2.0, 3.0}) EXPECT_GE(true_intervals(pareto(shape), {0.01, 0.2}, 0), enough) << shape;
  // Like a test for primes: mostly a few rounds, and now and then hundreds. It takes the samples for rare ways.
  const auto mixture = [](double x) { return std::floor(x < 0.01 ? 1e5 * x : 1 + (3 * x)); };
  EXPECT_GE(true_intervals(mixture, {0.01, 0.3}, 1000), enough);
}

}  // namespace
}  // namespace sluice::profile
