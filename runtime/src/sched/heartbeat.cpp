#include "heartbeat.hpp"

namespace sluice::detail {

bool Heartbeat::restart() noexcept {
  while (state_ != touched) {
    if (state_.compare_exchange(stopped, touched)) return true;
    wake();
  }
  return false;
}

bool Heartbeat::rest() noexcept {
  state_.compare_exchange(untouched, resting);
  for (const Time deadline = now() + idle_thread_lifetime; state_ == resting;) {
    if (now() >= deadline) return false;
    futex_wait(state_.word(), resting, deadline);
  }
  return true;
}

void Heartbeat::next_tick(Tick length) noexcept {
  const Tick ticks = length - (tick() % length);
  sleep_for(std::chrono::milliseconds(ticks));
  state_.exchange(untouched);
  tick_ = tick() + ticks;
}

void Heartbeat::wake() noexcept {
  if (!state_.compare_exchange(untouched, touched) && state_.compare_exchange(resting, touched))
    futex_wake(&state_.word());
}

}  // namespace sluice::detail
