#include "simulation.hpp"

#include <string>
#include <utility>

#include "scheduler.hpp"

namespace simulation {

void expect(bool condition, std::source_location where) {
  if (condition) return;
  Scheduler::get().fail("wrong result at " + std::string(where.file_name()) + ':' + std::to_string(where.line()));
}

void note_progress() noexcept { Scheduler::get().note_progress(); }

Seed seed() noexcept { return Scheduler::get().seed(); }

int pick(int least, int most) noexcept {
  return least - 1 + static_cast<int>(Scheduler::get().random().size(most - least + 1));
}

void compute(Nanoseconds time) noexcept { Scheduler::get().compute(time); }

void sleep_until_a_timeout() noexcept { Scheduler::get().sleep_until_a_timeout(); }

void sleep_until_stopped(const std::stop_token& token) {
  std::atomic<std::uint32_t> is_stopped = 0;
  // The callback must keep the baton: its destructor would really block while it runs on another thread.
  const std::stop_callback wake(token, [&] {
    is_stopped = 1;
    Scheduler::get().wake(&is_stopped);
  });
  while (is_stopped == 0) sluice::detail::futex_wait(is_stopped, 0);
}

Thread::Thread(std::function<void()> body) : body_(std::move(body)) {
  const auto run = [](void* self) -> void* {
    static_cast<Thread*>(self)->body_();
    return nullptr;
  };
  expect(sluice::detail::start_thread(handle_, run, this) == 0);
}

Thread::~Thread() { sluice::detail::join_thread(handle_); }

void Meeting::arrive_and_sleep() noexcept {
  preemption_point();
  --missing_;
  // Each arrival changes the word, so each wakes all who sleep on it.
  while (Scheduler::get().wake(&missing_)) {
  }
  while (const std::uint32_t missing = missing_) sluice::detail::futex_wait(missing_, missing);
}

void Meeting::arrive_and_spin() noexcept {
  --missing_;
  while (missing_ != 0) compute(std::chrono::microseconds(200));
}

}  // namespace simulation
