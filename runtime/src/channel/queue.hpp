// The storage of a channel: a queue of elements for one writer and one reader, which need no lock.
//
// Elements lie in *blocks*, and the queue is a list of *segments*, each a stretch of a block. A reader can hand a
// stretch on to another queue without touching its elements, since blocks count their users. The writer that made a
// block takes it up again once it is the only user left.
//
//   released <= visible <= written          the reader moves the first two, and the writer the last
#pragma once

#include <sluice/detail/abi.hpp>

#include <algorithm>
#include <span>
#include <vector>

#include "../support/sync.hpp"

namespace sluice::detail {

/// Is no element's position.
inline constexpr Position nowhere = ~Position{0};

struct Span {
  char* data = nullptr;
  std::size_t count = 0;
};

struct Block;

/// For an element that is in no slot of a block, and so will not be reclaimed.
inline void destroy_for_good(const ElementType& type, void* element) noexcept {
  if (const auto destroy = type.reclaim != nullptr ? type.reclaim : type.discard) destroy(element, 1);
}

/// Elements that are in no queue. It destroys those that it still has.
class Slice {
 public:
  Slice() = default;
  Slice(Slice&& other) noexcept { swap(other); }
  Slice& operator=(Slice other) noexcept {
    swap(other);
    return *this;
  }
  ~Slice();

  std::size_t size() const noexcept { return span_.count; }
  /// Splits off up to `most` elements.
  Slice take(std::size_t most) noexcept;

 private:
  friend class ElementQueue;

  Slice(const ElementType* type, Block* block, Span span, Position followed) noexcept;
  void swap(Slice& other) noexcept;

  const ElementType* type_ = nullptr;
  Block* block_ = nullptr;
  Span span_;
  Position followed_ = nowhere;  // counted from the first
};

struct Segment {
  Atomic<Segment*> next = nullptr;
  Position first = 0;
  Atomic<Position> end = 0;  // it is final once there is a next segment
  char* data = nullptr;
  Block* block = nullptr;
};

class ElementQueue : public Outlet {
 public:
  /// A null type makes a queue that never holds anything.
  explicit ElementQueue(const ElementType* type) noexcept : type_(type) {}
  ElementQueue(const ElementQueue&) = delete;
  ElementQueue& operator=(const ElementQueue&) = delete;
  ~ElementQueue();

  // For any thread.
  const ElementType* type() const noexcept { return type_; }
  Position total() const noexcept {
    const Position backed = backed_;  // first, or a push that spilled and was taken back could count
    return std::min(backed, __atomic_load_n(&written, __ATOMIC_ACQUIRE));
  }
  Position released() const noexcept { return released_; }
  std::size_t size() const noexcept {
    const Position first = released_;
    return std::max(first, total()) - first;
  }

  // For the reader.
  void look() noexcept { visible_ = std::max(visible_, total()); }
  std::size_t available() const noexcept { return visible_ - released_; }
  /// The first visible elements, as far as they lie side by side.
  Span front(std::size_t most = SIZE_MAX) noexcept;
  /// After so many of those have been destroyed.
  void release(std::size_t count) noexcept;
  /// Removes what front() would give.
  Slice take(std::size_t most) noexcept;

  // For the writer.
  /// Makes sure that there is a free slot, in a new block of about `length` if need be.
  void ensure_slot(std::size_t length);
  /// For a writer that does not push, before it fills the free slots.
  void reclaim_free_slots() noexcept;
  Span free_slots() const noexcept;
  /// After so many of those have been filled.
  void publish(std::size_t count) noexcept;
  void append(Slice slice);
  /// How many elements were written into the queue's own blocks since it was last given a slice.
  Position written_in_place() const noexcept { return written - last_appended_; }
  /// Whether the last push found no slot, because allocating a block had failed. It went to one that is kept in
  /// reserve.
  bool has_spilled() const noexcept { return written > backed_; }

  // For a thread that keeps both ends still.
  /// Takes back the last push unless the reader has seen it. Returns the element to destroy, or null.
  char* retract() noexcept;
  /// Removes the elements from `first` on, which lies behind the reader's position.
  std::vector<Slice> take_back(Position first);

  void discard(Span span) const noexcept;

  Position followed = nowhere;  // the element that a debugger follows; see debugging.hpp

 protected:
  char* slot_at(Position position) const noexcept;

 private:
  friend struct Layout;

  Slice slice_of(const Segment& segment, Position first, std::size_t count) noexcept;
  Block* obtain_block(std::size_t length);
  void leave_block() noexcept;
  void link(Segment& segment) noexcept;
  void leave_drained_segments() noexcept;
  void dispose(Segment* segment) noexcept;

  // The writer's. They keep the outlet, which changes with each push, off the reader's cache line.
  const ElementType* type_;
  Atomic<Position> backed_ = 0;  // the end of the last segment
  Segment* tail_ = &empty_;
  Block* oldest_block_ = nullptr;  // of those that it has made and still holds
  Block* newest_block_ = nullptr;
  std::size_t block_count_ = 0;
  Position last_appended_ = 0;
  Segment empty_;

  // The reader's.
  Segment* head_ = &empty_;
  Atomic<Position> released_ = 0;
  Position visible_ = 0;
};

/// A queue of small numbers: marks, or the lanes to which a split has dealt.
class NumberQueue : public ElementQueue {
 public:
  NumberQueue() noexcept : ElementQueue(&number_type) {}

  /// At least one free slot.
  std::span<std::uint32_t> reserve();
  void push(std::uint32_t number) {
    reserve()[0] = number;
    publish(1);
  }
  std::span<std::uint32_t> peek(std::size_t most = SIZE_MAX) noexcept { return as_numbers(front(most)); }
  /// For a thread that keeps both ends still.
  std::uint32_t& back() noexcept { return as_numbers({slot_at(written - 1), 1})[0]; }
  void clear() noexcept;

 private:
  static constexpr ElementType number_type{sizeof(std::uint32_t), alignof(std::uint32_t), Heap()};

  static std::span<std::uint32_t> as_numbers(Span span) noexcept {
    return {static_cast<std::uint32_t*>(static_cast<void*>(span.data)), span.count};
  }
};

}  // namespace sluice::detail
