// The monitor's clock. It ticks every millisecond while there is stream work, and not at all otherwise.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace sluice::detail {

using Tick = std::uint32_t;  // only differences count, so it may wrap

inline constexpr Tick long_tick = 4;

class Heartbeat {
 public:
  Tick tick() const noexcept { return tick_.load(std::memory_order_relaxed); }

  /// Says that something happened that the monitor may have to follow up. The caller holds the lock that
  /// guards that something. The monitor takes the same lock after next_tick() has reset the state, so it
  /// either sees the change or is kept awake.
  void touch() {
    if (state_.load(std::memory_order_relaxed) != State::touched) wake();
  }

  /// Waits for the next tick. If `may_rest` and nothing was touched since the last one, that takes until
  /// the next touch. If `may_skip`, it waits for the next tick that is a multiple of `long_tick`.
  void next_tick(bool may_rest, bool may_skip);

 private:
  enum class State : std::uint8_t { touched, untouched, resting };

  void wake();

  std::atomic<State> state_ = State::touched;
  std::atomic<Tick> tick_ = 0;
  std::mutex mutex_;
  std::condition_variable woken_;
};

}  // namespace sluice::detail
