// The seam between the runtime and the system's scheduler: time, threads and futexes. All waiting in the runtime is
// built on these. With -DSLUICE_TEST_SIMULATION a test defines them, and so decides which thread runs at each moment.
// It also defines what platform.hpp tells of cores and memory, so that a run does not depend on the machine.
#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>

namespace sluice::detail {

using Nanoseconds = std::chrono::nanoseconds;
using Time = std::chrono::steady_clock::time_point;

inline constexpr Time never = Time::max();

Time now() noexcept;
void sleep_for(Nanoseconds time) noexcept;

/// Starts a joinable thread with the idle signal mask and a stack of at least 8 MiB. Returns 0 or an errno value.
int start_thread(pthread_t& thread, void* (*main)(void*), void* argument) noexcept;
void join_thread(pthread_t thread) noexcept;

/// Sleeps if `word` has the value `expected`, until futex_wake() or the deadline. It may also return for no reason.
void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline = never) noexcept;
/// Wakes one sleeper. The word need not exist any more.
void futex_wake(const std::atomic<std::uint32_t>* word) noexcept;

/// One round of a loop that polls.
void relax_cpu() noexcept;
void yield_cpu() noexcept;

/// Acts as a full fence in every running thread of the process, so that a hot loop needs none of its own. Returns false
/// if the system cannot do that. It takes a few microseconds.
bool fence_all_threads() noexcept;

/// What all threads together have used.
Nanoseconds process_cpu_time() noexcept;

/// Lets another thread see whether this one is running or blocked.
class ThreadProbe {
 public:
  static ThreadProbe of_this_thread() noexcept;

  Nanoseconds cpu_time() const noexcept;

  /// False for a thread that only waits for a core.
  bool is_asleep() const noexcept;

 private:
  friend struct Layout;

  clockid_t clock_ = 0;
  long id_ = 0;
};

/// Stands before each access to memory that threads share, and after each write. A simulation may switch threads here.
#ifdef SLUICE_TEST_SIMULATION
void preemption_point() noexcept;
#else
inline void preemption_point() noexcept {}
#endif

}  // namespace sluice::detail
