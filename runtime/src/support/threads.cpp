#include "threads.hpp"

#ifndef SLUICE_TEST_SIMULATION

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "environment.hpp"
#include "platform.hpp"

namespace sluice::detail {
namespace {

/// The C library takes a thread's default from `ulimit -s`, but makes it 2 MiB if that is unlimited.
std::size_t stack_size_given(const pthread_attr_t& defaults) noexcept {
  constexpr std::size_t usual_limit = std::size_t{8} << 20U;
  constexpr std::size_t for_unlimited = std::size_t{64} << 20U;
  std::size_t size = 0;
  pthread_attr_getstacksize(&defaults, &size);
  rlimit limit{};
  const bool is_unlimited = getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
  return std::max(size, is_unlimited ? for_unlimited : usual_limit);
}

/// While the process has one thread this takes no time, and later it takes milliseconds. A second call does nothing.
[[gnu::constructor]] bool register_for_fences() noexcept {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

Nanoseconds read_cpu_clock(clockid_t clock) noexcept {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return {};
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

}  // namespace

Time now() noexcept { return std::chrono::steady_clock::now(); }

void sleep_for(Nanoseconds time) noexcept { std::this_thread::sleep_for(time); }

int start_thread(pthread_t& thread, void* (*main)(void*), void* argument) noexcept {
  pthread_attr_t attributes;
  if (const int error = pthread_attr_init(&attributes)) return error;
  pthread_attr_setstacksize(&attributes, stack_size_given(attributes));
  // A thread inherits these two. So no signal reaches it before it is set up, and the runtime's own arithmetic does not
  // trap because a caller's would.
  const SignalMask own_mask = SignalMask::of_this_thread();
  SignalMask::of_idle_thread().apply();
  std::fenv_t own_environment;
  std::fegetenv(&own_environment);
  std::fesetenv(FE_DFL_ENV);
  const int error = pthread_create(&thread, &attributes, main, argument);
  std::fesetenv(&own_environment);
  own_mask.apply();
  pthread_attr_destroy(&attributes);
  return error;
}

void join_thread(pthread_t thread) noexcept { pthread_join(thread, nullptr); }

// With a bit set, the time-out is a point on the clock that steady_clock reads.
void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline) noexcept {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(deadline.time_since_epoch());
  const timespec limit{static_cast<std::time_t>(seconds.count()),
                       static_cast<long>((deadline.time_since_epoch() - seconds).count())};
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline != never ? &limit : nullptr, nullptr,
          FUTEX_BITSET_MATCH_ANY);
}

void futex_wake(const std::atomic<std::uint32_t>* word) noexcept { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1); }

void relax_cpu() noexcept {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ __volatile__("yield");
#endif
}

void yield_cpu() noexcept { sched_yield(); }

bool fence_all_threads() noexcept {
  return register_for_fences() && syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

Nanoseconds process_cpu_time() noexcept { return read_cpu_clock(CLOCK_PROCESS_CPUTIME_ID); }

ThreadProbe ThreadProbe::of_this_thread() noexcept {
  thread_local ThreadProbe probe;
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  if (probe.id_ == 0 || probe.clock_ != clock) {  // the clock changes in the child of a fork
    probe.clock_ = clock;
    probe.id_ = syscall(SYS_gettid);
  }
  return probe;
}

Nanoseconds ThreadProbe::cpu_time() const noexcept { return read_cpu_clock(clock_); }

bool ThreadProbe::is_asleep() const noexcept { return !is_runnable(id_); }

}  // namespace sluice::detail

#endif
