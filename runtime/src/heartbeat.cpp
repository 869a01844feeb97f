#include "heartbeat.hpp"

#include <chrono>
#include <thread>

namespace sluice::detail {

void Heartbeat::next_tick(bool may_rest, bool may_skip) {
  State expected = State::untouched;
  if (may_rest && state_.compare_exchange_strong(expected, State::resting)) {
    std::unique_lock lock(mutex_);
    woken_.wait(lock, [this] { return state_.load() != State::resting; });
  }
  const Tick length = may_skip ? long_tick - (tick() % long_tick) : 1;
  std::this_thread::sleep_for(std::chrono::milliseconds(length));
  state_.store(State::untouched);
  tick_.fetch_add(length, std::memory_order_relaxed);
}

void Heartbeat::wake() {
  if (state_.exchange(State::touched) != State::resting) return;
  const std::lock_guard lock(mutex_);
  woken_.notify_one();
}

}  // namespace sluice::detail
