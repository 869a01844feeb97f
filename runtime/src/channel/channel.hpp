// A bounded stream between two nodes: its elements, its capacity and how it ended.
#pragma once

#include <exception>
#include <optional>

#include <sluice/tuning/random_source.hpp>
#include "../support/intrusive_list.hpp"
#include "../support/news_list.hpp"
#include "budget.hpp"
#include "lane.hpp"
#include "latency.hpp"
#include "pacing.hpp"
#include "queue.hpp"

namespace sluice::detail {

class Node;

/// How much of its reader's time a channel holds, in a pipeline of ordinary length.
inline constexpr Nanoseconds channel_horizon = std::chrono::milliseconds(2);

/// On many cores a source parks while the lanes of its split work. The channel before the split then holds more, since
/// the woken source may wait for a time slice on a busy core.
inline constexpr Nanoseconds split_horizon = std::chrono::milliseconds(8);

struct ChannelLimits {
  std::size_t capacity = 0;  // from [[sluice::capacity]], or 0
  Nanoseconds horizon{};
  Time created;
  Budget* budget = nullptr;
  std::size_t channels = 1;  // about so many are made with these limits
  LatencyGoal* goal = nullptr;
};

/// Its two ends work at the same time, without a lock. A stream of `void` has a channel too, which carries only marks
/// and its end.
class alignas(cache_line) Channel : public ElementQueue {
 public:
  Channel(const ElementType* type, const ChannelLimits& limits) noexcept;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // These change only under the whole of the graph's lock.
  Node* producer = nullptr;
  Node* consumer = nullptr;
  std::uint32_t producer_lane = 0;  // the channel's number among a split's outputs
  std::uint32_t consumer_lane = 0;  // and among a join's inputs
  std::optional<Halt> halt;
  std::exception_ptr failure;
  bool closed = false;             // the producer has ended, with `failure` if that is set
  Atomic<bool> abandoned = false;  // the consumer has stopped
  bool is_side = false;            // it leads from a filter into a teleport
  bool is_guarded = false;         // each push has to take the slow path
  ListLinks<Channel> links;        // among those whose producers are yet to hear that they are abandoned

  Position backlog_end = 0;  // the monitor's: of what waited here when a search last set values

  NewsLink<Channel> producer_link;  // among a split's lanes that have come free
  NewsLink<Channel> consumer_link;  // among the inputs of a join or a teleport that have news

  // Marks end the batches of a replicated stage. A writer publishes each before the elements behind it, and a reader
  // looks at the elements first. So it knows all the marks among the elements that it sees.
  NumberQueue* marks = nullptr;  // null if they are only counted
  void push_mark();
  std::uint64_t marks_written() const noexcept { return marks != nullptr ? marks->total() : counted_marks_.load(); }
  bool has_marks() const noexcept { return marks != nullptr && marks->size() > 0; }

  // For any thread.
  bool is_drained() const noexcept { return size() == 0 && !has_marks(); }
  bool is_exhausted() const noexcept { return closed && is_drained(); }
  /// Whether the writer has announced something that the reader has not taken, or has ended or halted. A reader that
  /// has caught up waits for that. If it took each push as it came, two cores would pass the same cache lines to and
  /// fro.
  bool has_announced() const noexcept;
  std::size_t capacity() const noexcept;
  std::size_t room() const noexcept;
  bool is_full() const noexcept { return room() == 0; }
  /// A push stores its element first and waits afterwards, so a channel can hold one too many.
  bool is_overfull() const noexcept { return size() > capacity(); }
  /// Whether the program has stated the capacity, and what that or the runtime allows at most.
  bool is_capped() const noexcept { return is_capped_; }
  std::size_t largest_capacity() const noexcept { return capacity_.most(); }
  /// Of one element, on average.
  Bytes weight() const noexcept;
  Budget& budget() const noexcept { return charge_.budget(); }
  /// Null unless its statement has a `[[sluice::latency]]`. Only then are its elements stamped.
  LatencyGoal* goal() const noexcept { return goal_; }

  /// Up to doubles the capacity until the channel is next empty.
  void stretch() noexcept { slack_.fetch_add(growth_step()); }
  /// Adds room of which each element that the reader takes pays some back, so a backlog drains instead of being topped
  /// up.
  void lend_room() noexcept;

  /// Before the statement starts: makes room for the batches of so many readers, which run on so many threads.
  void widen_for(std::size_t lanes, std::size_t threads) noexcept;
  void raise_least_capacity(std::size_t least) noexcept { capacity_.raise_least(least); }

  // For the reader.
  void look() noexcept;
  /// How many visible elements come before the next mark.
  std::size_t before_mark() noexcept;
  /// Whether all the elements before the next mark are released.
  bool is_at_mark() noexcept;
  /// Takes that mark, if so.
  bool take_mark() noexcept;
  /// When a source pushed the oldest of the next so many elements, or what they came from.
  Time birth(std::size_t count) noexcept { return birth_among(released(), count); }
  /// Lets the capacity follow the reader's pace, after it has released elements.
  void note_taken(Time time, RandomSource* chaos) noexcept;

  // For the writer.
  /// Whether there are elements or marks that are not announced yet. Counts them for has_announced(), and books them.
  bool take_news() noexcept;
  // As the queue's. What is written in the place of those elements is news again.
  char* retract() noexcept;
  std::vector<Slice> take_back(Position first);
  /// Free slots side by side: for `wanted` elements, if a block holds so many and there is room.
  Span writable(std::size_t wanted);
  void ensure_slot() { ElementQueue::ensure_slot(block_length(1)); }
  /// What is written next comes from an element that a source pushed at that time.
  void stamp(Time birth) noexcept {
    if (goal_ != nullptr) stamps_.stamp(written, birth);
  }
  /// The same for a router that moves elements one by one: any that it has seen in this step may come next.
  void stamp_as(Channel& from) noexcept {
    stamp(from.birth_among(from.taken_, from.released() - from.taken_ + from.available()));
  }
  /// A router passes on the weight of what it moves.
  void copy_weight(const Channel& from) noexcept {
    heap_each_.refresh(from.heap_each_);
    suspected_each_.refresh(from.suspected_each_);
  }
  /// A filter does so for elements that cannot be weighed: its pushes may own what its input did, and what it made.
  void suspect(std::size_t bytes) noexcept;
  void suspect(Nanoseconds time) noexcept {
    suspect(static_cast<std::size_t>(time.count()) * most_bytes_in_a_nanosecond);
  }
  /// Works out the weight of what a filter has pushed since the last time.
  void weigh_pushes() noexcept;

  Burst& burst() noexcept { return burst_; }
  /// Lets the burst follow the writer's pace, after a push has reached the limit.
  void note_burst(Time time, RandomSource* chaos) noexcept;
  /// A source's stamps. Only the last push of a burst reads the clock, so the others count from the burst's start.
  void stamp_last_push(Time time) noexcept;
  void stamp_next_burst(Time time) noexcept { stamp(burst_.value() == 1 ? Stamps::unborn : time); }
  /// Keeps the time that the writer has waited out of that pace.
  void restart_burst(Time time) noexcept;
  /// Sets the limit at which the writer's pushes next call the scheduler.
  void arm() noexcept;

  // For a thread that holds the writer's stripe of the lock.
  /// Makes the next push call the scheduler. Returns false if it would have anyway.
  bool poke() noexcept { return __atomic_exchange_n(&limit, 0, __ATOMIC_RELAXED) != 0; }
  /// Whether there are pushes that are not announced, and none has come since this was last asked.
  bool has_gone_quiet() noexcept;

 private:
  friend struct Layout;

  std::size_t block_length(std::size_t wanted) const noexcept;
  std::size_t growth_step() const noexcept;
  void recharge() noexcept;
  Time birth_among(Position first, std::size_t count) noexcept {
    return goal_ != nullptr ? std::min(stamps_.earliest(first, count), recent_time) : recent_time;
  }

  Capacity capacity_;
  bool is_capped_;
  LatencyGoal* goal_;
  Atomic<std::size_t> slack_ = 0;
  Atomic<std::size_t> lent_ = 0;
  Position taken_ = 0;
  Charge charge_;
  Atomic<std::size_t> heap_each_ = 0;
  Atomic<std::size_t> suspected_each_ = 0;
  Atomic<std::uint64_t> counted_marks_ = 0;

  Burst burst_;
  Position burst_start_ = 0;
  Position weighed_ = 0;
  std::size_t suspected_bytes_ = 0;  // as `heap_bytes`, for what cannot be weighed
  Atomic<Position> announced_ = 0;
  Atomic<std::uint64_t> announced_marks_ = 0;
  Position last_seen_ = 0;

  Stamps stamps_;
};

}  // namespace sluice::detail
