#include "runtime.hpp"

#include <system_error>

#include "tasks.hpp"

namespace sluice::detail {
namespace {

std::atomic<Runtime*> the_runtime = nullptr;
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
    : pool(settings().threads, heartbeat),
      task_board(make_task_board(pool)),
      seed_(Dice(settings().chaos_seed.value_or(0)).roll(UINT64_MAX)) {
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
  const bool varies_threads = settings().chaos_seed && !settings().threads_are_fixed;
  Dice dice(next_seed());
  for (bool busy = true;;) {
    heartbeat.next_tick(/*may_rest=*/!busy);
    busy = false;
    {
      const Lock lock(mutex_);
      for (Watched& watched : watched_) busy = watched.inspect() || busy;
    }
    if (varies_threads) pool.set_limit(1 + static_cast<int>(dice.roll(std::uint64_t{2} * settings().threads)));
    busy = pool.inspect() || busy;
  }
}

}  // namespace sluice::detail
