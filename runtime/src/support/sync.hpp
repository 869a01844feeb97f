// The atomics and the mutex that the runtime's protocols are made of. They rest on threads.hpp alone.
#pragma once

#include <sluice/detail/abi.hpp>

#include <atomic>
#include <cstdint>
#include <mutex>

#include "statistics.hpp"
#include "threads.hpp"

namespace sluice::detail {

/// Loads acquire and stores release. Each read-modify-write is sequentially consistent.
template <class T>
class Atomic {
 public:
  // NOLINTBEGIN(google-explicit-constructor): it stands in for a T
  constexpr Atomic(T value = T()) noexcept : value_(value) {}
  operator T() const noexcept { return load(); }
  // NOLINTEND(google-explicit-constructor)
  Atomic& operator=(T value) noexcept {
    preemption_point();
    value_.store(value, std::memory_order_release);
    preemption_point();
    return *this;
  }

  T load() const noexcept {
    preemption_point();
    return value_.load(std::memory_order_acquire);
  }
  /// Stores only what is new, so that many threads can keep the value in their caches.
  void refresh(T value) noexcept {
    if (load() != value) *this = value;
  }

  T exchange(T value) noexcept { return updated(to_update().exchange(value)); }
  bool compare_exchange(T expected, T value) noexcept {
    return updated(to_update().compare_exchange_strong(expected, value));
  }
  T fetch_add(T amount) noexcept { return updated(to_update().fetch_add(amount)); }
  T fetch_sub(T amount) noexcept { return updated(to_update().fetch_sub(amount)); }

  const std::atomic<T>& word() const noexcept { return value_; }

 private:
  std::atomic<T>& to_update() noexcept {
    preemption_point();
#ifdef SLUICE_TEST_STATISTICS
    thread_local const char own_thread = 0;
    const char* const first = updater_.load();
    if (first == nullptr) updater_ = &own_thread;
    if (first != nullptr && first != &own_thread) updater_ = reinterpret_cast<const char*>(this);
    if (first != nullptr && first != &own_thread) tally(Statistic::shared_updates);
#endif
    return value_;
  }

  /// A write may hand something over, so a simulation must be able to run its new owner before the writer goes on.
  template <class Result>
  static Result updated(Result result) noexcept {
    preemption_point();
    return result;
  }

  std::atomic<T> value_;
#ifdef SLUICE_TEST_STATISTICS
  std::atomic<const char*> updater_ = nullptr;  // the only thread so far, or `this` once there were several
#endif
};

/// If two threads each store, fence and then load what the other stores, at least one of them sees the other's store.
/// That is how a thread that goes to sleep and one that brings work never miss each other.
inline void fence() noexcept { std::atomic_thread_fence(std::memory_order_seq_cst); }

/// Waits without parking until `ready()` or the deadline, and says which came first.
template <class Ready>
bool spin_until(Time deadline, Ready ready) {
  constexpr int pauses_between_yields = 64;
  while (true) {
    for (int i = 0; i < pauses_between_yields; ++i) {
      if (ready()) return true;
      relax_cpu();
    }
    if (now() >= deadline) return false;
    yield_cpu();  // the awaited thread may need this core
  }
}

/// For short critical sections: it spins a little before it parks.
class Mutex {
 public:
  bool try_lock() noexcept { return state_.compare_exchange(free, held); }

  /// Gives up after a microsecond or two, so the caller may hold other locks in any order.
  bool try_lock_briefly(int attempts = 50) noexcept {
    for (int i = 0; i < attempts; ++i) {
      if (state_ == free && try_lock()) return true;
      relax_cpu();
    }
    return false;
  }

  void lock() noexcept {
    constexpr int attempts = 400;
    if (try_lock() || try_lock_briefly(attempts)) return;
    while (state_.exchange(awaited) != free) futex_wait(state_.word(), awaited);
  }

  void unlock() noexcept {
    const auto* const word = &state_.word();
    if (state_.exchange(free) == awaited) futex_wake(word);
  }

 private:
  static constexpr std::uint32_t free = 0;
  static constexpr std::uint32_t held = 1;
  static constexpr std::uint32_t awaited = 2;

  Atomic<std::uint32_t> state_ = free;
};

/// Reading the clock is a good part of a short step, so each thread keeps its last reading.
inline thread_local Time recent_time;

inline Time update_time() noexcept { return recent_time = now(); }

}  // namespace sluice::detail
