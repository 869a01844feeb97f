#include <sluice/tuning/search.hpp>

#include <gtest/gtest.h>

#include <array>
#include <climits>
#include <cmath>
#include <functional>

#include <sluice/tuning/random_source.hpp>

namespace sluice::detail {
namespace {

using Kind = Dimension::Kind;
using Score = std::function<double(const Point&)>;

struct Method {
  const char* name;
  std::unique_ptr<Search> (*make)(Space, const Point&);
};

std::unique_ptr<Search> make_seeded_anneal(Space space, const Point& start) {
  return make_anneal(std::move(space), start, 1);
}

std::unique_ptr<Search> make_usual_simplex(Space space, const Point& start) {
  return make_nelder_mead(std::move(space), start);
}

std::unique_ptr<Search> make_usual_climb(Space space, const Point& start) {
  return make_hill_climb(std::move(space), start);
}

struct Outcome {
  Point best;
  double score = 0;
  int trials = 0;
};

/// Runs a search to its end, and checks the interface's promises on the way.
Outcome run(Search& search, const Space& space, const Point& start, const Score& score) {
  constexpr int most_trials = 5000;
  Outcome outcome;
  EXPECT_EQ(search.ask(), start);
  do {
    const Point point = search.ask();
    EXPECT_EQ(search.ask(), point);
    for (std::size_t i = 0; i < space.size(); ++i) EXPECT_TRUE(point.at(i) >= 0 && point.at(i) < space[i].count);
    const double value = score(point);
    if (value > outcome.score) outcome = {point, value, outcome.trials};
    search.tell(value);
  } while (!search.is_over() && ++outcome.trials < most_trials);
  EXPECT_TRUE(search.is_over());
  return outcome;
}

double hill_at(int value, int top, double width) { return 1 / (1 + std::pow((value - top) / width, 2)); }

class EachSearch : public testing::TestWithParam<Method> {
 protected:
  static Outcome find(const Space& space, const Point& start, const Score& score) {
    return run(*GetParam().make(space, start), space, start, score);
  }
};

TEST_P(EachSearch, ClimbsAHill) {
  const Outcome outcome = find({{Kind::integer, 128}, {Kind::integer, 14}}, {5, 1},
                               [](const Point& point) { return hill_at(point[0], 90, 40) * hill_at(point[1], 9, 5); });
  EXPECT_GT(outcome.score, 0.95);
  EXPECT_LT(outcome.trials, 80);
}

TEST_P(EachSearch, FindsABooleanAndAnUnorderedValue) {
  const Outcome outcome = find({{Kind::boolean, 2}, {Kind::unordered, 4}}, {0, 0}, [](const Point& point) {
    return (point[0] == 1 ? 2 : 1) * std::array{2, 1, 3, 1}.at(point[1]);
  });
  EXPECT_EQ(outcome.best, (Point{1, 2}));
}

TEST_P(EachSearch, EndsAndStaysInsideOnAnySpaceAndAnyScores) {
  RandomSource random(7);
  for (int round = 0; round < 300; ++round) {
    Space space;
    Point start;
    for (std::size_t left = 1 + random.below(5); left > 0; --left) {
      const auto kind = static_cast<Kind>(random.below(3));
      const int widest = kind == Kind::integer && random.below(4) == 0 ? INT_MAX : 9;
      space.push_back({kind, kind == Kind::boolean ? 2 : 1 + static_cast<int>(random.below(widest))});
      start.push_back(static_cast<int>(random.below(space.back().count)));
    }
    const bool is_flat = round % 3 == 0;
    find(space, start, [&](const Point&) { return is_flat ? 1 : 1 + random.fraction(); });
  }
}

INSTANTIATE_TEST_SUITE_P(Search, EachSearch,
                         testing::Values(Method{"NelderMead", make_usual_simplex},
                                         Method{"HillClimb", make_usual_climb}, Method{"Anneal", make_seeded_anneal}),
                         [](const auto& each) { return each.param.name; });

TEST(Anneal, OftenLeavesALocalOptimumThatHoldsHillClimbing) {
  // From the start, a change of one parameter alone loses a little.
  const Space space{{Kind::boolean, 2}, {Kind::boolean, 2}};
  const Score score = [](const Point& point) { return point[0] != point[1] ? 0.9 : 1.0 + point[0]; };
  EXPECT_EQ(run(*make_hill_climb(space, {0, 0}), space, {0, 0}, score).score, 1);
  int escapes = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed)
    escapes += run(*make_anneal(space, {0, 0}, seed), space, {0, 0}, score).score == 2 ? 1 : 0;
  EXPECT_GT(escapes, 60);
}

}  // namespace
}  // namespace sluice::detail
