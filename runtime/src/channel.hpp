// A bounded stream between two nodes: its elements, its capacity and how it ended.
#pragma once

#include <exception>
#include <optional>

#include "intrusive_list.hpp"
#include "lane.hpp"
#include "pacing.hpp"
#include "queue.hpp"
#include "tuning/dice.hpp"

namespace sluice::detail {

class Graph;
class Node;

struct ChannelLimits {
  std::size_t capacity = 0;  // from [[sluice::capacity]], or 0
  Nanoseconds horizon{};
  Time created;
};

/// Is no element's position.
inline constexpr Position nowhere = ~Position{0};

/// Guarded by the graph's lock. A stream of `void` has a channel too, which carries only marks and its end.
class Channel : public ElementQueue {
 public:
  Channel(const ElementType* type, const ChannelLimits& limits);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  Position followed = nowhere;  // the element that a debugger follows; see debugging.hpp
  Graph* graph = nullptr;
  Node* producer = nullptr;
  Node* consumer = nullptr;
  std::uint32_t producer_lane = 0;  // the channel's number among a split's outputs
  std::uint32_t consumer_lane = 0;  // and among a join's inputs

  MarkQueue marks;
  std::optional<Halt> halt;
  bool closed = false;  // the producer has ended, with `failure` if that is set
  std::exception_ptr failure;
  bool abandoned = false;    // the consumer has stopped
  ListLinks<Channel> links;  // among those whose producers are yet to hear of that

  Position backlog_end = 0;  // of what waited here when a search last set values

  bool is_drained() const noexcept { return size() == 0 && marks.empty(); }
  bool is_exhausted() const noexcept { return closed && is_drained(); }

  std::size_t capacity() const noexcept { return capacity_.value() + slack_ + lent_; }
  std::size_t room() const noexcept;
  bool is_full() const noexcept { return room() == 0; }
  /// A push stores its element first and waits afterwards, so a channel can hold one too many.
  bool is_overfull() const noexcept { return size() > capacity(); }
  void raise_least_capacity(std::size_t least) noexcept { capacity_.raise_least(least); }

  /// For a lane that is dealt a batch only when it is empty, and so needs no limit of its own.
  void make_room_for(std::size_t batch) noexcept { capacity_.force(batch); }

  /// Doubles the capacity until the channel is next empty.
  void stretch() noexcept { slack_ += std::max(capacity(), size()); }
  /// Whether that keeps a replica's output, which waits for its turn, small.
  bool can_stretch() const noexcept;

  /// Doubles the room that is lent beyond the capacity. Each element that the reader takes pays some back, so a
  /// backlog drains instead of being topped up.
  void lend_room() noexcept;
  std::size_t lent_room() const noexcept { return lent_; }

  /// Lets the capacity follow the reader's pace, after it has released elements.
  void note_taken(Time time, Dice* chaos) noexcept;

  /// Whether there are elements or marks that the consumer has not been told of. Counts them as told.
  bool take_news() noexcept;

  /// How many elements a split or join can put in now, side by side.
  std::size_t writable();
  void ensure_slot() { ElementQueue::ensure_slot(segment_length()); }

  /// Lets the burst follow the writer's pace, after a push has reached the limit.
  void note_burst(Time time, Dice* chaos) noexcept;
  /// Keeps the time that the writer has waited out of that pace.
  void restart_burst(Time time) noexcept;
  void force_burst(std::size_t pushes) noexcept { burst_.force(pushes); }
  /// Sets the limit at which the writer's pushes next call the scheduler.
  void arm() noexcept;
  /// Makes the next push do so. Returns false if it would have anyway.
  bool poke() noexcept;

 private:
  friend struct Layout;

  std::size_t segment_length() const noexcept;

  Capacity capacity_;
  bool is_capped_;
  std::size_t slack_ = 0;
  std::size_t lent_ = 0;
  Burst burst_;
  Position burst_start_ = 0;
  Position taken_ = 0;
  std::uint64_t told_ = 0;
};

}  // namespace sluice::detail
