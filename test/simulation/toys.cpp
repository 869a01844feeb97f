// Small protocols with a planted fault each, which the scheduler must find, and the same ones done right.
#include "runtime/src/support/sync.hpp"
#include "simulation.hpp"

namespace simulation {
namespace {

using sluice::detail::Atomic;
using sluice::detail::futex_wait;
using sluice::detail::futex_wake;
using sluice::detail::Mutex;

/// A sleeper must announce itself before its last look. Otherwise the waker can come in between and see nobody.
void hand_over(bool announces_first) {
  Atomic<bool> has_work = false;
  Atomic<std::uint32_t> is_sleeping = 0;
  const Thread waker([&] {
    has_work = true;
    if (is_sleeping.exchange(0) == 1) futex_wake(&is_sleeping.word());
  });
  if (announces_first) is_sleeping = 1;
  if (has_work) return;
  if (!announces_first) is_sleeping = 1;
  while (is_sleeping == 1) futex_wait(is_sleeping.word(), 1);
}

void count_in_two_threads(bool locks) {
  Atomic<int> count = 0;
  Mutex mutex;
  const auto add = [&] {
    std::unique_lock lock(mutex, std::defer_lock);
    if (locks) lock.lock();
    count = count + 1;
  };
  {
    const Thread other(add);
    add();
  }
  expect(count == 2);
}

const Scenario sound("toy/sound", [] {
  hand_over(/*announces_first=*/true);
  count_in_two_threads(/*locks=*/true);
});

const Scenario late_announcement("toy/late_announcement", [] { hand_over(/*announces_first=*/false); });

const Scenario unlocked_count("toy/unlocked_count", [] { count_in_two_threads(/*locks=*/false); });

// The result is right, only a second late.
const Scenario forgotten_wake("toy/forgotten_wake", [] {
  Atomic<std::uint32_t> is_done = 0;
  const Thread other([&] { is_done = 1; });
  while (is_done == 0) futex_wait(is_done.word(), 0, now() + std::chrono::seconds(1));
});

// It takes any return from the wait to mean that the word has changed.
const Scenario trusted_wake("toy/trusted_wake", [] {
  Atomic<std::uint32_t> is_done = 0;
  const Thread other([&] {
    sleep_for(std::chrono::milliseconds(1));
    is_done = 1;
    futex_wake(&is_done.word());
  });
  futex_wait(is_done.word(), 0);
  expect(is_done == 1);
});

// Each of two threads may wait for the other to go first.
const Scenario mutual_courtesy("toy/mutual_courtesy", [] {
  Atomic<int> interested = 0;
  const auto pass = [&] {
    interested.fetch_add(1);
    while (interested > 1) sleep_for(std::chrono::milliseconds(100));
    interested.fetch_sub(1);
  };
  const Thread other(pass);
  pass();
});

}  // namespace
}  // namespace simulation
