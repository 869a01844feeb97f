#include "analysis/symbolic/prover.hpp"

#include <gtest/gtest.h>

#include <random>

namespace sluice::analysis {
namespace {

using Kind = Atom::Kind;

class ProverTest : public testing::Test {
 protected:
  static constexpr int variables = 3;
  using Point = std::array<std::int64_t, variables>;

  TermId variable(int number) { return terms.of({Kind::opaque, NodeId(0), number, {}}); }
  TermId below(TermId left, TermId right) { return terms.plus(terms.subtract(right, left), -1); }

  /// A quotient or remainder is of a natural number, as the prover assumes.
  TermId random_term(std::mt19937& random) {
    const auto pick = [&](int count) { return static_cast<int>(random() % count); };
    TermId sum = terms.constant(pick(7) - 3);
    for (int i = 1 + pick(3); i > 0; --i) {
      TermId part = variable(pick(variables));
      const TermId other = variable(pick(variables));
      const int shape = pick(8);
      if (shape == 0) part = terms.multiply(part, other);
      if (shape == 1) part = terms.derive(Kind::quotient, {terms.add(part, other), terms.constant(2 + pick(2))});
      if (shape == 2) part = terms.derive(Kind::remainder, {part, terms.constant(2 + pick(2))});
      if (shape == 3)
        part = terms.derive(Kind::choice, {terms.derive(Kind::is_natural, below(part, other)), part, other});
      sum = terms.add(sum, part, pick(7) - 3);
    }
    return sum;
  }

  std::int64_t value_at(TermId term, const Point& point) {
    const TermId number = terms.rewrite(term, [&](AtomId id) {
      return terms.atom(id).kind == Kind::opaque ? terms.constant(point[terms.atom(id).number]) : none;
    });
    return terms.as_constant(number).value_or(-1);
  }

  Terms terms;
  Budget budget{~std::uint64_t{0}};
  Prover prover{terms, budget};
};

TEST_F(ProverTest, RowsAreApartOnlyIfColumnsStayBelowTheWidth) {
  const TermId width = variable(0);
  const auto cell = [&](int row, int column) {
    return terms.add(terms.multiply(variable(row), width), variable(column));
  };
  const TermId difference = terms.subtract(cell(1, 2), cell(3, 4));
  EXPECT_TRUE(prover.proves_nonzero(difference, {below(variable(1), variable(3)), below(variable(2), width)}));
  EXPECT_FALSE(
      prover.proves_nonzero(difference, {below(variable(1), variable(3)), terms.subtract(width, variable(2))}));
}

TEST_F(ProverTest, WhatItProvesHoldsAtEverySmallPoint) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test is to be repeatable
  int proofs = 0;
  for (int round = 0; round < 1500; ++round) {
    const Facts facts{random_term(random), random_term(random)};
    const TermId goal = random_term(random);
    const bool is_natural = prover.proves_natural(goal, facts);
    const bool is_nonzero = prover.proves_nonzero(goal, facts);
    if (!is_natural && !is_nonzero) continue;
    ++proofs;
    for (int i = 0; i < 6 * 6 * 6; ++i) {
      const Point point{i % 6, i / 6 % 6, i / 36};
      if (value_at(facts[0], point) < 0 || value_at(facts[1], point) < 0) continue;
      ASSERT_TRUE(!is_natural || value_at(goal, point) >= 0) << "round " << round;
      ASSERT_TRUE(!is_nonzero || value_at(goal, point) != 0) << "round " << round;
    }
  }
  EXPECT_GT(proofs, 300);
}

}  // namespace
}  // namespace sluice::analysis
