// `[[sluice::latency]]`: how long elements take from a source to a sink, and how long a buffer may therefore keep one.
//
// Elements carry no time. A writer *stamps* its channel instead: what it writes from here on was born at that time. A
// filter or a router gives a batch the stamp of the oldest element that went into it, so a time errs on the long side.
#pragma once

#include <vector>

#include "../support/sync.hpp"
#include "../tuning/records.hpp"

namespace sluice::detail {

/// Shares the goal out among the buffers on an element's way. It halves the shares while too many elements are late,
/// and lets them grow while hardly any comes near the goal. Any thread may use it.
class LatencyGoal {
 public:
  /// `buffers` is how many lie on the longest way. `record` may be null.
  LatencyGoal(Nanoseconds goal, std::size_t buffers, Time time, LatencyRecord* record) noexcept;

  /// How long an element may wait in one buffer.
  Nanoseconds share() const noexcept { return share_; }
  /// How long a batch or a burst may take, whose first element waits for its last.
  Nanoseconds grain() const noexcept { return share() / 4; }

  /// A sink has finished so many elements at `time`.
  void note(Nanoseconds latency, std::size_t count, Time time) noexcept;

 private:
  /// What the sinks have seen since the shares last had their chance to change.
  struct Window {
    Time start;
    std::size_t elements = 0;
    std::size_t late = 0;
    std::size_t slow = 0;  // over half of the goal
  };

  Nanoseconds goal_;
  Nanoseconds largest_share_;
  LatencyRecord* record_;
  Atomic<Nanoseconds> share_;
  alignas(cache_line) Mutex mutex_;
  Window window_;
};

/// The stamps of one channel, for its writer and its reader.
class Stamps {
 public:
  /// The birth of an element that a source is yet to push, and will announce at once.
  static constexpr Time unborn = never;

  /// It replaces those that were made for `first` or later. Without memory, the last one holds on.
  void stamp(Position first, Time birth) noexcept;
  /// The earliest among so many elements, or `unborn` if there is no stamp. It forgets those of the elements before.
  Time earliest(Position first, std::size_t count) noexcept;

 private:
  struct Stamp {
    Position first;
    Time birth;
  };

  Mutex mutex_;
  std::vector<Stamp> stamps_;
  std::size_t oldest_ = 0;
};

}  // namespace sluice::detail
