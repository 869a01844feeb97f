#include "runtime/src/channel/pacing.hpp"

#include <gtest/gtest.h>

namespace sluice::detail {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

/// A reader that takes one element after another on a clock of its own.
struct Reader {
  Time time;
  Capacity capacity{4, 8192, milliseconds(1), time};

  std::size_t take(int count, Nanoseconds each) {
    for (int i = 0; i < count; ++i) capacity.note_taken(1, time += each);
    return capacity.value();
  }
};

TEST(Capacity, HoldsWhatTheReaderTakesInTheHorizon) {
  EXPECT_EQ(Reader().take(100'000, microseconds(2)), 500U);
  EXPECT_EQ(Reader().take(100'000, Nanoseconds(1)), 8192U);
  EXPECT_EQ(Reader().take(100, milliseconds(3)), 4U);
}

TEST(Capacity, ShrinksAtOnceWhenTheReaderSlowsDown) {
  Reader reader;
  reader.take(16'376, Nanoseconds(1));  // to the end of a measurement
  ASSERT_EQ(reader.capacity.value(), 8192U);
  EXPECT_EQ(reader.take(2, milliseconds(5)), 4U);
}

TEST(BatchSize, StartsAtOneAndGrowsToTheBatchTime) {
  BatchSize batch;
  EXPECT_EQ(batch.value(), 1U);
  for (int i = 0; i < 20; ++i) batch.note_batch(batch.value(), batch.value(), batch.value() * microseconds(2));
  EXPECT_NEAR(static_cast<double>(batch.value()), static_cast<double>(batch_time / microseconds(2)), 1);
}

TEST(BatchSize, GoesBackToOneWhenAnActionBlocks) {
  BatchSize batch;
  for (int i = 0; i < 20; ++i) batch.note_batch(batch.value(), 0, batch.value() * Nanoseconds(10));
  ASSERT_GT(batch.value(), 1000U);
  batch.note_batch(1, 0, milliseconds(5));
  EXPECT_EQ(batch.value(), 1U);
}

TEST(BatchSize, FitsItsPushesIntoTheRoom) {
  BatchSize expanding;
  BatchSize selecting;
  expanding.note_batch(100, 1000, Nanoseconds(100));
  selecting.note_batch(100, 1, Nanoseconds(100));
  EXPECT_EQ(expanding.fitting(50), 5U);
  EXPECT_EQ(expanding.fitting(0), 1U);
  EXPECT_EQ(selecting.fitting(4), selecting.value());
}

TEST(Burst, IsOneForASlowWriterAndGrowsForAFastOne) {
  Burst burst;
  Time time;
  for (int i = 0; i < 20; ++i) burst.note_pushed(burst.value(), time += burst.value() * Nanoseconds(1));
  EXPECT_EQ(burst.value(), largest_batch);
  burst.note_pushed(3, time += milliseconds(10));
  EXPECT_EQ(burst.value(), 1U);
}

}  // namespace
}  // namespace sluice::detail
