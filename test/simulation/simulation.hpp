// What a scenario can use. It must wait in no other way, since a thread that really blocks keeps the baton.
#ifndef SLUICE_TEST_SIMULATION_SIMULATION_HPP
#define SLUICE_TEST_SIMULATION_SIMULATION_HPP

#ifndef SLUICE_TEST_SIMULATION  // for the linter, which has the flags of the ordinary build
#define SLUICE_TEST_SIMULATION
#endif

#include <chrono>
#include <cstdint>
#include <functional>
#include <source_location>
#include <stop_token>

#include "runtime/src/support/threads.hpp"

namespace simulation {

using Seed = std::uint64_t;
using sluice::detail::Nanoseconds;
using sluice::detail::never;
using sluice::detail::now;
using sluice::detail::preemption_point;
using sluice::detail::sleep_for;
using sluice::detail::Time;

/// An object of this class at namespace scope adds a scenario to the program.
struct Scenario {
  Scenario(const char* title, void (*body)()) noexcept : name(title), run(body), next(newest) { newest = this; }

  static inline const Scenario* newest = nullptr;

  const char* name;
  void (*run)();
  const Scenario* next;
};

void expect(bool condition, std::source_location where = std::source_location::current());

/// The bounds on steps and time, beyond which a run counts as a livelock, start anew.
void note_progress() noexcept;

Seed seed() noexcept;

/// A number from `least` to `most` that follows from the seed. Small ones are as likely as large ones.
int pick(int least, int most) noexcept;

/// Keeps the calling thread busy. Only this, sleeping and the steps of the runtime take virtual time.
void compute(Nanoseconds time) noexcept;

/// Sleeps until a few steps before another thread's wait times out, so that what follows races with that.
void sleep_until_a_timeout() noexcept;

void sleep_until_stopped(const std::stop_token& token);

/// A thread of the program's own, which its destructor joins.
class Thread {
 public:
  explicit Thread(std::function<void()> body);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

 private:
  std::function<void()> body_;
  pthread_t handle_{};
};

/// Holds up each thread until `count` have arrived.
class Meeting {
 public:
  explicit Meeting(std::uint32_t count) noexcept : missing_(count) {}

  void arrive_and_sleep() noexcept;
  void arrive_and_spin() noexcept;

 private:
  std::atomic<std::uint32_t> missing_;
};

}  // namespace simulation

#endif
