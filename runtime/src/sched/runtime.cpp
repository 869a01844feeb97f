#include "runtime.hpp"

#include <system_error>

#include "../support/platform.hpp"
#include "latch.hpp"
#include "task_board.hpp"

namespace sluice::detail {

std::atomic<Runtime*> the_runtime = nullptr;

namespace {

std::mutex start_mutex;

// The child of a fork has none of the runtime's threads, so it starts afresh.
void prepare_for_forks() {
  pthread_atfork([] { start_mutex.lock(); }, [] { start_mutex.unlock(); },
                 [] {
                   the_runtime = nullptr;
                   current_worker = nullptr;
                   start_mutex.unlock();
                 });
}

}  // namespace

Error thread_error(int error_number) {
  return Error{"cannot start a thread that the statement needs: " + std::generic_category().message(error_number)};
}

RandomSource* chaos() noexcept {
  if (!settings().is_chaotic()) return nullptr;
  static std::atomic<std::uint64_t> threads_seen = 0;
  thread_local RandomSource own(RandomSource(settings().chaos_seed).below(UINT64_MAX) ^ (threads_seen++ << 32U));
  return &own;
}

Runtime::Runtime() : pool(session.threads(), heartbeat), task_board(make_task_board(pool)) {}

void Runtime::require_monitor() {
  if (!heartbeat.restart()) return;
  share_affinity();
  pthread_t thread{};
  if (const int error = start_thread(thread, monitor_main, this)) {
    heartbeat.give_up();
    throw thread_error(error);
  }
}

Runtime& Runtime::get() {
  if (Runtime* const runtime = the_runtime.load(std::memory_order_acquire)) return *runtime;
  static std::once_flag once;
  std::call_once(once, prepare_for_forks);
  const std::lock_guard lock(start_mutex);
  if (the_runtime == nullptr) the_runtime = new Runtime;
  return *the_runtime;
}

void Runtime::note_outermost_end() {
  release_outer_latch();
  if (Session::get().count_statement()) get().require_monitor();
}

void Runtime::watch(Watched& watched) {
  const std::lock_guard lock(mutex_);
  watched_.push_back(watched);
  heartbeat.touch();
}

void Runtime::unwatch(Watched& watched) {
  const std::lock_guard lock(mutex_);
  watched_.remove(watched);
}

void* Runtime::monitor_main(void* runtime) {
  pthread_detach(pthread_self());
  static_cast<Runtime*>(runtime)->monitor();
  return nullptr;
}

void Runtime::monitor() {
  for (bool busy = true;;) {
    while (!busy && !heartbeat.rest()) {
      if (!pool.is_in_use() && heartbeat.stop()) return;
    }
    // While no core is idle, what the monitor finds has to wait for one anyway, and each tick interrupts a worker.
    heartbeat.next_tick(saturation_.is_reached() ? long_tick : 1);
    adopt_shared_affinity();
    const Time time = update_time();
    if (saturation_.is_due(time))
      saturation_.note(time, process_cpu_time(), std::min(settings().parallelism(), session.threads()));
    busy = false;
    {
      const std::lock_guard lock(mutex_);
      for (Watched& watched : watched_) busy = watched.inspect(time) || busy;
    }
    tune(time);
    // Threads that were given up have to be taken back, though a program with one may never touch the heartbeat.
    busy = pool.inspect() || busy || session.threads() < session.own_threads();
  }
}

void Runtime::tune(Time time) {
  if (!session.is_step_due(time)) return;
  if (is_draining_) {
    const std::lock_guard lock(mutex_);
    is_draining_ = false;
    for (Watched& watched : watched_) is_draining_ = is_draining_ || watched.has_backlog();
  }
  if (session.step(time, !is_draining_)) {
    const std::lock_guard lock(mutex_);
    for (Watched& watched : watched_) watched.mark_backlog();
    is_draining_ = true;
  }
  pool.set_limit(session.threads());
}

}  // namespace sluice::detail
