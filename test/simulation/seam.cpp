// What the runtime leaves undefined under -DSLUICE_TEST_SIMULATION.
#include "runtime/src/support/platform.hpp"
#include "scheduler.hpp"

namespace sluice::detail {

using simulation::Scheduler;

void preemption_point() noexcept { Scheduler::get().step(); }

Time now() noexcept {
  preemption_point();
  return Scheduler::get().time();
}

void sleep_for(Nanoseconds time) noexcept { Scheduler::get().sleep(time); }

int start_thread(pthread_t& thread, void* (*main)(void*), void* argument) noexcept {
  preemption_point();
  Scheduler::get().start(thread, main, argument);
  preemption_point();
  return 0;
}

void join_thread(pthread_t thread) noexcept { Scheduler::get().join(thread); }

void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline) noexcept {
  Scheduler::get().wait(word, expected, deadline);
}

void futex_wake(const std::atomic<std::uint32_t>* word) noexcept {
  preemption_point();
  Scheduler::get().wake(word);
  preemption_point();
}

void relax_cpu() noexcept { Scheduler::get().relax(); }

void yield_cpu() noexcept { Scheduler::get().yield(); }

bool fence_all_threads() noexcept {
  Scheduler::get().compute(std::chrono::microseconds(2));
  return Scheduler::get().machine().has_fences;
}

Nanoseconds process_cpu_time() noexcept { return Scheduler::get().total_cpu_time(); }

ThreadProbe ThreadProbe::of_this_thread() noexcept {
  ThreadProbe probe;
  probe.id_ = static_cast<long>(Scheduler::get().running());
  return probe;
}

Nanoseconds ThreadProbe::cpu_time() const noexcept { return Scheduler::get().cpu_time(id_); }

bool ThreadProbe::is_asleep() const noexcept { return Scheduler::get().is_asleep(id_); }

int available_cores() { return Scheduler::get().machine().cores; }

CoreTimes core_times() noexcept { return {}; }

std::size_t available_memory() { return std::size_t{1} << 30U; }

std::size_t resident_bytes() noexcept { return std::size_t{1} << 20U; }

}  // namespace sluice::detail
