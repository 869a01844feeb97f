#include "analysis/ir/id.hpp"

#include <gtest/gtest.h>

#include <string>

namespace sluice::analysis {
namespace {

using AppleId = Id<struct AppleTag>;
using PearId = Id<struct PearTag>;

template <class Left, class Right>
concept Mixes =
    std::convertible_to<Left, Right> || requires(Left left, Right right) { left == right; } ||
    requires(Left left, Right right) { left < right; } || requires(Left left, Right right) { left + right; } ||
    requires(Left left, Table<Right, int> table) { table[left]; };

static_assert(Mixes<AppleId, AppleId>);
static_assert(!Mixes<AppleId, PearId>);
static_assert(!std::convertible_to<int, AppleId>);

TEST(Table, GivesIdsInOrder) {
  Table<AppleId, std::string> apples;
  const AppleId first = apples.add("first");
  const AppleId second = apples.add("second");
  EXPECT_EQ(apples[second], "second");
  EXPECT_TRUE(llvm::equal(apples.ids(), std::vector{first, second}));
  EXPECT_TRUE(apples.ids_from(second + 1).empty());
}

TEST(TableDeathTest, RefusesAMissingId) {
  Table<AppleId, int> apples(1);
  EXPECT_DEATH(apples[none] = 0, "broken invariant");
  EXPECT_DEATH(apples[apples.end_id()] = 0, "AppleTag> 1 is outside a table of 1");
}

}  // namespace
}  // namespace sluice::analysis
