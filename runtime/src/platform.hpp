// What the runtime needs from the operating system.
#pragma once

#include <pthread.h>

#include <chrono>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <string>

namespace sluice::detail {

using Nanoseconds = std::chrono::nanoseconds;
using Time = std::chrono::steady_clock::time_point;

inline Time now() noexcept { return std::chrono::steady_clock::now(); }

/// What all threads together have used.
Nanoseconds process_cpu_time() noexcept;

/// The calling thread's number in the system.
long thread_number() noexcept;

/// The cores that CPU affinity and the cgroup quota allow.
int available_cores();

/// The tightest CPU quota, in cores rounded up, on the way from a cgroup to the root; 0 if there is none.
/// `membership` is the text of /proc/self/cgroup.
int cgroup_cores(const std::string& mount_point, const std::string& membership);

/// Starts a joinable thread with the idle signal mask and a stack of at least 8 MiB. Returns 0 or an errno value.
int start_thread(pthread_t& thread, void* (*main)(void*), void* argument) noexcept;

/// Whether the calling thread has used less than half of a stack of a useful size.
bool has_stack_room() noexcept;

/// The memory that the process holds; 0 if that cannot be found out.
std::size_t resident_bytes() noexcept;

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

void relax_cpu() noexcept;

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
    sched_yield();  // the awaited thread may need this core
  }
}

/// A mutex for short critical sections: it spins a little before it parks.
class BriefMutex {
 public:
  void lock() {
    constexpr int attempts = 200;
    for (int i = 0; i < attempts; ++i) {
      if (mutex_.try_lock()) return;
      relax_cpu();
    }
    mutex_.lock();
  }
  bool try_lock() noexcept { return mutex_.try_lock(); }
  void unlock() noexcept { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

using Lock = std::unique_lock<BriefMutex>;

}  // namespace sluice::detail
