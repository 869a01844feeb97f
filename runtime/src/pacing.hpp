// The three sizes that follow measured time: a channel's capacity, a writer's burst and a reader's batch.
// They take the time as an argument, so tests can drive them with a clock of their own.
#pragma once

#include <cstddef>

#include "platform.hpp"

namespace sluice::detail {

/// How much work a batch should be: enough to hide the scheduler's cost, little enough to share out evenly.
inline constexpr Nanoseconds batch_time = std::chrono::microseconds(100);

/// The same in a statement that has run for long, where an uneven end no longer matters.
inline constexpr Nanoseconds steady_batch_time = 4 * batch_time;

/// Between those two, for a statement of that age.
Nanoseconds batch_time_at(Nanoseconds age) noexcept;

/// A batch is stretched a little rather than leave a small rest of what is `available`.
std::size_t without_small_rest(std::size_t batch, std::size_t available) noexcept;

/// Even a batch whose size is firmly set takes no longer, so that a slow stage has few elements waiting.
inline constexpr Nanoseconds longest_batch_time = std::chrono::milliseconds(1);

/// An action below this costs less than passing its element to another core.
inline constexpr Nanoseconds fused_action_time{5};

/// It is also the first burst and batch in a statement that was brief the last time. Others start with one element.
inline constexpr std::size_t first_capacity = 8;

/// Keeps a channel's capacity at what its reader takes in a fixed time, so a slow stage has few elements
/// waiting however cheap the stages before it are.
class Capacity {
 public:
  Capacity(std::size_t least, std::size_t most, Nanoseconds horizon, Time time) noexcept;

  std::size_t value() const noexcept { return value_; }
  void raise_least(std::size_t least) noexcept;
  void force(std::size_t value) noexcept;
  void note_taken(std::size_t count, Time time) noexcept;

 private:
  friend struct Layout;

  std::size_t least_;
  std::size_t most_;
  std::size_t value_;
  Nanoseconds horizon_;
  std::size_t taken_ = 0;
  Time since_;
};

/// How many elements a writer pushes before it tells the reader.
class Burst {
 public:
  std::size_t value() const noexcept { return value_; }
  void force(std::size_t value) noexcept { value_ = value; }
  void note_pushed(std::size_t count, Time time) noexcept;
  void restart(Time time) noexcept { since_ = time; }

 private:
  std::size_t value_ = 1;
  Time since_;
};

/// What a filter's recent actions cost and pushed, and so how many it takes at a time.
class BatchSize {
 public:
  std::size_t value() const noexcept { return value_; }
  void force(std::size_t value) noexcept { value_ = value; }
  /// The next batch is to take no longer than `aim`.
  void note_batch(std::size_t actions, std::size_t pushes, Nanoseconds time, Nanoseconds aim = batch_time) noexcept;

  bool is_measured() const noexcept { return actions_ > 0; }
  bool action_is_below(Nanoseconds time) const noexcept;

  /// The batch whose pushes are likely to fit into `room`. At least 1.
  std::size_t fitting(std::size_t room) const noexcept;

 private:
  std::size_t value_ = 1;
  // Sums in which older batches count less and less.
  double actions_ = 0;
  double pushes_ = 0;
  double nanoseconds_ = 0;
};

/// The bytes that may wait at a round-robin join which has stood still for so long beside a busy or blocked branch.
/// It has no bound, since that branch may be waiting for the others, but grows gently, since it may just be slow.
double backlog_allowance(Nanoseconds standstill) noexcept;

inline constexpr std::size_t largest_batch = 8192;

}  // namespace sluice::detail
