// The storage of a channel: elements in linked segments, and the marks between them.
#pragma once

#include <sluice/detail/abi.hpp>

#include <atomic>
#include <cstdint>
#include <vector>

namespace sluice::detail {

/// A place in a stream: the number of elements before it.
using Position = std::uint64_t;

struct Span {
  char* data = nullptr;
  std::size_t count = 0;
};

/// Divides multiples of one number by it, with a shift and a multiplication.
class ExactDivisor {
 public:
  explicit ExactDivisor(std::size_t divisor) noexcept;
  std::size_t into(std::ptrdiff_t multiple) const noexcept {
    return (static_cast<std::size_t>(multiple) >> twos_) * inverse_;
  }

 private:
  unsigned twos_;
  std::size_t inverse_;  // of the odd part, modulo the word's range
};

/// A queue of elements for one writer and one reader. Every call needs the graph's lock, except that the
/// writer pushes through the Outlet and asks for written() without it. Elements are built, used and
/// destroyed outside the lock: the reader claims a span and later releases it, and a writer that does not
/// push reserves one and later publishes it.
///
///   released <= claimed <= visible <= written <= reserved
class ElementQueue : public Outlet {
 public:
  /// A null type makes a queue that never holds anything.
  explicit ElementQueue(const ElementType* type);
  ElementQueue(const ElementQueue&) = delete;
  ElementQueue& operator=(const ElementQueue&) = delete;
  ~ElementQueue();

  const ElementType* type() const noexcept { return type_; }
  Position written() const noexcept;
  Position released() const noexcept { return released_; }
  std::size_t size() const noexcept { return written() - released_; }

  // For the reader.
  void look() noexcept { visible_ = written(); }
  Position claimed() const noexcept { return claimed_; }
  std::size_t unclaimed() const noexcept { return visible_ - claimed_; }
  /// May give fewer than are visible, since the claims that are out at one time lie in one segment.
  Span claim(std::size_t most) noexcept;
  void release(std::size_t count) noexcept;
  void drop_claims() noexcept { claimed_ = released_; }

  // For the writer.
  /// Makes sure that there is a slot at the cursor, in a new segment of about `length` if need be.
  void ensure_slot(std::size_t length);
  std::size_t free_slots() const noexcept;
  std::size_t reserved() const noexcept { return reserved_; }
  char* reserve(std::size_t count) noexcept;
  void publish(std::size_t count) noexcept;
  void drop_reservations() noexcept { reserved_ = 0; }
  /// Takes back the last push unless the reader has seen it. Returns the element to destroy, or null.
  char* retract() noexcept;
  /// Whether the last push found no segment, because allocating one had failed.
  bool has_spilled() const noexcept;

  /// Destroys elements. Needs no lock.
  void destroy(Span span) const noexcept;

 private:
  friend struct Layout;

  /// Followed in memory by `length` slots and one more, into which a push spills when memory has run out.
  struct Segment {
    Segment* next;
    Position first;
    std::size_t length;
    char* data;
    char* end;
  };

  Segment* allocate(std::size_t length) const;
  void deallocate(Segment* segment) const noexcept;
  void leave_drained_segment() noexcept;

  const ElementType* type_;
  ExactDivisor element_size_;
  Segment* head_ = nullptr;
  Segment* tail_ = nullptr;
  Segment* spare_ = nullptr;
  Position released_ = 0;
  Position claimed_ = 0;
  Position visible_ = 0;
  std::size_t reserved_ = 0;
};

/// The positions at which the batches of a replicated stage end. The writer adds them without the graph's
/// lock, after reserving room with it; all else needs the lock.
class MarkQueue {
 public:
  void reserve(std::size_t more);

  void push(Position position) noexcept {
    const std::uint64_t tail = tail_.load(std::memory_order_relaxed);
    ring_[tail & (ring_.size() - 1)] = position;
    tail_.store(tail + 1, std::memory_order_release);
  }

  /// How many marks were ever pushed.
  std::uint64_t total() const noexcept { return tail_.load(std::memory_order_acquire); }
  std::size_t size() const noexcept { return total() - head_; }
  bool empty() const noexcept { return size() == 0; }
  Position operator[](std::size_t index) const noexcept { return ring_[(head_ + index) & (ring_.size() - 1)]; }
  void pop(std::size_t count = 1) noexcept { head_ += count; }
  void clear() noexcept { head_ = total(); }
  /// For the writer: takes back the marks behind elements that will never come. No reader has reached those.
  void drop_beyond(Position position) noexcept;

 private:
  std::vector<Position> ring_;
  std::uint64_t head_ = 0;
  std::atomic<std::uint64_t> tail_ = 0;
};

}  // namespace sluice::detail
