#include "runtime/src/channel/queue.hpp"

#include <gtest/gtest.h>
#include <sluice/detail/element.hpp>

#include <deque>
#include <memory>
#include <random>

namespace sluice::detail {
namespace {

template <class T>
void write(ElementQueue& queue, T value, std::size_t segment_length) {
  ::new (static_cast<void*>(queue.reserve(1))) T(std::move(value));
  queue.publish(1);
  queue.ensure_slot(segment_length);
}

TEST(ElementQueue, KeepsOrderAcrossSegmentsOfAnyLength) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test is seeded
  ElementQueue queue(element_type<long>);
  long written = 0;
  long read = 0;
  for (int round = 0; round < 2000; ++round) {
    for (auto count = random() % 40; count > 0; --count) write(queue, written++, 1 + (random() % 30));
    queue.look();
    const Span span = queue.claim(random() % 200);
    for (std::size_t i = 0; i < span.count; ++i)
      ASSERT_EQ(static_cast<long*>(static_cast<void*>(span.data))[i], read++);
    queue.release(span.count);
    ASSERT_EQ(queue.size(), static_cast<std::size_t>(written - read));
  }
  EXPECT_GT(read, 1000);
}

TEST(ElementQueue, DestroysWhatIsLeftInIt) {
  const auto shared = std::make_shared<int>();
  {
    ElementQueue queue(element_type<std::shared_ptr<int>>);
    for (int i = 0; i < 100; ++i) write(queue, shared, 7);
    EXPECT_EQ(shared.use_count(), 101);
  }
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

TEST(ExactDivisor, DividesEveryMultiple) {
  for (std::ptrdiff_t divisor = 1; divisor < 600; ++divisor) {
    for (const std::ptrdiff_t count : {0, 1, 7, 8192, 1'000'003})
      EXPECT_EQ(ExactDivisor(divisor).into(divisor * count), count);
  }
}

TEST(MarkQueue, KeepsItsMarksWhenItGrows) {
  MarkQueue marks;
  std::deque<Position> expected;
  for (Position position = 0; position < 300; ++position) {
    marks.reserve(1);
    marks.push(position);
    expected.push_back(position);
    if (position % 3 != 0) continue;
    marks.pop();
    expected.pop_front();
  }
  ASSERT_EQ(marks.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_EQ(marks[i], expected[i]);
}

}  // namespace
}  // namespace sluice::detail
