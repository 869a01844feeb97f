// The monitor's clock. It ticks every millisecond while there is stream work, and not at all otherwise.
//
//               touch()             a tick with nothing to follow up       a second, and no statement runs
//   touched  <----------  untouched  ------------------------------>  resting  ----------------------->  stopped
//      |  a tick ------------>^                                          | touch()                         | restart()
//      ^-----------------------------------------------------------------+---------------------------------+
#pragma once

#include <cstdint>

#include "../support/sync.hpp"

namespace sluice::detail {

using Tick = std::uint32_t;  // only differences count, so it may wrap

inline constexpr Tick long_tick = 4;

class Heartbeat {
 public:
  Tick tick() const noexcept { return tick_; }

  /// Says that something happened that the monitor may have to follow up. The caller holds the lock that
  /// guards that something. The monitor takes the same lock after next_tick() has reset the state, so it
  /// either sees the change or is kept awake.
  void touch() noexcept {
    if (state_ != touched) wake();
  }

  /// Returns true to one caller if the monitor has stopped. That caller starts its thread, or calls give_up().
  bool restart() noexcept;
  void give_up() noexcept { state_ = stopped; }

  // For the monitor.
  /// Waits for the next touch, unless there was one since the last tick. Returns false if none comes for a while.
  bool rest() noexcept;
  /// After such a rest. Returns false if there was a touch after all.
  bool stop() noexcept { return state_.compare_exchange(resting, stopped); }
  /// Waits until the tick is the next multiple of `length`.
  void next_tick(Tick length) noexcept;

 private:
  static constexpr std::uint32_t touched = 0;
  static constexpr std::uint32_t untouched = 1;
  static constexpr std::uint32_t resting = 2;
  static constexpr std::uint32_t stopped = 3;

  void wake() noexcept;

  Atomic<std::uint32_t> state_ = stopped;
  Atomic<Tick> tick_ = 0;
};

/// A thread of the runtime ends once it has had nothing to do for this long.
inline constexpr std::chrono::seconds idle_thread_lifetime{1};

}  // namespace sluice::detail
