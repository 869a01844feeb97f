#include "runtime/src/channel/latency.hpp"

#include <gtest/gtest.h>

#include "runtime/src/channel/pacing.hpp"

namespace sluice::detail {
namespace {

using namespace std::chrono_literals;

/// Lets a sink finish an element every 10 µs, with the latency that `latency_for` gives for the share of the moment.
template <class Latency>
void run(LatencyGoal& goal, Time& time, Nanoseconds length, const Latency& latency_for) {
  for (const Time end = time + length; time < end; time += 10us) goal.note(latency_for(goal.share()), 1, time);
}

TEST(LatencyGoal, ShrinksUntilElementsAreInTime) {
  Time time;
  LatencyGoal goal(1ms, 3, time, nullptr);
  const auto through_hidden_buffers = [](Nanoseconds share) { return 20 * share; };
  ASSERT_GT(through_hidden_buffers(goal.share()), 1ms);
  run(goal, time, 1s, through_hidden_buffers);
  EXPECT_LE(through_hidden_buffers(goal.share()), 1ms);
  EXPECT_GE(through_hidden_buffers(goal.share()), 400us);
}

TEST(LatencyGoal, RecoversAfterWorkThatAllowedNoBetter) {
  Time time;
  LatencyGoal goal(1ms, 3, time, nullptr);
  const Nanoseconds first = goal.share();
  run(goal, time, 1s, [](Nanoseconds) { return 5ms; });
  EXPECT_EQ(goal.share(), first / 8);
  run(goal, time, 2s, [](Nanoseconds) { return 100us; });
  EXPECT_EQ(goal.share(), 2 * first);
}

TEST(LatencyGoal, BearsAFewLateElements) {
  Time time;
  LatencyRecord record;
  LatencyGoal goal(1ms, 3, time, &record);
  const Nanoseconds first = goal.share();
  int count = 0;
  run(goal, time, 1s, [&](Nanoseconds) { return ++count % 500 == 0 ? 2000us : 700us; });
  EXPECT_EQ(goal.share(), first);
  EXPECT_EQ(record.late, 200U);
  EXPECT_EQ(record.times.total(), 100000U);
}

TEST(Histogram, BoundsEachTimeClosely) {
  for (Nanoseconds time = 0ns; time < 1000h; time += 1ns + time / 7) {
    Histogram histogram;
    histogram.add(time, 99);
    histogram.add(Nanoseconds::max(), 1);
    EXPECT_GE(histogram.quantile(0.99), time);
    EXPECT_LE(histogram.quantile(0.99), time + time / 16);
    EXPECT_EQ(histogram.quantile(1), Nanoseconds::max());
  }
}

TEST(Stamps, HoldUntilTheNextAndGiveWayToLaterOnes) {
  const auto at = [](int seconds) { return Time() + std::chrono::seconds(seconds); };
  Stamps stamps;
  EXPECT_EQ(stamps.earliest(0, 1), Stamps::unborn);
  stamps.stamp(0, at(1));
  stamps.stamp(5, at(2));
  stamps.stamp(9, at(3));
  stamps.stamp(8, at(4));  // elements were taken back
  EXPECT_EQ(stamps.earliest(4, 1), at(1));
  EXPECT_EQ(stamps.earliest(7, 1), at(2));
  EXPECT_EQ(stamps.earliest(9, 1), at(4));
  stamps.stamp(20, at(5));
  EXPECT_EQ(stamps.earliest(19, 1), at(4));
  EXPECT_EQ(stamps.earliest(20, 1), at(5));
  stamps.stamp(25, at(0));  // one that has been overtaken
  EXPECT_EQ(stamps.earliest(20, 5), at(5));
  EXPECT_EQ(stamps.earliest(20, 6), at(0));
}

TEST(Capacity, GoesBelowItsLeastForALatencyGoal) {
  Time time;
  Capacity capacity(4, 1000, 2ms, time);
  for (int i = 0; i < 100; ++i) capacity.note_taken(1, time += 1ms, /*patience=*/2500us);
  EXPECT_EQ(capacity.value(), 2U);
}

}  // namespace
}  // namespace sluice::detail
