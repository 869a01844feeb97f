#include "heartbeat.hpp"

#include <chrono>
#include <thread>

namespace sluice::detail {

void Heartbeat::next_tick(bool may_rest) {
  State expected = State::untouched;
  if (may_rest && state_.compare_exchange_strong(expected, State::resting)) {
    std::unique_lock lock(mutex_);
    woken_.wait(lock, [this] { return state_.load() != State::resting; });
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  state_.store(State::untouched);
  tick_.fetch_add(1, std::memory_order_relaxed);
}

void Heartbeat::wake() {
  if (state_.exchange(State::touched) != State::resting) return;
  const std::lock_guard lock(mutex_);
  woken_.notify_one();
}

}  // namespace sluice::detail
