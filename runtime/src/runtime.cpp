#include "runtime.hpp"

#include <system_error>

#include "latch.hpp"
#include "saturation.hpp"
#include "tasks.hpp"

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

Runtime::Runtime()
    : pool(session.threads(), heartbeat),
      task_board(make_task_board(pool)),
      seed_(Dice(settings().chaos_seed).roll(UINT64_MAX)) {
  pthread_t thread{};
  if (const int error = start_thread(thread, monitor_main, this)) throw thread_error(error);
  pthread_detach(thread);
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
  if (Session::get().count_statement()) get().heartbeat.touch();
}

void Runtime::watch(Watched& watched) {
  const Lock lock(mutex_);
  watched_.push_back(watched);
  heartbeat.touch();
}

void Runtime::unwatch(Watched& watched) {
  const Lock lock(mutex_);
  watched_.remove(watched);
}

void* Runtime::monitor_main(void* runtime) { static_cast<Runtime*>(runtime)->monitor(); }

void Runtime::monitor() {
  Saturation saturation;
  for (bool busy = true;;) {
    // While no core is idle, what the monitor finds has to wait for one anyway, and each tick interrupts a worker.
    heartbeat.next_tick(/*may_rest=*/!busy, /*may_skip=*/saturation.is_reached());
    const Time time = now();
    if (saturation.is_due(time)) saturation.note(time, process_cpu_time(), settings().threads);
    busy = false;
    {
      const Lock lock(mutex_);
      for (Watched& watched : watched_) busy = watched.inspect() || busy;
    }
    tune(time);
    busy = pool.inspect() || busy;
  }
}

void Runtime::tune(Time time) {
  if (!session.is_step_due(time)) return;
  if (is_draining_) {
    const Lock lock(mutex_);
    is_draining_ = false;
    for (Watched& watched : watched_) is_draining_ = is_draining_ || watched.has_backlog();
  }
  if (session.step(time, !is_draining_)) {
    const Lock lock(mutex_);
    for (Watched& watched : watched_) watched.mark_backlog();
    is_draining_ = true;
  }
  pool.set_limit(session.threads());
}

}  // namespace sluice::detail
