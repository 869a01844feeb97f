#include "runtime/src/channel/budget.hpp"

#include <gtest/gtest.h>
#include <sluice/detail/reclaim.hpp>

#include <map>
#include <vector>

#include "runtime/src/nodes/backlog.hpp"

namespace sluice::detail {
namespace {

using std::chrono::seconds;

TEST(Budget, IsSharedByItsBuffersAndFreedWithThem) {
  Budget budget(8 * mebibyte);
  Charge first(budget, 2);
  first.set({.known = 5 * mebibyte});
  EXPECT_FALSE(budget.is_exceeded());
  {
    Charge second(budget, 2);
    second.set({.known = 3 * mebibyte});
    EXPECT_TRUE(budget.is_exceeded());
  }
  EXPECT_EQ(budget.used(), 5 * mebibyte);
}

TEST(Budget, IgnoresASuspicionUntilTheProcessGrows) {
  Budget budget(0);
  Charge charge(budget, 1);
  charge.set({.suspected = 1000 * mebibyte});
  EXPECT_EQ(budget.used(), 0U);
}

TEST(Budget, AStatedLimitIsFinalForTheBufferThatFillsIt) {
  Budget budget(mebibyte);
  Charge charge(budget, 1);
  EXPECT_FALSE(budget.is_exhausted_by({.known = mebibyte / 2}));
  charge.set({.known = mebibyte});
  EXPECT_TRUE(budget.is_exhausted_by({.known = mebibyte}));
  EXPECT_FALSE(budget.is_exhausted_by({.known = 1000}));
  EXPECT_FALSE(budget.is_exhausted_by({.known = 1000, .suspected = mebibyte}));
}

TEST(Backlog, OutgrowsTheBudgetOnlyForANodeThatMayAwaitTheWriter) {
  const auto budget = static_cast<double>(default_budget);
  EXPECT_LT(backlog_allowance(seconds(0), default_budget, false), budget / 4);
  EXPECT_EQ(backlog_allowance(seconds(1000), default_budget, false), budget);
  EXPECT_EQ(backlog_allowance(seconds(2), default_budget, true), budget);
  EXPECT_GT(backlog_allowance(seconds(10), default_budget, true), 4 * budget);
}

template <class T, class Allocator = std::allocator<T>>
struct Lease : std::vector<T, Allocator> {};

TEST(Weight, OnlyStandardBuffersOfPlainValuesAreDestroyedLate) {
  EXPECT_TRUE(is_reclaimed<std::string>);
  EXPECT_TRUE(is_reclaimed<std::vector<int>>);
  EXPECT_FALSE(is_reclaimed<std::vector<std::string>>);
  EXPECT_FALSE(is_reclaimed<Lease<int>>);
}

}  // namespace
}  // namespace sluice::detail
