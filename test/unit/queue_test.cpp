#include "runtime/src/channel/channel.hpp"

#include <gtest/gtest.h>
#include <sluice/detail/element.hpp>

#include <memory>
#include <numeric>
#include <random>

namespace sluice::detail {
namespace {

template <class T>
void write(ElementQueue& queue, T value, std::size_t block_length) {
  queue.ensure_slot(block_length);
  ::new (static_cast<void*>(queue.free_slots().data)) T(std::move(value));
  queue.publish(1);
}

/// Takes up to `most` of the elements that lie side by side.
void read(ElementQueue& queue, std::size_t most, std::vector<long>& into) {
  queue.look();
  const Span span = queue.front(most);
  const auto* const first = static_cast<const long*>(static_cast<void*>(span.data));
  into.insert(into.end(), first, first + span.count);
  queue.release(span.count);
}

std::vector<long> read_all(ElementQueue& queue) {
  std::vector<long> all;
  while (queue.size() > 0) read(queue, SIZE_MAX, all);
  return all;
}

std::vector<long> numbers(long first, long end) {
  std::vector<long> all(end - first);
  std::iota(all.begin(), all.end(), first);
  return all;
}

TEST(ElementQueue, KeepsOrderAcrossBlocksOfAnyLength) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test is seeded
  ElementQueue queue(element_type<long>);
  long written = 0;
  std::vector<long> seen;
  for (int round = 0; round < 2000; ++round) {
    for (auto count = random() % 20; count > 0; --count) write(queue, written++, 1 + (random() % 30));
    read(queue, random() % 200, seen);
    ASSERT_EQ(queue.size(), written - seen.size());
  }
  EXPECT_GT(seen.size(), 1000U);
  EXPECT_EQ(seen, numbers(0, static_cast<long>(seen.size())));
}

TEST(ElementQueue, HandsOnSlicesWhileItsWriterGoesOn) {
  std::mt19937 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test is seeded
  ElementQueue first(element_type<long>);
  ElementQueue second(element_type<long>);
  long written = 0;
  std::vector<long> seen;
  for (int round = 0; round < 2000; ++round) {
    for (auto count = random() % 10; count > 0; --count) write(first, written++, 16);
    first.look();
    if (Slice slice = first.take(1 + (random() % 20)); slice.size() > 0) second.append(std::move(slice));
    read(second, random() % 20, seen);
  }
  EXPECT_GT(seen.size(), 1000U);
  EXPECT_EQ(seen, numbers(0, static_cast<long>(seen.size())));
}

TEST(ElementQueue, GivesBackItsEnd) {
  ElementQueue input(element_type<long>);
  ElementQueue lane(element_type<long>);
  for (long i = 0; i < 20; ++i) write(input, i, 8);
  for (input.look(); input.available() > 0;) lane.append(input.take(SIZE_MAX));
  ElementQueue other_lane(element_type<long>);
  for (Slice& slice : lane.take_back(5)) other_lane.append(std::move(slice));
  EXPECT_EQ(read_all(lane), numbers(0, 5));
  EXPECT_EQ(read_all(other_lane), numbers(5, 20));
}

TEST(Channel, TellsOfElementsInThePlaceOfThoseThatWereTakenBack) {
  Budget budget(0);
  ElementQueue input(element_type<long>);
  Channel lane(element_type<long>, {.created = {}, .budget = &budget});
  for (long i = 0; i < 3; ++i) write(input, i, 8);
  input.look();
  lane.append(input.take(SIZE_MAX));
  EXPECT_TRUE(lane.take_news());
  EXPECT_FALSE(lane.take_news());
  for (Slice& slice : lane.take_back(2)) lane.append(std::move(slice));
  EXPECT_TRUE(lane.take_news());
}

TEST(Channel, LetsAReaderThatHasCaughtUpWaitForTheNextAnnouncement) {
  Budget budget(0);
  Channel channel(element_type<long>, {.created = {}, .budget = &budget});
  write(channel, 0L, 8);
  EXPECT_FALSE(channel.has_announced());
  channel.take_news();
  write(channel, 1L, 8);
  EXPECT_TRUE(channel.has_announced());
  EXPECT_EQ(read_all(channel), numbers(0, 2));
  write(channel, 2L, 8);
  EXPECT_FALSE(channel.has_announced());
  channel.closed = true;
  EXPECT_TRUE(channel.has_announced());
}

TEST(ElementQueue, DestroysWhatIsLeftInItOrInASlice) {
  const auto shared = std::make_shared<int>();
  Slice slice;
  {
    ElementQueue queue(element_type<std::shared_ptr<int>>);
    for (int i = 0; i < 100; ++i) write(queue, shared, 7);
    queue.look();
    slice = queue.take(3);
    EXPECT_EQ(shared.use_count(), 101);
  }
  EXPECT_EQ(shared.use_count(), 4);
  slice = {};
  EXPECT_EQ(shared.use_count(), 1);
}

TEST(ElementQueue, RetractsOnlyWhatTheReaderHasNotSeen) {
  ElementQueue queue(element_type<long>);
  write(queue, 1L, 8);
  queue.look();
  EXPECT_EQ(queue.retract(), nullptr);
  write(queue, 2L, 8);
  EXPECT_NE(queue.retract(), nullptr);
  EXPECT_EQ(queue.size(), 1U);
}

TEST(NumberQueue, KeepsItsNumbersWhenItGrows) {
  NumberQueue queue;
  std::uint32_t next = 0;
  for (std::uint32_t number = 0; number < 30'000; ++number) {
    queue.push(number);
    if (number % 3 != 0) continue;
    queue.look();
    ASSERT_EQ(queue.peek(1)[0], next++);
    queue.release(1);
  }
  EXPECT_EQ(queue.size(), 20'000U);
}

}  // namespace
}  // namespace sluice::detail
