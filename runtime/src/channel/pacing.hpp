// The three sizes that follow measured time: a channel's capacity, a writer's burst and a reader's batch.
// They take the time as an argument, so tests can drive them with a clock of their own.
#pragma once

#include <algorithm>
#include <cstddef>

#include "../support/sync.hpp"
#include "../tuning/grain.hpp"

namespace sluice::detail {

/// Between `batch_time` and `steady_batch_time`, for a statement of that age.
Nanoseconds batch_time_at(Nanoseconds age) noexcept;

/// A batch is stretched a little rather than leave a small rest of what is `available`.
std::size_t without_small_rest(std::size_t batch, std::size_t available) noexcept;

/// Even a batch whose size is firmly set takes no longer, so that a slow stage has few elements waiting.
inline constexpr Nanoseconds longest_batch_time = std::chrono::microseconds(1500);

/// It is also the first burst and batch in a statement that was brief the last time. Others start with one element.
inline constexpr std::size_t first_capacity = 8;

/// Keeps a channel's capacity at what its reader takes in a fixed time, so a slow stage has few elements
/// waiting however cheap the stages before it are.
class Capacity {
 public:
  Capacity(std::size_t least, std::size_t most, Nanoseconds horizon, Time time) noexcept;

  std::size_t value() const noexcept { return value_; }
  std::size_t most() const noexcept { return most_; }
  void raise_least(std::size_t least) noexcept;
  void raise_most(std::size_t most) noexcept { most_ = std::max(most_, most); }
  void raise_horizon(Nanoseconds horizon) noexcept { horizon_ = std::max(horizon_, horizon); }
  void force(std::size_t value) noexcept;
  /// No element is to wait longer than `patience`, even if that takes the capacity below its least.
  void note_taken(std::size_t count, Time time, Nanoseconds patience = Nanoseconds::max()) noexcept;
  /// Until the reader's pace is known.
  void start_with_one() noexcept { value_ = 1; }

 private:
  friend struct Layout;

  std::size_t least_;
  std::size_t most_;
  Atomic<std::size_t> value_;  // the reader sets it, and the writer reads it
  Nanoseconds horizon_;
  std::size_t taken_ = 0;
  Time since_;
};

/// How many elements a writer pushes before it announces them to the reader.
class Burst {
 public:
  std::size_t value() const noexcept { return value_; }
  void force(std::size_t value) noexcept { value_ = value; }
  /// The next burst is to take no longer than `aim`.
  void note_pushed(std::size_t count, Time time, Nanoseconds aim = batch_time) noexcept;
  void restart(Time time) noexcept { since_ = time; }
  Time since() const noexcept { return since_; }

  /// The writer was found waiting for something, with pushes that it had not announced. It may be waiting for their
  /// results, so for a while it announces each push at once.
  void note_stall() noexcept;
  bool is_stalling() const noexcept { return single_pushes_ > 0; }
  /// The same for far longer, where elements must not lie unannounced until the monitor finds them.
  void expect_pauses() noexcept;

 private:
  std::size_t value_ = 1;
  std::size_t single_pushes_ = 0;
  std::size_t prompt_pushes_ = 0;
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

}  // namespace sluice::detail
